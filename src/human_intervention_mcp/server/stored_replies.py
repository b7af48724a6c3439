"""Where the SDK's replies to discovery are kept, and whether they are still its replies.

The package has those for the default tools and the SDK that it was tested with. For any other
tools or SDK, a server's first start records them in the state folder.
"""

import hashlib
import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from human_intervention_mcp import __version__
from human_intervention_mcp.config.settings import ServerSettings
from human_intervention_mcp.config.toolsets import select_tools

VERSION = 1
PACKAGED = Path(__file__).with_name("default_replies.json")


def fingerprint(settings: ServerSettings) -> dict[str, Any]:
    """Return everything that the replies depend on."""
    # Folders' names, since importlib.metadata alone would take a third of the start.
    spec = find_spec("mcp")
    installed = Path(spec.origin).parents[1].glob("mcp*.dist-info") if spec and spec.origin else []
    names = [path.stem for path in installed if path.name.startswith(("mcp-", "mcp_types-"))]
    tools = [f"{home}.{name}" for name, home in select_tools(settings.tools).items()]
    return {"version": VERSION, "release": __version__, "sdk": sorted(names), "tools": tools}


def load(settings: ServerSettings) -> dict[str, Any]:
    """Return the stored replies, or none if they are not for these tools and this SDK."""
    wanted = fingerprint(settings)
    if not wanted["sdk"]:
        return {}
    return _read(PACKAGED, wanted) or _read(*_recorded(wanted))


def save(settings: ServerSettings, replies: dict[str, Any]) -> None:
    """Keep replies for the next start, or raise `OSError`."""
    from human_intervention_mcp.storage import state

    path, wanted = _recorded(fingerprint(settings))
    state.private_folder(state.state_folder())
    state.private_folder(path.parent)
    state.write_private(path, as_json(wanted, replies).encode())


def as_json(wanted: dict[str, Any], replies: dict[str, Any]) -> str:
    return json.dumps({"for": wanted, "replies": replies}) + "\n"


def _recorded(wanted: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
    from human_intervention_mcp.storage import state  # the default start does without it

    # An installation from a clone can change without a new release.
    package = Path(__file__).parents[1]
    sources = [*package.glob("tools/**/*.py"), package / "server" / "protocol.py"]
    changed = max(path.stat().st_mtime_ns for path in sources)
    name = hashlib.sha256(repr((str(package), wanted["tools"])).encode()).hexdigest()[:16]
    return state.state_folder() / "replies" / f"{name}.json", wanted | {"changed": changed}


def _read(path: Path, wanted: dict[str, Any]) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
        return dict(stored["replies"]) if stored["for"] == wanted else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}

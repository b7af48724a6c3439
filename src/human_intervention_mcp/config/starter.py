"""The commented starter file that `config init` writes."""

import json
from itertools import groupby

from human_intervention_mcp.config.settings import APP, KEYS

_HEADER = f"""\
# Settings for {APP}. Remove the "# " before a key to set it.
# A flag beats an environment variable, which beats this file.
# `{APP} config show` lists each value with its source.
"""
_CHANNELS = """\
## One table for each extension channel. Without a command, a sidecar serves it over REST.
# [[channels]]
# id = "chat"
# name = "Team chat"
# command = ["python", "/path/to/channel.py"]
"""


def starter_text() -> str:
    """Return a config file with every setting commented out, so later defaults still apply."""
    lines = [_HEADER]
    for section, keys in groupby(KEYS.values(), lambda key: key.section):
        lines.append(f"[{section}]")
        for key in keys:
            is_example = key.example is not None
            lines.append(f"## {key.meaning}" + (" Unset by default." if is_example else ""))
            lines.append(f"# {key.name} = {json.dumps(key.example or key.default)}\n")
    return "\n".join([*lines, _CHANNELS])

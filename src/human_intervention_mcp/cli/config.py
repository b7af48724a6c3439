"""`config show | init | path`."""

import json
import os
from argparse import Namespace
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import tomli_w

from human_intervention_mcp.cli.common import configure
from human_intervention_mcp.config.flags import flags_of
from human_intervention_mcp.config.layers import Config, default_path, named_path
from human_intervention_mcp.config.settings import APP, KEYS
from human_intervention_mcp.errors import ConfigError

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


def run(options: Namespace) -> int:
    path = named_path(flags_of(options), os.environ) or default_path(os.environ)
    if options.action == "path":
        print(path)
    elif options.action == "init":
        _write_starter(path)
        print(f"Wrote {path}")
    else:
        _show(configure(options))
    return 0


def _write_starter(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600, exist_ok=False)  # it may come to hold a token
        path.write_text(starter_text(), encoding="utf-8")
    except FileExistsError as error:
        raise ConfigError(f"{error.filename} already exists, and was left as it is.") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be written: {error.strerror}.") from None


def _show(config: Config) -> None:
    for dotted, key in KEYS.items():
        value = key.value_in(config.settings)
        if value is None:
            shown = "unset"
        elif key.secret and value:
            shown = "********"
        else:
            shown = json.dumps(value, ensure_ascii=False)
        setting = f"{dotted} = {shown}"
        print(f"{setting:<50}  # {config.sources.get(dotted, 'default')}")
    for channel in config.settings.channels:
        print(f"channels += {json.dumps(asdict(channel), ensure_ascii=False)}  # {config.path}")


def starter_text() -> str:
    """Return a config file with every setting commented out, so later defaults still apply."""
    lines = [_HEADER]
    for section, keys in groupby(KEYS.values(), lambda key: key.section):
        lines.append(f"[{section}]")
        for key in keys:
            if key.example is None:
                lines.append(f"## {key.meaning}")
                value = key.default
            else:
                lines.append(f"## {key.meaning} Unset by default.")
                value = key.example
            lines.append(f"# {key.name} = {_one_line_toml(value)}\n")
    return "\n".join([*lines, _CHANNELS])


def _one_line_toml(value: object) -> str:
    """Write a value on one line, so that removing one "# " sets it. tomli-w spreads arrays out."""
    if isinstance(value, tuple):
        items = ", ".join(_one_line_toml(item) for item in value)
        return f"[{items}]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").rstrip()

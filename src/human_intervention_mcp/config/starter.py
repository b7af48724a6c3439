"""The commented starter file that `config init` writes."""

from itertools import groupby

import tomli_w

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

"""`config show | init | path`."""

import json
import os
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from human_intervention_mcp.cli.common import configure
from human_intervention_mcp.config.flags import flags_of
from human_intervention_mcp.config.layers import Config, default_path, named_path
from human_intervention_mcp.config.settings import KEYS
from human_intervention_mcp.config.starter import starter_text
from human_intervention_mcp.errors import ConfigError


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

"""`history`: past requests and their outcomes."""

import json
from argparse import Namespace

from human_intervention_mcp.cli.tables import print_table
from human_intervention_mcp.errors import ConfigError
from human_intervention_mcp.storage import history


def run(options: Namespace) -> int:
    try:
        entries = history.read()
    except OSError as error:
        raise ConfigError(f"{error.filename} cannot be read: {error.strerror}.") from None
    if options.json:
        print(json.dumps(entries, indent=2))
    elif entries:
        print_table(history.COLUMNS, [history.as_row(entry) for entry in entries])
    else:
        print("No request has finished yet.")
    return 0

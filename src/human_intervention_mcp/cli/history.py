"""`history`: past requests and their outcomes."""

import json
from argparse import Namespace

from human_intervention_mcp.cli.tables import table_lines
from human_intervention_mcp.errors import ConfigError
from human_intervention_mcp.storage import history


def run(options: Namespace) -> int:
    try:
        entries = history.matching(history.read(), project=options.project, search=options.search)
    except OSError as error:
        raise ConfigError(f"{error.filename} cannot be read: {error.strerror}.") from None
    if options.json:
        print(json.dumps(entries, indent=2))
    elif entries:
        header, *lines = table_lines(history.COLUMNS, [history.as_row(entry) for entry in entries])
        print(header)
        for line, entry in zip(lines, entries, strict=True):
            print(line, *history.answer_lines(entry), sep="\n    ")
    elif options.project or options.search:
        print("No request matches.")
    else:
        print("No request has finished yet.")
    return 0

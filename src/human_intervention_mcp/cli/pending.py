"""`pending`: list the open requests of all this user's servers."""

import json
from argparse import Namespace
from dataclasses import asdict

from human_intervention_mcp.cli.tables import table_lines
from human_intervention_mcp.storage import records
from human_intervention_mcp.text.terminal import local_time


def run(options: Namespace) -> int:
    pending = records.pending()
    if options.json:
        print(json.dumps([asdict(record) for record in pending], indent=2))
    elif pending:
        rows = [(r.id, local_time(r.opened_at), r.agent, r.place, r.title) for r in pending]
        print(*table_lines(("ID", "SINCE", "AGENT", "PROJECT", "QUESTION"), rows), sep="\n")
    else:
        print("Nothing is waiting.")
    return 0

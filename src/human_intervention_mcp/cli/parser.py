"""The commands and their flags."""

from argparse import ArgumentParser

from human_intervention_mcp import __version__
from human_intervention_mcp.config.flags import add_flags
from human_intervention_mcp.config.settings import APP


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog=APP, description="Let a coding agent stop and ask a person.", allow_abbrev=False
    )
    parser.epilog = "Every command takes the settings that `mcp --help` lists."
    parser.add_argument("--version", action="version", version=f"{APP} {__version__}")
    add_flags(parser, listed=False)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    # Made once and shared: adding every flag to every command shows in the start-up time.
    shared = {listed: ArgumentParser(add_help=False) for listed in (True, False)}
    for listed, flags in shared.items():
        add_flags(flags, listed=listed)

    def command(
        name: str, summary: str, operands: str = "", *, settings: bool = True
    ) -> ArgumentParser:
        usage = f"%(prog)s [options] {operands}"
        return commands.add_parser(
            name,
            help=summary,
            description=summary,
            allow_abbrev=False,
            usage=usage,
            parents=[shared[settings]],
        )

    command("mcp", "serve MCP over stdio")
    command("serve-http", "serve MCP over Streamable HTTP")
    command("demo", "ask a sample question through a real MCP client")

    doctor = command("doctor", "check the config, the launcher and each registered host")
    doctor.add_argument(
        "--mcp-timeout-sec", type=float, metavar="N", help="check against this host limit too"
    )
    doctor.add_argument("--open", action="store_true", help="confirm that a browser loads a page")
    doctor.add_argument("--json", action="store_true", help="print the checks as JSON")

    install = command("install", "register with a host", "HOST")
    uninstall = command("uninstall", "remove our entry from a host", "HOST", settings=False)
    for editing in (install, uninstall):
        editing.add_argument("host", metavar="HOST", help="codex or claude-code")
        editing.add_argument("--dry-run", action="store_true", help="only show the diff")
    install.add_argument(
        "--print",
        action="store_true",
        help="only show a snippet; also for gemini-cli, cursor, vscode, claude-desktop and cline",
    )

    config = command(
        "config", "show each setting, write a starter file, or print its path", "ACTION"
    )
    config.add_argument("action", choices=("show", "init", "path"))

    pending = command("pending", "list the open requests of all your servers", settings=False)
    history = command("history", "list past requests and their outcomes", settings=False)
    for listing in (pending, history):
        listing.add_argument("--json", action="store_true", help="print a JSON array")
    reopen = command("open", "reopen a request's tab", "[ID]", settings=False)
    reopen.add_argument(
        "id", nargs="?", default="", metavar="ID", help="its start will do; default: the newest"
    )
    command("inbox", "answer the open requests in this terminal", settings=False)

    call = command(
        "call", "call a blocking tool, and print its result", "TOOL JSON", settings=False
    )
    call.description = (
        "Ask a person, and print the result. The exit status is 0 for a yes or for any answer to a "
        "question, 1 for anything else, and 2 for bad usage. To gate on a yes: "
        """call hitl_confirm '{"message": "Push?"}' && git push"""
    )
    call.add_argument(
        "tool", metavar="TOOL", help="any tool that waits, such as hitl_confirm or ask_operator"
    )
    call.add_argument("json", metavar="JSON", help="the arguments; - reads them from stdin")
    return parser

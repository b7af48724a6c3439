"""The commands and their flags."""

from argparse import SUPPRESS, ArgumentParser

from human_intervention_mcp import __version__
from human_intervention_mcp.config.settings import APP, KEYS


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog=APP, description="Let a coding agent stop and ask a person.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"{APP} {__version__}")
    _add_settings(parser, listed=False)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, *, settings: bool = True) -> ArgumentParser:
        usage = "%(prog)s [options]"
        added = commands.add_parser(
            name, help=summary, description=summary, allow_abbrev=False, usage=usage
        )
        _add_settings(added, listed=settings)
        return added

    command("mcp", "serve MCP over stdio")
    command("serve-http", "serve MCP over Streamable HTTP")
    command("demo", "ask a sample question through a real MCP client")

    doctor = command("doctor", "check the config, the browser launcher and the timeout margin")
    doctor.add_argument(
        "--mcp-timeout-sec", type=float, metavar="N", help="the host's limit on a tool call"
    )

    config = command("config", "show each setting, write a starter file, or print its path")
    config.add_argument("action", choices=("show", "init", "path"))
    config.usage = "%(prog)s {show,init,path} [options]"
    return parser


def _add_settings(parser: ArgumentParser, *, listed: bool) -> None:
    group = parser.add_argument_group("settings" if listed else None)
    # SUPPRESS as the default lets a flag come before or after the command.
    about = "The config file." if listed else SUPPRESS
    group.add_argument("--config", metavar="PATH", default=SUPPRESS, help=about)
    for key in KEYS.values():
        if key.secret:  # any user of the machine can read a command line
            continue
        about = key.meaning if listed else SUPPRESS
        if isinstance(key.default, bool):
            group.add_argument(
                key.flag,
                dest=key.dotted,
                nargs="?",
                const="true",
                metavar="true|false",
                default=SUPPRESS,
                help=about,
            )
        else:
            group.add_argument(
                key.flag, dest=key.dotted, metavar="VALUE", default=SUPPRESS, help=about
            )

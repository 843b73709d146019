"""The command line. Values are checked by the same code as the config file's."""

import argparse
from typing import Any

from minichat import __version__

_EXAMPLES = """examples:
  minichat --provider demo                    look around without a key
  minichat -c                                 continue the latest conversation
  minichat ask -a chart.png "What changed?"   one turn, with the answer on stdout
  git diff | minichat ask --effort low "Write a commit message"
  minichat export ID --format html -o chat.html
"""

# The parameter, its placeholder, and its help.
_PARAMETERS = (
    ("provider", "NAME", "minimax, minimax-cn, cloudsway, modelsite, custom, demo, or your own"),
    ("base_url", "URL", "from a provider's page, or your own server's with its /v1"),
    ("endpoint", "NAME", "your Cloudsway endpoint"),
    ("model", "ID", "the model's id"),
    ("protocol", "chat|responses|messages", "the API to speak"),
    ("effort", "low|medium|high|xhigh|max", "how hard M3.1-Flash or M4 thinks"),
    ("thinking", "on|off", "whether M3 thinks"),
    ("system", "TEXT", "the system prompt"),
    ("temperature", "X", "0 to 2; on Responses above 0 and up to 1"),
    ("top_p", "X", "0 to 1"),
    ("max_tokens", "N", "the output cap, which thinking counts toward"),
    ("detail", "low|default|high", "how closely images and videos are read"),
    ("fps", "X", "video frames a second, 0.2 to 5"),
    ("max_side", "PIXELS", "the longest side that the model sees"),
)
PARAMETER_FLAGS = (*(name for name, _, _ in _PARAMETERS), "stream", "tools", "original")
_FILES = {"bash": "_shtab_compgen_files", "zsh": "_files", "tcsh": "f"}


def parse_arguments() -> argparse.Namespace:
    arguments = build_parser().parse_args()
    # A command's lists would replace those given before it, so they are gathered apart.
    arguments.attach += getattr(arguments, "attach_more", [])
    arguments.allow_tool += getattr(arguments, "allow_tool_more", [])
    return arguments


def build_parser() -> argparse.ArgumentParser:
    layout: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter}
    parser = argparse.ArgumentParser(
        "minichat",
        usage="minichat [OPTIONS] [COMMAND]",
        description="Chat with MiniMax models. With no command, it opens the chat.",
        epilog=_EXAMPLES,
        **layout,
    )
    parser.add_argument("--version", action="version", version=f"minichat {__version__}")
    _chat_options(parser)
    parser.set_defaults(attach=[], allow_tool=[], latest=False, resume=None, preset="", save=True)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="minichat")

    def command(name: str, summary: str, **more: Any) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, **layout, **more)

    usage = "minichat ask [OPTIONS] [PROMPT]"
    ask = command("ask", "one turn: the answer goes to stdout", usage=usage, epilog=_EXAMPLES)
    ask.add_argument("prompt", nargs="*", metavar="PROMPT", help="piped stdin is added to it")
    ask.add_argument("--json", action="store_true", help="print one JSON object")
    ask.add_argument("--show-reasoning", action="store_true", help="print reasoning on stderr")
    ask.add_argument("--dry-run", action="store_true", help="print the request and send nothing")
    ask.add_argument(
        "--leave-out",
        action="append",
        default=[],
        metavar="NAME",
        help="stop sending an earlier attachment, or with `last` the last exchange (repeats)",
    )
    _chat_options(ask, "_more")

    listing = command("list", "list conversations, newest first")
    search = command("search", "search titles, prompts, answers and reasoning")
    search.add_argument("words", nargs="+", metavar="WORDS")
    for each in (listing, search):
        each.add_argument("--json", action="store_true", help="print a JSON array")

    delete = command("delete", "remove a conversation and its attachments for good")
    delete.add_argument("id", metavar="ID", nargs="?")
    delete.add_argument("--drafts", action="store_true", help="remove the drafts that you cleared")
    delete.add_argument("-y", "--yes", action="store_true", help="don't ask first")

    export = command("export", "write a conversation as Markdown, JSON or HTML")
    export.add_argument("id", metavar="ID")
    export.add_argument("--format", type=str.lower, choices=("md", "json", "html"))
    _completes_files(export.add_argument("-o", "--output", metavar="FILE", help="else stdout"))
    export.add_argument("--force", action="store_true", help="replace FILE if it exists")

    importing = command("import", "add a JSON export or a messages array, and print its id")
    _completes_files(importing.add_argument("file", metavar="FILE"))

    doctor = command("doctor", "show paths, settings, keys and terminal support")
    doctor.add_argument("--live", action="store_true", help="also send a few tiny requests")
    _chat_options(doctor, "_more")

    completion = command("completion", "print a shell completion script")
    completion.add_argument("shell", choices=("bash", "zsh", "tcsh"))
    return parser


def _chat_options(parser: argparse.ArgumentParser, ending: str = "") -> None:
    # With no defaults here, an option means the same before a command as after it.
    group = parser.add_argument_group("chat options", argument_default=argparse.SUPPRESS)
    add = group.add_argument
    add("-c", "--continue", dest="latest", action="store_true", help="the latest conversation")
    add("--resume", metavar="ID", help="a conversation from `minichat list`")
    _completes_files(
        add(
            "-a",
            "--attach",
            dest=f"attach{ending}",
            action="append",
            metavar="PATH_OR_URL",
            help="repeats",
        )
    )
    add("--preset", metavar="NAME", help="a preset from config.toml")
    for name, placeholder, summary in _PARAMETERS:
        add(f"--{name.replace('_', '-')}", metavar=placeholder, help=summary)
    add("--original", action="store_true", help="send media as it is wherever the server takes it")
    add("--no-stream", dest="stream", action="store_false", help="wait for the whole reply")
    add("--tools", action="store_true", help="let the model read files in this folder")
    add(
        "--allow-tool",
        dest=f"allow_tool{ending}",
        action="append",
        metavar="NAME",
        help="approve in advance (repeats)",
    )
    add("--no-save", dest="save", action="store_false", help="write nothing to disk")


def _completes_files(action: argparse.Action) -> None:
    action.complete = _FILES  # type: ignore[attr-defined]

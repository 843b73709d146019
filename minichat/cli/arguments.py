"""The command line. Values are checked by the same code as the config file's."""

import argparse
import sys
from typing import Any

from minichat import __version__
from minichat.cli.mistyped import meant_command

_EXAMPLES = """examples:
  minichat --provider demo                    look around without a key
  minichat --web "What is new in Python?"     open the chat with a question
  git diff | minichat                         open the chat with that as a chip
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
_SHORT_FLAGS = {"model": ["-m"], "system": ["-s"]}
PARAMETER_FLAGS = (
    *(name for name, _, _ in _PARAMETERS),
    "stream",
    "tools",
    "web",
    "original",
    "speech",
)
_LAYOUT: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter}
_FILES = {"bash": "_shtab_compgen_files", "zsh": "_files", "tcsh": "f"}


def parse_arguments() -> argparse.Namespace:
    parser, commands = _with_commands()
    given = sys.argv[1:]
    if "-a" in given or "--attach" in given:
        from minichat.cli.expansions import with_each_attached
        from minichat.core.errors import UsageError
        from minichat.core.text import printable

        try:
            given = with_each_attached(given)
        except UsageError as error:
            parser.exit(2, f"minichat: {printable(str(error))}\n")
    options = given[: given.index("--")] if "--" in given else given
    words = _from_first_word(options)
    has_prompt = words[0] not in commands if words else options != given
    if not has_prompt:
        arguments = parser.parse_args(given)
    else:
        meant = meant_command(words, commands)
        if meant is not None:
            line = f"minichat {meant}".strip()
            parser.exit(
                2,
                f"minichat: {words[0]!r} is not a command. Did you mean `{line}`? "
                "To send it as a prompt, put -- before it.\n",
            )
        parser = _without_commands()
        parser.add_argument("prompt", nargs="*", metavar="PROMPT")
        arguments = parser.parse_intermixed_args(options)
        arguments.prompt = [*arguments.prompt, *given[len(options) + 1 :]]
    # A command's lists would replace those given before it, so they are gathered apart.
    arguments.attach += getattr(arguments, "attach_more", [])
    arguments.allow_tool += getattr(arguments, "allow_tool_more", [])
    return arguments


def build_parser() -> argparse.ArgumentParser:
    return _with_commands()[0]


def _from_first_word(given: list[str]) -> list[str]:
    """The arguments from the first that is no option or value: a command, or a prompt."""
    if not given:
        return []
    parser = _without_commands(add_help=False)
    parser.add_argument("words", nargs=argparse.REMAINDER)
    return list(parser.parse_known_args(given)[0].words)


def _without_commands(add_help: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "minichat",
        usage="minichat [OPTIONS] [PROMPT]\n       minichat [OPTIONS] COMMAND",
        description="Chat with MiniMax models. Without a command it opens the chat, with PROMPT.",
        epilog=_EXAMPLES,
        add_help=add_help,
        **_LAYOUT,
    )
    parser.add_argument("--version", action="version", version=f"minichat {__version__}")
    _chat_options(parser)
    parser.set_defaults(attach=[], allow_tool=[], latest=False, resume=None, preset="", save=True)
    parser.set_defaults(command=None)
    return parser


def _with_commands() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = _without_commands()
    parser.set_defaults(prompt=[])
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="minichat")

    def command(name: str, summary: str, **more: Any) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, **_LAYOUT, **more)

    usage = "minichat ask [OPTIONS] [PROMPT]"
    ask = command("ask", "one turn: the answer goes to stdout", usage=usage, epilog=_EXAMPLES)
    ask.add_argument("prompt", nargs="*", metavar="PROMPT", help="piped stdin is added to it")
    ask.add_argument("--prompt", dest="saved_prompt", metavar="NAME", help="use a saved prompt")
    form = ask.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object")
    form.add_argument("--code", action="store_true", help="print only the code")
    _completes_files(
        form.add_argument("--schema", metavar="FILE", help="print only JSON that fits this schema")
    )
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
        _completes_files(each.add_argument("--folder", help="only those started in it or below"))
        each.add_argument("--pinned", action="store_true", help="only the pinned ones")
        kind = each.add_mutually_exclusive_group()
        kind.add_argument("--archived", action="store_true", help="only the archived ones")
        kind.add_argument("--chats", action="store_true", help="none archived, and no run of ask")

    delete = command("delete", "remove conversations and their attachments for good")
    delete.add_argument("ids", metavar="ID", nargs="*")
    delete.add_argument("--drafts", action="store_true", help="remove the drafts that you cleared")
    delete.add_argument("-y", "--yes", action="store_true", help="don't ask first")

    export = command("export", "write a conversation as Markdown, JSON or HTML")
    export.add_argument("id", metavar="ID", nargs="?")
    export.add_argument("--all", action="store_true", help="back up every chat, as JSON")
    export.add_argument(
        "--no-reasoning",
        dest="reasoning",
        action="store_false",
        help="leave out the model's reasoning",
    )
    export.add_argument("--format", type=str.lower, choices=("md", "json", "html"))
    _completes_files(
        export.add_argument("-o", "--output", metavar="FILE", help="or a folder; else stdout")
    )
    export.add_argument("--force", action="store_true", help="replace FILE if it exists")

    importing = command("import", "add chats from minichat, ChatGPT or Claude; prints their ids")
    _completes_files(importing.add_argument("file", metavar="FILE", help="JSON, a ZIP or a folder"))

    spending = command(
        "usage",
        "show tokens and cost by day and model, and what the plan has left",
        usage="minichat usage [--days N] [--json] [OPTIONS]",
    )
    spending.add_argument("--days", metavar="N", default="", help="how far to look back (30)")
    spending.add_argument("--json", action="store_true", help="print one JSON object")
    _chat_options(spending, "_more")

    doctor = command("doctor", "show paths, settings, keys and terminal support")
    doctor.add_argument("--live", action="store_true", help="also send a few tiny requests")
    _chat_options(doctor, "_more")

    completion = command("completion", "print a shell completion script")
    completion.add_argument("shell", choices=("bash", "zsh", "tcsh"))
    return parser, list(commands.choices)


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
        flags = [*_SHORT_FLAGS.get(name, []), f"--{name.replace('_', '-')}"]
        add(*flags, metavar=placeholder, help=summary)
    add("--original", action="store_true", help="send media as it is wherever the server takes it")
    add("--speech", action="store_true", help="transcribe the sound of attached videos")
    add("--no-stream", dest="stream", action="store_false", help="wait for the whole reply")
    add("--web", action="store_true", help="let the model search the web")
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

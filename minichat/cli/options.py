"""Every command and option, with its help. Values are checked as the config file's are."""

import argparse
from typing import Any

from minichat import __version__
from minichat.cli.ask_options import add_ask_options
from minichat.core.language import phrase, tr, translated

_EXAMPLES = phrase("""examples:
  minichat --provider demo                    look around without a key
  minichat --web "What is new in Python?"     open the chat with a question
  git diff | minichat                         open the chat with that as a chip
  minichat -c                                 continue the latest conversation
  minichat ask -a chart.png "What changed?"   one turn, with the answer on stdout
  git diff | minichat ask --effort low "Write a commit message"
  minichat export ID --format html -o chat.html
""")

# The parameter, its placeholder, and its help.
_PARAMETERS = (
    (
        "provider",
        "NAME",
        phrase(
            "minimax, minimax-cn, cloudsway, modelsite, openrouter, ollama, custom, demo, "
            "or your own"
        ),
    ),
    ("base_url", "URL", phrase("from a provider's page, or your own server's with its /v1")),
    ("endpoint", "NAME", phrase("your Cloudsway endpoint")),
    ("model", "ID", phrase("the model's id")),
    ("protocol", "chat|responses|messages", phrase("the API to speak")),
    ("effort", "low|medium|high|xhigh|max", phrase("how hard M3.1-Flash or M4 thinks")),
    ("thinking", "on|off", phrase("whether M3 thinks")),
    ("system", "TEXT", phrase("the system prompt, or @FILE")),
    ("temperature", "X", phrase("0 to 2; on Responses above 0 and up to 1")),
    ("top_p", "X", phrase("0 to 1")),
    ("max_tokens", "N", phrase("the output cap, which thinking counts toward")),
    ("detail", "low|default|high", phrase("how closely images and videos are read")),
    ("fps", "X", phrase("video frames a second, 0.2 to 5")),
    ("max_side", "PIXELS", phrase("the longest side that the model sees")),
    ("video", "auto|clip|stills", phrase("how a video goes; auto sends a screen as stills")),
    ("encoding", "NAME", phrase("of attached and piped text, in place of the guess")),
)
_SHORT_FLAGS = {"model": ["-m"], "system": ["-s"]}
PARAMETER_FLAGS = (
    *(name for name, _, _ in _PARAMETERS),
    "stream",
    "tools",
    "web",
    "original",
    "speech",
    "with_hidden",
)
_LAYOUT: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter}
# How each shell completes a file name, for shtab.
_FILES = {"bash": "_shtab_compgen_files", "zsh": "_files", "tcsh": "f"}


def chat_parser(*, add_help: bool = True) -> argparse.ArgumentParser:
    """The options that open a chat, and no commands."""
    parser = argparse.ArgumentParser(
        "minichat",
        usage="minichat [OPTIONS] [PROMPT]\n       minichat [OPTIONS] COMMAND",
        description=tr(
            "Chat with MiniMax models. Without a command it opens the chat, with PROMPT."
        ),
        epilog=translated(_EXAMPLES),
        add_help=add_help,
        **_LAYOUT,
    )
    parser.add_argument(
        "--version",
        action="version",
        version=f"minichat {__version__}",
        help=tr("show program's version number and exit"),
    )
    _chat_options(parser)
    parser.set_defaults(attach=[], allow_tool=[], latest=False, resume=None, preset="", save=True)
    parser.set_defaults(command=None, project=None)
    return parser


def build_parser() -> argparse.ArgumentParser:
    return parser_and_commands()[0]


def parser_and_commands() -> tuple[argparse.ArgumentParser, list[str]]:
    """The whole parser, and the names of its commands."""
    parser = chat_parser()
    parser.set_defaults(prompt=[])
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="minichat")

    def command(name: str, summary: str, **more: Any) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, **_LAYOUT, **more)

    ask = command(
        "ask",
        tr("one turn: the answer goes to stdout"),
        usage="minichat ask [OPTIONS] [PROMPT]",
        epilog=translated(_EXAMPLES),
    )
    for action in add_ask_options(ask):
        _completes_files(action)
    _chat_options(ask, in_command=True)

    _filter_options(command("list", tr("list conversations, newest first")))

    search = command("search", tr("search titles, prompts, answers and reasoning"))
    search.add_argument("words", nargs="+", metavar="WORDS")
    _filter_options(search)

    delete = command("delete", tr("remove conversations and their attachments for good"))
    delete.add_argument("ids", metavar="ID", nargs="*")
    delete.add_argument(
        "--drafts", action="store_true", help=tr("remove the drafts that you cleared")
    )
    delete.add_argument("-y", "--yes", action="store_true", help=tr("don't ask first"))

    _export_options(command("export", tr("write a conversation as Markdown, JSON or HTML")))

    importing = command(
        "import", tr("add chats from minichat, ChatGPT or Claude; prints their ids")
    )
    _completes_files(
        importing.add_argument("file", metavar="FILE", help=tr("JSON, a ZIP or a folder"))
    )

    spending = command(
        "usage",
        tr("show tokens and cost by day and model, and what the plan has left"),
        usage="minichat usage [--days N] [--json] [OPTIONS]",
    )
    spending.add_argument("--days", metavar="N", default="", help=tr("how far to look back (30)"))
    spending.add_argument("--json", action="store_true", help=tr("print one JSON object"))
    _chat_options(spending, in_command=True)

    doctor = command("doctor", tr("show paths, settings, keys and terminal support"))
    doctor.add_argument("--live", action="store_true", help=tr("also send a few tiny requests"))
    _chat_options(doctor, in_command=True)

    completion = command("completion", tr("print a shell completion script"))
    completion.add_argument("shell", choices=("bash", "zsh", "tcsh"))
    return parser, list(commands.choices)


def _filter_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help=tr("print a JSON array"))
    _completes_files(parser.add_argument("--folder", help=tr("only those started in it or below")))
    parser.add_argument("--project", metavar="NAME", help=tr("only those in a project"))
    parser.add_argument("--pinned", action="store_true", help=tr("only the pinned ones"))
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--archived", action="store_true", help=tr("only the archived ones"))
    kind.add_argument("--chats", action="store_true", help=tr("none archived, and no run of ask"))


def _export_options(export: argparse.ArgumentParser) -> None:
    export.add_argument("id", metavar="ID", nargs="?")
    export.add_argument("--all", action="store_true", help=tr("back up every chat, as JSON"))
    export.add_argument(
        "--no-reasoning",
        dest="reasoning",
        action="store_false",
        help=tr("leave out the model's reasoning"),
    )
    export.add_argument("--format", type=str.lower, choices=("md", "json", "html"))
    _completes_files(
        export.add_argument("-o", "--output", metavar="FILE", help=tr("or a folder; else stdout"))
    )
    export.add_argument("--force", action="store_true", help=tr("replace FILE if it exists"))


def _chat_options(parser: argparse.ArgumentParser, *, in_command: bool = False) -> None:
    # A command's lists would replace those given before it, so they get names of their own.
    ending = "_more" if in_command else ""
    # With no defaults here, an option means the same before a command as after it.
    group = parser.add_argument_group(tr("chat options"), argument_default=argparse.SUPPRESS)
    add = group.add_argument
    add("-c", "--continue", dest="latest", action="store_true", help=tr("the latest conversation"))
    add("--resume", metavar="ID", help=tr("a conversation from `minichat list`"))
    _completes_files(
        add(
            "-a",
            "--attach",
            dest=f"attach{ending}",
            action="append",
            metavar="PATH_OR_URL",
            help=tr("repeats"),
        )
    )
    add("--project", metavar="NAME", help=tr("start in a project; off starts in none"))
    add("--preset", metavar="NAME", help=tr("a preset from config.toml"))
    for name, placeholder, summary in _PARAMETERS:
        flags = [*_SHORT_FLAGS.get(name, []), f"--{name.replace('_', '-')}"]
        add(*flags, metavar=placeholder, help=translated(summary))
    add(
        "--original",
        action="store_true",
        help=tr("send media as it is wherever the server takes it"),
    )
    add(
        "--with-hidden",
        action="store_true",
        help=tr("also send what a document's author hid"),
    )
    add("--speech", action="store_true", help=tr("transcribe the sound of attached videos"))
    add("--no-stream", dest="stream", action="store_false", help=tr("wait for the whole reply"))
    add("--web", action="store_true", help=tr("let the model search the web"))
    add("--tools", action="store_true", help=tr("let the model read files in this folder"))
    add(
        "--allow-tool",
        dest=f"allow_tool{ending}",
        action="append",
        metavar="NAME",
        help=tr("approve in advance (repeats)"),
    )
    add("--no-save", dest="save", action="store_false", help=tr("write nothing to disk"))


def _completes_files(action: argparse.Action) -> None:
    action.complete = _FILES  # type: ignore[attr-defined]

"""The commands and their options, with their help."""

import argparse
from typing import Any

from minichat import __version__
from minichat.cli.ask_options import add_ask_options
from minichat.cli.chat_options import add_chat_options, completes_files
from minichat.cli.help_layout import HelpLayout
from minichat.core.language import phrase, tr, translated

_EXAMPLES = phrase("""examples:
  minichat --provider demo                    look around without a key
  minichat --web "What is new in Python?"     open the chat with a question
  git diff | minichat                         open the chat with that as a chip
  minichat -c                                 continue the latest conversation
  minichat ask -a chart.png "What changed?"   one turn, answered on stdout
  git diff | minichat ask --effort low "Write a commit message"
  minichat export ID --format html -o chat.html
""")


def chat_parser(*, add_help: bool = True) -> argparse.ArgumentParser:
    """The options that open a chat, and no commands."""
    parser = _bare_parser(add_help=add_help)
    add_chat_options(parser)
    return parser


def _bare_parser(*, add_help: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "minichat",
        usage="minichat [OPTIONS] [PROMPT]\n       minichat [OPTIONS] COMMAND",
        description=tr(
            "Chat with MiniMax models. Without a command it opens the chat, with PROMPT."
        ),
        epilog=translated(_EXAMPLES),
        add_help=add_help,
        formatter_class=HelpLayout,
    )
    parser.add_argument(
        "--version",
        action="version",
        version=f"minichat {__version__}",
        help=tr("show program's version number and exit"),
    )
    parser.set_defaults(attach=[], allow_tool=[], latest=False, resume=None, preset="", save=True)
    parser.set_defaults(command=None, project=None)
    return parser


def build_parser() -> argparse.ArgumentParser:
    return parser_and_commands()[0]


def parser_and_commands() -> tuple[argparse.ArgumentParser, list[str]]:
    """The whole parser, and the names of its commands."""
    parser = _bare_parser()
    parser.set_defaults(prompt=[])
    commands = parser.add_subparsers(
        title=tr("commands"), dest="command", metavar="COMMAND", prog="minichat"
    )
    add_chat_options(parser)

    def command(name: str, summary: str, **more: Any) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=summary, formatter_class=HelpLayout, **more
        )

    ask = command(
        "ask",
        tr("one turn: the answer goes to stdout"),
        usage="minichat ask [OPTIONS] [PROMPT]",
        epilog=translated(_EXAMPLES),
    )
    for action in add_ask_options(ask):
        completes_files(action)
    add_chat_options(ask, in_command=True)

    _filter_options(
        command("list", tr("list conversations, newest first"), usage="minichat list [OPTIONS]")
    )

    search = command(
        "search",
        tr("search titles, prompts, answers and reasoning"),
        usage="minichat search [OPTIONS] WORDS",
    )
    search.add_argument(
        "words", nargs="+", metavar="WORDS", help=tr("a chat must have all of them")
    )
    _filter_options(search)

    delete = command("delete", tr("remove conversations and their attachments for good"))
    delete.add_argument(
        "ids", metavar="ID", nargs="*", help=tr("from `minichat list`; its start is enough")
    )
    delete.add_argument(
        "--drafts", action="store_true", help=tr("remove the drafts that you cleared")
    )
    delete.add_argument("-y", "--yes", action="store_true", help=tr("don't ask first"))

    _export_options(
        command(
            "export",
            tr("write a conversation as Markdown, JSON or HTML"),
            usage="minichat export [OPTIONS] (ID | --all)",
        )
    )

    importing = command(
        "import", tr("add chats from minichat, ChatGPT or Claude; prints their ids")
    )
    completes_files(
        importing.add_argument("file", metavar="FILE", help=tr("JSON, a ZIP or a folder"))
    )

    spending = command(
        "usage",
        tr("show tokens and cost by day and model, and what the plan has left"),
        usage="minichat usage [--days N] [--json] [OPTIONS]",
    )
    spending.add_argument("--days", metavar="N", default="", help=tr("how far to look back (30)"))
    spending.add_argument("--json", action="store_true", help=tr("print one JSON object"))
    add_chat_options(spending, in_command=True)

    doctor = command(
        "doctor",
        tr("show paths, settings, keys and terminal support"),
        usage="minichat doctor [--live] [OPTIONS]",
    )
    doctor.add_argument("--live", action="store_true", help=tr("also send a few tiny requests"))
    add_chat_options(doctor, in_command=True)

    completion = command("completion", tr("print a shell completion script"))
    completion.add_argument(
        "shell", choices=("bash", "zsh", "tcsh"), help=tr("the shell that you use")
    )
    return parser, list(commands.choices)


def _filter_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help=tr("print a JSON array"))
    filters = parser.add_argument_group(tr("filters"))
    completes_files(
        filters.add_argument(
            "--folder", metavar="FOLDER", help=tr("only those started in it or below")
        )
    )
    filters.add_argument("--project", metavar="NAME", help=tr("only those in a project"))
    filters.add_argument("--pinned", action="store_true", help=tr("only the pinned ones"))
    kind = filters.add_mutually_exclusive_group()
    kind.add_argument("--archived", action="store_true", help=tr("only the archived ones"))
    kind.add_argument("--chats", action="store_true", help=tr("none archived, and no run of ask"))


def _export_options(export: argparse.ArgumentParser) -> None:
    export.add_argument(
        "id", metavar="ID", nargs="?", help=tr("from `minichat list`; its start is enough")
    )
    export.add_argument("--all", action="store_true", help=tr("back up every chat, as JSON"))
    export.add_argument(
        "--no-reasoning",
        dest="reasoning",
        action="store_false",
        help=tr("leave out the model's reasoning"),
    )
    export.add_argument(
        "--format",
        type=str.lower,
        choices=("md", "json", "html"),
        metavar="FORMAT",
        help=tr("md, json or html; without it, the ending of FILE chooses"),
    )
    completes_files(
        export.add_argument(
            "-o",
            "--output",
            metavar="FILE",
            help=tr("the file or folder to write to, in place of stdout"),
        )
    )
    export.add_argument("--force", action="store_true", help=tr("replace FILE if it exists"))

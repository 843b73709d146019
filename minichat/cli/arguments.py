"""The command line. Values are checked by the same code as the config file's."""

import argparse
import sys
from typing import Any

from minichat import __version__
from minichat.cli.argparse_words import translate_argparse
from minichat.cli.mistyped import meant_command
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
    ("system", "TEXT", phrase("the system prompt")),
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
_FILES = {"bash": "_shtab_compgen_files", "zsh": "_files", "tcsh": "f"}


def parse_arguments() -> argparse.Namespace:
    translate_argparse()
    parser, commands = _with_commands()
    given = sys.argv[1:]
    if "-a" in given or "--attach" in given:
        from minichat.cli.expansions import with_each_attached
        from minichat.core.errors import UsageError
        from minichat.core.text import printable

        try:
            given = with_each_attached(given)
        except UsageError as error:
            parser.exit(2, f"minichat: {printable(translated(error.args[0]))}\n")
    options = given[: given.index("--")] if "--" in given else given
    words = _from_first_word(options)
    has_prompt = words[0] not in commands if words else options != given
    if not has_prompt:
        arguments = parser.parse_args(given)
    else:
        meant = meant_command(words, commands)
        if meant is not None:
            line = f"minichat {meant}".strip()
            doubt = tr(
                "{word!r} is not a command. Did you mean `{line}`? To send it as a prompt, put -- "
                "before it.",
                word=words[0],
                line=line,
            )
            parser.exit(2, f"minichat: {doubt}\n")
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
    parser.set_defaults(command=None)
    return parser


def _with_commands() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = _without_commands()
    parser.set_defaults(prompt=[])
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="minichat")

    def command(name: str, summary: str, **more: Any) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, **_LAYOUT, **more)

    usage = "minichat ask [OPTIONS] [PROMPT]"
    ask = command(
        "ask", tr("one turn: the answer goes to stdout"), usage=usage, epilog=translated(_EXAMPLES)
    )
    ask.add_argument("prompt", nargs="*", metavar="PROMPT", help=tr("piped stdin is added to it"))
    ask.add_argument("--prompt", dest="saved_prompt", metavar="NAME", help=tr("use a saved prompt"))
    form = ask.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help=tr("print one JSON object"))
    form.add_argument("--code", action="store_true", help=tr("print only the code"))
    _completes_files(
        form.add_argument(
            "--schema", metavar="FILE", help=tr("print only JSON that fits this schema")
        )
    )
    ask.add_argument("--show-reasoning", action="store_true", help=tr("print reasoning on stderr"))
    ask.add_argument(
        "--dry-run", action="store_true", help=tr("print the request and send nothing")
    )
    ask.add_argument(
        "--leave-out",
        action="append",
        default=[],
        metavar="NAME",
        help=tr("stop sending an earlier attachment, or with `last` the last exchange (repeats)"),
    )
    _chat_options(ask, "_more")

    listing = command("list", tr("list conversations, newest first"))
    search = command("search", tr("search titles, prompts, answers and reasoning"))
    search.add_argument("words", nargs="+", metavar="WORDS")
    for each in (listing, search):
        each.add_argument("--json", action="store_true", help=tr("print a JSON array"))
        _completes_files(
            each.add_argument("--folder", help=tr("only those started in it or below"))
        )
        each.add_argument("--pinned", action="store_true", help=tr("only the pinned ones"))
        kind = each.add_mutually_exclusive_group()
        kind.add_argument("--archived", action="store_true", help=tr("only the archived ones"))
        kind.add_argument(
            "--chats", action="store_true", help=tr("none archived, and no run of ask")
        )

    delete = command("delete", tr("remove conversations and their attachments for good"))
    delete.add_argument("ids", metavar="ID", nargs="*")
    delete.add_argument(
        "--drafts", action="store_true", help=tr("remove the drafts that you cleared")
    )
    delete.add_argument("-y", "--yes", action="store_true", help=tr("don't ask first"))

    export = command("export", tr("write a conversation as Markdown, JSON or HTML"))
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
    _chat_options(spending, "_more")

    doctor = command("doctor", tr("show paths, settings, keys and terminal support"))
    doctor.add_argument("--live", action="store_true", help=tr("also send a few tiny requests"))
    _chat_options(doctor, "_more")

    completion = command("completion", tr("print a shell completion script"))
    completion.add_argument("shell", choices=("bash", "zsh", "tcsh"))
    return parser, list(commands.choices)


def _chat_options(parser: argparse.ArgumentParser, ending: str = "") -> None:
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

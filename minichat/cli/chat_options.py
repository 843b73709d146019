"""The options of a chat, grouped by task. Values are checked as the config file's are."""

import argparse
from collections.abc import Callable

from minichat.core.language import tr

# The options that set a parameter of the same name.
PARAMETER_FLAGS = (
    "provider",
    "base_url",
    "endpoint",
    "model",
    "protocol",
    "effort",
    "thinking",
    "system",
    "temperature",
    "top_p",
    "max_tokens",
    "detail",
    "fps",
    "max_side",
    "video",
    "encoding",
    "stream",
    "tools",
    "web",
    "original",
    "speech",
    "with_hidden",
)
# How each shell completes a file name, for shtab.
_FILES = {"bash": "_shtab_compgen_files", "zsh": "_files", "tcsh": "f"}

_Add = Callable[..., argparse.Action]


def add_chat_options(parser: argparse.ArgumentParser, *, in_command: bool = False) -> None:
    def group(title: str) -> _Add:
        # With no defaults here, an option means the same before a command as after it.
        return parser.add_argument_group(title, argument_default=argparse.SUPPRESS).add_argument

    # A command's lists would replace those given before it, so they get names of their own.
    ending = "_more" if in_command else ""
    _conversation(group(tr("conversation")))
    _files(group(tr("files and media")), ending)
    _model(group(tr("model and provider")))
    _answer(group(tr("how it answers")))
    _tools(group(tr("web and tools")), ending)


def completes_files(action: argparse.Action) -> None:
    action.complete = _FILES  # type: ignore[attr-defined]


def _conversation(add: _Add) -> None:
    add(
        "-c",
        "--continue",
        dest="latest",
        action="store_true",
        help=tr("continue the latest conversation"),
    )
    add("--resume", metavar="ID", help=tr("continue a conversation from `minichat list`"))
    add("--project", metavar="NAME", help=tr("start in a project; off starts in none"))
    add("--preset", metavar="NAME", help=tr("use a preset from config.toml"))
    add("--no-save", dest="save", action="store_false", help=tr("write nothing to disk"))


def _files(add: _Add, ending: str) -> None:
    attach = add(
        "-a",
        "--attach",
        dest=f"attach{ending}",
        action="append",
        metavar="PATH",
        help=tr(
            "attach a file, folder, glob or URL, or a range such as a.pdf#2-5, "
            "a.mp4#1:00-2:00 or a.py:10-40; give it again for more"
        ),
    )
    completes_files(attach)
    add(
        "--detail",
        metavar="LEVEL",
        help=tr("how closely images and videos are read: low, default or high"),
    )
    add(
        "--max-side", metavar="PIXELS", help=tr("the longest side of a picture that the model sees")
    )
    add("--fps", metavar="X", help=tr("video frames a second, 0.2 to 5"))
    add(
        "--video",
        metavar="HOW",
        help=tr("send a video as a clip or as stills; auto takes stills for a screen recording"),
    )
    add("--speech", action="store_true", help=tr("transcribe the sound of attached videos"))
    add(
        "--original",
        action="store_true",
        help=tr("send media as it is wherever the server takes it"),
    )
    add("--with-hidden", action="store_true", help=tr("also send what a document's author hid"))
    add(
        "--encoding",
        metavar="NAME",
        help=tr("read attached and piped text as this, such as gbk, in place of the guess"),
    )


def _model(add: _Add) -> None:
    add("-m", "--model", metavar="ID", help=tr("the model to ask, such as MiniMax-M3"))
    add(
        "--provider",
        metavar="NAME",
        help=tr(
            "who serves it: minimax, minimax-cn, cloudsway, modelsite, "
            "openrouter, ollama, custom, demo, or your own"
        ),
    )
    add("--protocol", metavar="API", help=tr("the API to speak: chat, responses or messages"))
    add(
        "--base-url",
        metavar="URL",
        help=tr("the address from a provider's page, or your own server's with its /v1"),
    )
    add("--endpoint", metavar="NAME", help=tr("your Cloudsway endpoint"))


def _answer(add: _Add) -> None:
    add("-s", "--system", metavar="TEXT", help=tr("the system prompt, or @FILE"))
    add(
        "--effort",
        metavar="LEVEL",
        help=tr("how hard M3.1-Flash or M4 thinks: low, medium, high, xhigh or max"),
    )
    add("--thinking", metavar="on|off", help=tr("whether M3 thinks"))
    add("--max-tokens", metavar="N", help=tr("the output cap, which thinking counts toward"))
    add(
        "--temperature",
        metavar="X",
        help=tr("how much answers vary, 0 to 2; on Responses above 0 and up to 1"),
    )
    add(
        "--top-p",
        metavar="X",
        help=tr("draw only from the likeliest tokens, up to this share: 0 to 1"),
    )
    add("--no-stream", dest="stream", action="store_false", help=tr("wait for the whole reply"))


def _tools(add: _Add, ending: str) -> None:
    add("--web", action="store_true", help=tr("let the model search the web"))
    add("--tools", action="store_true", help=tr("let the model read files in this folder"))
    add(
        "--allow-tool",
        dest=f"allow_tool{ending}",
        action="append",
        metavar="NAME",
        help=tr("approve this tool's calls in advance; give it again for more"),
    )

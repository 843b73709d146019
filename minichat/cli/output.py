"""Writing to stdout and stderr outside the chat."""

import errno
import os
import sys
from contextlib import suppress
from typing import TextIO

import msgspec

from minichat.cli.console import is_terminal
from minichat.core.language import in_english, phrase, translated
from minichat.core.text import printable


class OutputError(Exception):
    """A stream takes no more: its reader left, its terminal closed, or its disk is full."""

    @property
    def reader_left(self) -> bool:
        cause = self.__cause__
        # Windows reports a closed pipe as an invalid argument.
        on_windows = os.name == "nt" and isinstance(cause, OSError) and cause.errno == errno.EINVAL
        return on_windows or isinstance(cause, BrokenPipeError)


def write(stream: TextIO, text: str) -> None:
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # This keeps later writes quiet, Python's own last flush included.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        message = phrase(
            "Can't write the output: {cause}. Free some space or send it elsewhere.",
            cause=error.strerror,
        )
        raise OutputError(message) from error


def complain(message: str) -> None:
    with suppress(OutputError):
        write(sys.stderr, f"minichat: {printable(translated(message))}\n")


def write_out(text: str) -> None:
    """A file or a pipe gets the exact text; a terminal gets nothing that it would obey."""
    write(sys.stdout, printable(text) if is_terminal(sys.stdout) else text)


def print_json(value: object) -> None:
    write_out(msgspec.json.encode(value, enc_hook=in_english).decode() + "\n")

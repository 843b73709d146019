"""Writing to stdout and stderr outside the chat."""

import sys

import msgspec

from minichat.core.text import printable


def complain(message: str) -> None:
    print(f"minichat: {printable(message)}", file=sys.stderr, flush=True)


def write_out(text: str) -> None:
    """A file or a pipe gets the exact text; a terminal gets nothing that it would obey."""
    sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
    sys.stdout.flush()


def print_json(value: object) -> None:
    write_out(msgspec.json.encode(value).decode() + "\n")

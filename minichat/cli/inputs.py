"""What a command line brings beside its prompt: piped text, and files."""

import os
import stat
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from minichat.cli.console import is_terminal
from minichat.cli.output import complain
from minichat.core.draft import TEXT_LIMIT
from minichat.core.errors import UsageError
from minichat.core.language import joined, phrase
from minichat.core.text import short_size

if TYPE_CHECKING:
    from minichat.attach.sources.source import Source


def read_stdin(encoding: str, say: Callable[[str], None] = complain) -> str:
    """Piped text, in a guessed encoding if none is given. Guesses and replacements are said."""
    if not sys.stdin or is_terminal(sys.stdin) or stat.S_ISDIR(os.fstat(0).st_mode):
        return ""
    data = sys.stdin.buffer.read(TEXT_LIMIT + 1)
    if len(data) > TEXT_LIMIT:
        limit = short_size(TEXT_LIMIT)
        raise UsageError(
            "stdin is over {limit}, more than any model reads. Send less.", limit=limit
        )
    if not data:
        return ""
    from minichat.attach.documents.encoding import decode

    decoded = decode(data, encoding)
    if decoded.is_binary:
        raise UsageError("stdin is not text. Save it as a file, and attach that with -a.")
    if decoded.changes:
        say(phrase("stdin: {changes}.", changes=joined(", ", decoded.changes)))
    if decoded.note:
        return f"{decoded.text}\n[About this text: {decoded.note}.]"
    return decoded.text


def sources_of(
    attach: Sequence[str], prompt: Sequence[str], cwd: Path, say: Callable[[str], None] = complain
) -> "list[Source]":
    """The files of -a, and those that the prompt's arguments may name with an @."""
    if not (attach or any("@" in word or "＠" in word for word in prompt)):
        return []
    from minichat.attach.sources.paths import resolve
    from minichat.chat.composing.consent import named_in_arguments

    attached = [source for spec in attach for source in resolve(spec, cwd)]
    return attached + named_in_arguments(prompt, cwd, say)

"""`export` and `import`."""

import os
import sys
import time
from argparse import Namespace
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from minichat.cli.console import is_terminal
from minichat.cli.output import OutputError, complain, write, write_out
from minichat.core.errors import UsageError
from minichat.core.language import phrase, tr
from minichat.core.text import one_line, progress_bar
from minichat.store import conversations
from minichat.store.blobs import Blobs
from minichat.store.database import Database

_PARTLY = 3  # the exit status when a backup lacks a chat


class _Progress:
    """On a terminal, one line that is written over. In a log, a line for every thousand chats."""

    def __init__(self) -> None:
        self._on_terminal = is_terminal(sys.stderr)
        self._shown = False
        self._next = time.monotonic() + 0.2

    def show(self, count: int, done: float) -> None:
        line = f"{progress_bar(done, 20)} {done:4.0%}  " + tr(
            "chats so far: {count:,}", count=count
        )
        if not self._on_terminal:
            if count % 1000 == 0:
                complain(line)
        elif time.monotonic() >= self._next:
            self._next = time.monotonic() + 0.1
            self._write(f"\r{line}", shown=True)

    def close(self) -> None:
        """Make way for another line."""
        if self._shown:
            self._next = 0
            self._write("\r\x1b[K", shown=False)

    def _write(self, text: str, *, shown: bool) -> None:
        self._shown = shown
        with suppress(OutputError):
            write(sys.stderr, text)


def export(arguments: Namespace, database: Database, blobs: Blobs) -> int:
    from minichat.transfer.export.files import export_text, export_to, file_name

    if arguments.all == (arguments.id is not None):
        raise UsageError("Give the ID of a conversation, as `minichat list` shows it, or --all.")
    if arguments.all:
        return _export_all(arguments, database, blobs)
    conversation = conversations.read(database, arguments.id)
    format, reasoning = arguments.format, arguments.reasoning
    if arguments.output in (None, "-"):
        for text in export_text(conversation, blobs, format or "md", reasoning=reasoning):
            write_out(text)
        return 0
    path = Path(os.path.expanduser(arguments.output))
    into_folder = os.path.isdir(path) or arguments.output.endswith(("/", os.sep))
    if into_folder:
        path /= file_name(conversation, f".{format or 'md'}")
    export_to(conversation, blobs, path, format, force=arguments.force, reasoning=reasoning)
    if into_folder:
        write_out(f"{path}\n")
    return 0


def _export_all(arguments: Namespace, database: Database, blobs: Blobs) -> int:
    from minichat.transfer.export.backup import export_all

    if arguments.output in (None, "", "-"):
        raise UsageError("--all writes one file for each chat. Name their folder: -o FOLDER")
    backup = export_all(
        database,
        blobs,
        Path(arguments.output),
        arguments.format or "json",
        force=arguments.force,
        reasoning=arguments.reasoning,
    )
    count = failed = 0
    with closing(_Progress()) as progress:
        for written in backup:
            count += 1
            if written.fault:
                failed += 1
                progress.close()
                title = one_line(written.entry.title)
                complain(
                    phrase(
                        "Skipped “{title}” ({id}). {fault}",
                        title=title,
                        id=written.entry.id,
                        fault=written.fault,
                    )
                )
            progress.show(count, written.done)
    exported = count - failed
    complain(
        phrase(
            "Chats exported to {output}: {exported:,} of {count:,}.",
            output=arguments.output,
            exported=exported,
            count=count,
        )
    )
    return _PARTLY if failed else 0


def import_(arguments: Namespace, database: Database, blobs: Blobs) -> int:
    from minichat.transfer.importing.importer import import_all

    states: Counter[str] = Counter()
    lacking = 0
    with closing(_Progress()) as progress:
        for outcome in import_all(database, blobs, Path(arguments.file)):
            states[outcome.state] += 1
            lacking += outcome.files_lacking
            if outcome.state == "skipped":
                progress.close()
                complain(
                    phrase("Skipped “{name}”. {reason}", name=outcome.name, reason=outcome.reason)
                )
            elif outcome.state != "known":
                if is_terminal(sys.stdout):
                    progress.close()
                write_out(f"{outcome.id}\n")
            progress.show(states.total(), outcome.done)
    if states != {"added": 1}:
        complain(
            phrase(
                "Chats added: {added:,}. With new messages: {extended:,}. "
                "Already there: {known:,}. Skipped: {skipped:,}.",
                added=states["added"],
                extended=states["extended"],
                known=states["known"],
                skipped=states["skipped"],
            )
        )
    if lacking:
        complain(
            phrase(
                "Files that the export lacks or that can't be attached: {lacking:,}. "
                "Each is named in its message.",
                lacking=lacking,
            )
        )
    if states["skipped"] == states.total():
        return 2
    return 0

"""`list`, `search`, `delete`, `export` and `import`."""

import sys
from argparse import Namespace
from datetime import datetime
from pathlib import Path

from minichat.chat.excerpts import excerpt
from minichat.cli.output import complain, print_json, write_out
from minichat.cli.start import resume_collection
from minichat.config.home import find_home
from minichat.core.errors import UsageError
from minichat.core.text import one_line
from minichat.store import conversations, erasing, history
from minichat.store.blobs import Blobs
from minichat.store.database import Database


def run(arguments: Namespace) -> int:
    resume_collection()
    home = find_home()
    # Looking at an empty history shouldn't create one.
    save = arguments.command == "import" or home.database.exists()
    database = Database(home.database, save)
    blobs = Blobs(home.attachments, database=database)
    try:
        _COMMANDS[arguments.command](arguments, database, blobs)
    finally:
        erasing.close(database, blobs)
    return 0


def _list(arguments: Namespace, database: Database, blobs: Blobs) -> None:
    _print(
        [(entry, "") for entry in history.newest(database)], arguments.json, "No conversations yet."
    )


def _search(arguments: Namespace, database: Database, blobs: Blobs) -> None:
    typed = " ".join(arguments.words)
    entries = history.search(database, typed, SEARCH_LIMIT + 1)
    rows = [(e, excerpt(history.glimpse(database, e), typed)) for e in entries[:SEARCH_LIMIT]]
    _print(rows, arguments.json, "Nothing matches.")
    if len(entries) > SEARCH_LIMIT:
        complain(f"These are the first {SEARCH_LIMIT} matches. Add a word to narrow the search.")


def _print(rows: list[tuple[history.Entry, str]], as_json: bool, if_none: str) -> None:
    found = [(e, datetime.fromtimestamp(e.updated).astimezone(), match) for e, match in rows]
    if as_json:
        print_json(
            [
                {"id": e.id, "title": e.title, "updated": when}
                | ({"match": match} if match else {})
                for e, when, match in found
            ]
        )
    elif found:
        lines = (
            f"{e.id}  {when:%Y-%m-%d %H:%M}  {one_line(e.title)}\n"
            + (f"    {match}\n" if match else "")
            for e, when, match in found
        )
        write_out("".join(lines))
    else:
        complain(if_none)


def _delete(arguments: Namespace, database: Database, blobs: Blobs) -> None:
    if arguments.id is None and not arguments.drafts:
        raise UsageError("Give the ID of a conversation, as `minichat list` shows it, or --drafts.")
    if arguments.id is not None:
        entry = history.entry(database, arguments.id)
        if arguments.yes or _confirmed(f"Delete “{one_line(entry.title)}” for good?"):
            erasing.delete(database, blobs, entry.id)
    if arguments.drafts and (arguments.yes or _confirmed("Delete all cleared drafts for good?")):
        count = erasing.forget_cleared(database, blobs) if database.save else 0
        complain(f"Cleared drafts removed: {count:,}.")


def _confirmed(question: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        raise UsageError("Deleting can't be undone, so a script must add --yes.")
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _export(arguments: Namespace, database: Database, blobs: Blobs) -> None:
    from minichat.chat.transfer.files import export_text, export_to

    conversation = conversations.load(database, arguments.id)
    if arguments.output in (None, "-"):
        for text in export_text(conversation, blobs, arguments.format or "md"):
            write_out(text)
    else:
        export_to(conversation, blobs, Path(arguments.output), arguments.format, arguments.force)


def _import(arguments: Namespace, database: Database, blobs: Blobs) -> None:
    from minichat.chat.transfer.files import import_file

    write_out(f"{import_file(database, blobs, Path(arguments.file))}\n")


SEARCH_LIMIT = 200
_COMMANDS = {
    "list": _list,
    "search": _search,
    "delete": _delete,
    "export": _export,
    "import": _import,
}

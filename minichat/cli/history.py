"""`list`, `search`, `delete`, `export` and `import`."""

import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Callable
from datetime import UTC, datetime

from msgspec.structs import replace

from minichat.chat.history.excerpts import excerpt
from minichat.cli import transfer
from minichat.cli.console import is_terminal
from minichat.cli.output import complain, print_json, write, write_out
from minichat.cli.start import resume_collection
from minichat.config.home import find_home
from minichat.config.projects import tidy_project_name
from minichat.core.errors import UsageError
from minichat.core.language import phrase, translated
from minichat.core.text import one_line, well_formed
from minichat.store import erasing, history
from minichat.store.blobs import Blobs
from minichat.store.database import Database

SEARCH_LIMIT = 200
_Row = tuple[history.Entry, str]  # with the words around a match


def run(arguments: Namespace) -> int:
    resume_collection()
    home = find_home()
    # Looking at an empty history shouldn't create one.
    save = arguments.command == "import" or home.database.exists()
    database = Database(home.database, save=save)
    blobs = Blobs(home.attachments, database=database)
    try:
        return _COMMANDS[arguments.command](arguments, database, blobs) or 0
    finally:
        erasing.close(database, blobs)


def _only(arguments: Namespace) -> history.Only:
    """The filter that the options ask for. A field that stays None lets every chat through."""
    only = history.Only()
    if arguments.folder is not None:
        folder = os.path.realpath(os.path.expanduser(arguments.folder))
        only = replace(only, folder=well_formed(folder))
    if arguments.project is not None:
        only = replace(only, project=tidy_project_name(arguments.project))
    if arguments.pinned:
        only = replace(only, pinned=True)
    if arguments.archived:
        only = replace(only, archived=True)
    if arguments.chats:
        only = replace(only, archived=False, by_ask=False)
    return only


def _list(arguments: Namespace, database: Database, blobs: Blobs) -> None:
    only = _only(arguments)
    rows = [(entry, "") for entry in history.newest(database, only=only)]
    if arguments.json:
        _print_json(rows)
    elif not rows and only == history.EVERY:
        complain(phrase("No conversations yet."))
    else:
        _print_lines(rows)


def _search(arguments: Namespace, database: Database, blobs: Blobs) -> None:
    typed = " ".join(arguments.words)
    entries = history.search(database, typed, SEARCH_LIMIT + 1, _only(arguments))
    find: Callable[..., str] = excerpt
    if is_terminal(sys.stdout) and not arguments.json:
        from minichat.cli.previews import plain_excerpt

        find = plain_excerpt
    rows = [
        (entry, find(history.glimpse(database, entry), typed)) for entry in entries[:SEARCH_LIMIT]
    ]
    if arguments.json:
        _print_json(rows)
    else:
        _print_lines(rows, typed)
    if len(entries) > SEARCH_LIMIT:
        complain(
            phrase(
                "These are the first {limit} matches. Add a word to narrow the search.",
                limit=SEARCH_LIMIT,
            )
        )


def _print_json(rows: list[_Row]) -> None:
    objects = []
    for entry, match in rows:
        fields = {
            "id": entry.id,
            "title": entry.title,
            "updated": _local_time(entry.updated),
            "folder": entry.folder or None,
            "pinned": entry.pinned,
            "archived": entry.archived,
            "ask": entry.by_ask,
        }
        if match:
            fields["match"] = match
        objects.append(fields)
    print_json(objects)


def _print_lines(rows: list[_Row], typed: str = "") -> None:
    if not rows:
        complain(phrase("Nothing matches."))
    if is_terminal(sys.stdout):
        from minichat.cli.listing import terminal_rows

        write(sys.stdout, "".join(terminal_rows(rows, typed, shutil.get_terminal_size().columns)))
        return
    lines = []
    for entry, match in rows:
        updated = _local_time(entry.updated)
        lines.append(f"{entry.id}  {updated:%Y-%m-%d %H:%M}  {one_line(entry.title)}\n")
        if match:
            lines.append(f"    {match}\n")
    write_out("".join(lines))


def _local_time(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC).astimezone()


def _delete(arguments: Namespace, database: Database, blobs: Blobs) -> None:
    if not (arguments.ids or arguments.drafts):
        raise UsageError("Give the ID of a conversation, as `minichat list` shows it, or --drafts.")
    entries = list({history.entry(database, wanted) for wanted in arguments.ids})
    if len(entries) == 1:
        question = phrase("Delete “{title}” for good?", title=one_line(entries[0].title))
    else:
        question = phrase("Delete these {count:,} conversations for good?", count=len(entries))
    if entries and (arguments.yes or _confirmed(question)):
        erased = erasing.delete(database, blobs, *(entry.id for entry in entries))
        if erased.in_log:
            complain(erasing.STILL_IN_LOG)
        if erased.uploads:
            _delete_uploads(erased)
    if arguments.drafts and (
        arguments.yes or _confirmed(phrase("Delete all cleared drafts for good?"))
    ):
        count = erasing.forget_cleared(database, blobs) if database.save else 0
        complain(phrase("Cleared drafts removed: {count:,}.", count=count))


def _delete_uploads(erased: erasing.Erased) -> None:
    import asyncio

    from minichat.chat.history.uploads import delete_uploads, left_behind
    from minichat.config.settings import Settings
    from minichat.wire.client import Client

    async def at_providers(settings: Settings) -> int:
        client = Client(settings.preferences)
        try:
            return await delete_uploads(settings, client, erased)
        finally:
            await client.close()

    try:
        left = asyncio.run(at_providers(Settings(find_home())))
    except UsageError:  # a file of settings is broken
        left = len(erased.uploads)
    if left:
        complain(left_behind(left))


def _confirmed(question: str) -> bool:
    if not is_terminal(sys.stdin):
        raise UsageError("Deleting can't be undone, so a script must add --yes.")
    print(f"{translated(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


_COMMANDS: dict[str, Callable[[Namespace, Database, Blobs], int | None]] = {
    "list": _list,
    "search": _search,
    "delete": _delete,
    "export": transfer.export,
    "import": transfer.import_,
}

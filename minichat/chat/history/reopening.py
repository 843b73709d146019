"""Which unfinished chats `minichat -c` brings back, and naming those that it leaves."""

from minichat.core.draft import Draft
from minichat.core.language import joined, phrase, plural
from minichat.core.text import one_line
from minichat.store import drafts, history
from minichat.store.database import Database
from minichat.store.drafts import LeftOpen

_MOST_REOPENED = 8
_MOST_NAMED = 10
_NAME_LENGTH = 30


def to_reopen(database: Database) -> tuple[list[LeftOpen], str]:
    """The newest of them, oldest first, and a notice about the rest, if there are any."""
    left_open = drafts.left_open(database)
    rest = left_open[:-_MOST_REOPENED]
    if not rest:
        return left_open, ""
    names = [_name(database, chat) for chat in reversed(rest[-_MOST_NAMED:])]
    if len(rest) > _MOST_NAMED:
        names.append("…")
    notice = plural(
        "One more unfinished chat is kept, but was not opened: {names}. "
        "Close a chat, and the next `minichat -c` opens it.",
        "{count} more unfinished chats are kept, but were not opened: {names}. "
        "Close some chats, and the next `minichat -c` opens these.",
        len(rest),
        names=joined(", ", names),
    )
    return left_open[-_MOST_REOPENED:], notice


def _name(database: Database, chat: LeftOpen) -> str:
    if chat.stored:
        name = history.entry(database, chat.id).title
    else:
        with database.reading() as db:
            kept = drafts.read(db, "conversation = ? AND owner IS NOT NULL", chat.id)
        draft = sum((each.draft for each in kept), Draft())
        files = [file.name for file in draft.attachments]
        pasted = [paste.text for paste in draft.pastes]
        name = " ".join([draft.text, *files, *draft.unfinished, *pasted])
    return phrase("“{name}”", name=one_line(name, _NAME_LENGTH))

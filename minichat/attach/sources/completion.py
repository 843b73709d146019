"""Completing a path after an @ or /attach. Both ways read the disk or a long list, so call them
off the event loop."""

import os
import re
from pathlib import Path

from minichat.attach.sources.source import existing, unescaped
from minichat.core.text import printable
from minichat.files.index import FileIndex
from minichat.files.names import as_typed

_LEAVES_THE_TREE = re.compile(r"[~/\\]|\.\.?[/\\]|[A-Za-z]:")


def complete_anywhere(prefix: str, index: FileIndex, limit: int = 50) -> list[str]:
    """What `complete` finds, and then fuzzy matches from the whole tree, as far as it is known."""
    near, typed = complete(prefix, index.folder, limit), _typed(prefix)
    if _LEAVES_THE_TREE.match(typed):
        return near
    index.refresh()
    is_whole = typed.endswith("/") and near  # it lists that folder
    if not typed or is_whole or len(near) == limit:
        return near
    far = [_escaped(path) for path in index.search(typed, limit) if _can_be_typed(path)]
    return list(dict.fromkeys(near + far))[:limit]


def complete(prefix: str, cwd: Path, limit: int = 50) -> list[str]:
    """Whole replacements for the text after an @. Hidden files wait for a typed dot."""
    typed = _typed(prefix)
    if typed == "~" and not os.path.exists(cwd / "~"):
        return ["~/"][:limit]
    head, slash, start = typed.rpartition("/")
    folder = existing(head + slash or ".", cwd)
    if not folder:
        return []
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if _completes(start, entry.name)]
    except OSError:
        return []
    names.sort(key=lambda name: (not name.startswith(start), name.casefold(), name))
    return [
        _escaped(head + slash + name) + ("/" if os.path.isdir(folder / name) else "")
        for name in names[:limit]
    ]


def _completes(start: str, name: str) -> bool:
    return (
        as_typed(name).casefold().startswith(as_typed(start).casefold())
        and (bool(start) or not name.startswith("."))
        and _can_be_typed(name)
    )


def _can_be_typed(path: str) -> bool:
    return printable(path) == path and "\n" not in path


def _typed(prefix: str) -> str:
    typed = prefix[1:] if prefix.startswith(('"', "'")) else unescaped(prefix)
    return typed.replace(os.sep, "/")


def _escaped(path: str) -> str:
    return re.sub(r"""([ \t\\'"`“@＠])""", r"\\\1", path)

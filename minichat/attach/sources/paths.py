"""Paths as people type them and as terminals deliver a dropped file."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from minichat.attach.sources.completion import complete
from minichat.attach.sources.mentions import mentions
from minichat.attach.sources.source import Source, display_name, find, find_glob, named_apart
from minichat.core.errors import AttachmentError

__all__ = ["Source", "complete", "dropped", "mentions", "resolve"]

MAX_DROP_CHARACTERS = 32_000

_BLANKS = " \t\r\n"  # not str.strip's: macOS puts U+202F in names
_ROOT = r"(?:/|~|file:/|[A-Za-z]:[\\/]|\\\\)"
_ROOTED = re.compile(_ROOT, re.IGNORECASE)
_DROP_START = re.compile(rf"[ \t\r\n]*(?:& +)?['\"]?\\?{_ROOT}", re.IGNORECASE)
_BEFORE_ROOT = re.compile(rf"(?<![ \t])[ \t]+(?={_ROOT})", re.IGNORECASE)
# /export and /run are folders on many systems, but someone who types them means a command.
_COMMAND = re.compile(r"/+[\w?-]*|~")
_WINDOWS_WORD = re.compile(r"""(?:& +)?(?:"([^"]*)"|'((?:[^']|'')*)'|([^ \t]+))""")


def resolve(spec: str, cwd: Path) -> list[Source]:
    """Everything that the argument of -a or /attach names."""
    source = find(spec, cwd)
    if source:
        return [source]
    sources = [source for line in _lines(spec) for source in _resolve_line(line, cwd)]
    if not sources:
        raise AttachmentError("There is nothing to attach. Give a path or a URL.")
    return named_apart(list(dict.fromkeys(sources)))


def dropped(text: str, cwd: Path) -> list[Source]:
    """The files that a paste stands for, or nothing when any of it is ordinary text."""
    if len(text) > MAX_DROP_CHARACTERS or not _DROP_START.match(text):
        return []
    sources = _dropped_line(text, cwd)
    if sources:
        return named_apart(sources)
    for line in _lines(text):
        found = _dropped_line(line, cwd)
        if not found:
            return []
        sources += found
    return named_apart(list(dict.fromkeys(sources)))


def _resolve_line(line: str, cwd: Path) -> list[Source]:
    missing, most_found = line.strip(_BLANKS), 0
    readings = list(_readings(line))
    # "**/*.py **/*.md" is two globs, so one with a blank in it is the last thing to try.
    for blanks in (False, True):
        for words in readings:
            found = [find(word, cwd) or _glob(word, cwd, blanks) for word in words]
            if found and all(found):
                return list(filter(None, found))
            # The reading that finds the most files knows best which one is missing.
            if (count := sum(map(bool, found))) > most_found:
                missing, most_found = words[found.index(None)], count
    if re.search(r"[*?]", missing):
        raise AttachmentError(
            "No file matches {name}. Check the pattern.", name=display_name(missing)
        )
    name, folder = display_name(missing), display_name(str(cwd))
    if _DROP_START.match(missing):
        raise AttachmentError("Can't find {name}. Check the path.", name=name)
    raise AttachmentError(
        "Can't find {name} in {folder}. Check the path.", name=name, folder=folder
    )


def _glob(word: str, cwd: Path, blanks: bool) -> Source | None:
    source = find_glob(word, cwd)
    return source if source and (blanks or not re.search(r"""[ \t'"]""", source.pattern)) else None


def _dropped_line(line: str, cwd: Path) -> list[Source]:
    for words in _readings(line):
        if all(_ROOTED.match(word) and not _COMMAND.fullmatch(word) for word in words):
            found = (find(word, cwd) for word in words)
            sources = [source for source in found if source and not _is_one_line(source)]
            if sources and len(sources) == len(words):
                return list(dict.fromkeys(sources))
    return []


def _is_one_line(source: Source) -> bool:
    """A pasted /src/net.py:10 is a piece of an error message, and no request for that line."""
    return source.lines is not None and source.lines[0] == source.lines[1]


def _lines(text: str) -> list[str]:
    return [line for line in re.split(r"[\r\n]+", text) if line.strip(_BLANKS)]


def _readings(line: str) -> Iterator[list[str]]:
    """Each way to split a line into paths, the most literal first."""
    bare = line.strip(_BLANKS)
    yield [line]
    yield [bare]
    with suppress(ValueError):  # an apostrophe in a name that isn't quoted
        yield shlex.split(line)
    # Windows keeps its backslashes, and PowerShell doubles an apostrophe.
    yield [
        double or single.replace("''", "'") or plain
        for double, single, plain in _WINDOWS_WORD.findall(bare)
    ]
    # Alacritty sends several paths with nothing quoted.
    yield _BEFORE_ROOT.split(bare)

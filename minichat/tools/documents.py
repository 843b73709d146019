"""The text of a file as the tools see it. Documents go through the readers of `attach`.

Those are slow to load, so a search that finds every text in the cache imports none of them.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct

import minichat
from minichat.attach.kinds import UTF16_BOMS, format_of
from minichat.attach.speech.gps_lines import is_in_subtitles
from minichat.core.language import phrase
from minichat.core.parts import DiskFile
from minichat.core.work import Work
from minichat.files.key_material import is_key_material
from minichat.files.private import is_project_top
from minichat.files.regular import is_binary, open_regular
from minichat.store.extracts import Extracts
from minichat.tools.outcome import ToolError

FILE_LIMIT = 10_000_000  # bytes in a text file that is searched
READING_LIMIT = 120.0  # seconds for one document, and after which a search begins no other
NO_TIME = "for lack of time, so search again or narrow the path"
_SUBTITLES_HEAD = 100_000
_SLIDE = re.compile(r"## Slide ([0-9]{1,6})(?: \(hidden\))?$", re.MULTILINE)
_DOCUMENTS = {"pdf", "office", "notebook", "mail", "page"}


class ReadOptions(Struct, frozen=True):
    with_hidden: bool = False
    encoding: str = ""
    cache: Extracts | None = None


class Extract(Struct, frozen=True):
    pages: dict[int, str] = {}  # all but a PDF have only the number 0
    left_out: str = ""
    error: str = ""  # why there is no text

    def lines(self) -> Iterator[tuple[int, int, str]]:
        """Each after its page or slide, and its number in its text."""
        for page, text in self.pages.items():
            has_slides = not page and _SLIDE.match(text)
            for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
                if has_slides and (heading := _SLIDE.match(line)):
                    page = int(heading[1])
                yield page, number, line


def time_allowed(label: str, seconds: float) -> float:
    """After an `Extractor`'s report. It has a label while a document is being read."""
    return READING_LIMIT if label else seconds


def is_project(root: Path) -> bool:
    """There, HTML is source code, as it is when a folder is attached."""
    return any(map(is_project_top, (root, *root.parents)))


def open_file(file: DiskFile) -> BinaryIO:
    """An attached file must still be what was attached. Raises ToolError and OSError."""
    path = Path(file.path)
    if not file.stamp:
        return open_regular(path)
    changed = ToolError(f"{file.name} has changed since it was attached. Ask the user for it.")
    if os.path.realpath(path) != file.path:
        raise changed
    if _is_private(path):
        raise ToolError(f"{file.name} is private. Go on without it.")
    opened = open_regular(path)
    if _stamp(opened) != file.stamp:
        opened.close()
        raise changed
    return opened


def reader_kind(file: DiskFile, content: BinaryIO) -> str:
    """The kind of `attach` that reads it. Empty for plain UTF-8, and for what has no text."""
    found = format_of(content)
    is_code = file.is_source and found.kind == "page" and not found.container
    if found.kind in _DOCUMENTS and not (is_code or file.lines):
        return found.kind
    is_utf16 = content.read(2).startswith(UTF16_BOMS)
    content.seek(0)
    if _stamp(content)[0] > FILE_LIMIT or (is_binary(content) and not is_utf16):
        return ""
    try:
        content.read().decode()
    except UnicodeDecodeError:
        return "text"
    finally:
        content.seek(0)
    return ""


class Extractor:
    """Reads the documents of one call, and owns the time that is left for that."""

    def __init__(self, options: ReadOptions, work: Work) -> None:
        self.options = options
        self.work = work
        self._deadline = time.monotonic() + READING_LIMIT

    def extract(self, file: DiskFile, content: BinaryIO, kind: str) -> Extract:
        options, cache = self.options, self.options.cache
        how = (kind, file.clip, options.with_hidden, options.encoding)
        key = (minichat.__version__, file.path, file.name, _stamp(content), how)
        if cache and (kept := cache.get(key)):
            with suppress(msgspec.DecodeError):
                return msgspec.msgpack.decode(kept, type=Extract)
        if time.monotonic() > self._deadline:
            return Extract(error=NO_TIME)
        self.work.require_worker()
        from minichat.tools.readers import whole_text

        self.work.report(phrase("Reading {name}", name=file.name))
        extract = Extract(*whole_text(file, content, kind, options.with_hidden, options.encoding))
        self.work.report("")
        if cache:
            cache.put(key, msgspec.msgpack.encode(extract))
        return extract


def _stamp(content: BinaryIO) -> tuple[int, int]:
    facts = os.fstat(content.fileno())
    return facts.st_size, facts.st_mtime_ns


def _is_private(path: Path) -> bool:
    """What a folder finds out only about the files that it has room for."""
    if is_key_material(path):
        return True
    with open_regular(path) as file:
        return is_in_subtitles(path.name, file.read(_SUBTITLES_HEAD))

"""`read_file`. It begins in a thread, and a document moves it to a worker process."""

import io
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, TextIO

from msgspec.structs import replace

from minichat.core.language import phrase
from minichat.core.parts import DiskFile
from minichat.core.text import short_size
from minichat.core.work import Work
from minichat.files.regular import is_binary
from minichat.tools.arguments import ReadArguments
from minichat.tools.attached import Place, files_at, ranges_of, some_of
from minichat.tools.documents import (
    Extract,
    Extractor,
    ReadOptions,
    is_project,
    open_file,
    reader_kind,
)
from minichat.tools.outcome import IMAGE_LIMIT, TEXT_LIMIT, Outcome, ToolError
from minichat.tools.paths import confine

_IMAGES = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif"}
_ROOM = TEXT_LIMIT - 200  # leaves space for the note on where to read on
_PAGES = re.compile(r"(?P<first>[1-9][0-9]{0,8})(?:(?P<dash>[-–])(?P<last>[1-9][0-9]{0,8})?)?")

Range = tuple[int, int | None]


def read_file(
    root: Place,
    request: ReadArguments,
    seconds: float,
    options: ReadOptions = ReadOptions(),  # noqa: B008
    work: Work | None = None,
) -> Outcome:
    if request.end_line is not None and request.end_line < request.start_line:
        raise ToolError("end_line is before start_line. Give the range in ascending order.")
    try:
        file = _in_folder(root, request) if isinstance(root, Path) else _attached(root, request)
        with open_file(file) as content:
            if Path(file.path).suffix.lower() in _IMAGES and not file.lines:
                return _image(request.path, content.read(IMAGE_LIMIT + 1))
            return _read(file, content, request, seconds, Extractor(options, work or Work()))
    except OSError as error:
        raise ToolError(
            f"{request.path} cannot be read: {error.strerror}. Choose another file."
        ) from error


def _in_folder(root: Path, request: ReadArguments) -> DiskFile:
    path = confine(root, request.path)
    if path.is_dir():
        raise ToolError(f"{request.path} is a folder. Use list_files to see what it holds.")
    return DiskFile(path.relative_to(root).as_posix(), str(path), is_source=is_project(root))


def _attached(files: Sequence[DiskFile], request: ReadArguments) -> DiskFile:
    """Of a file's ranges, the latest that holds the start of what is wanted."""
    ranges = ranges_of(files, request.path)
    if not ranges:
        names = some_of([file.name for file in files_at(files, request.path)])
        raise ToolError(f"{request.path} is not one file. Use one of: {names}.")
    start = _pages(request)[0] if request.pages else request.start_line
    for file in reversed(ranges):
        first, last = file.clip or file.lines or (1, None)
        if first <= start <= (last or start):
            return file
    return ranges[-1]


def _read(
    file: DiskFile, content: BinaryIO, request: ReadArguments, seconds: float, extractor: Extractor
) -> Outcome:
    kind = reader_kind(file, content)
    if kind == "pdf":
        extractor.work.require_worker()
        from minichat.tools.readers import pdf_pages

        extractor.work.report(phrase("Reading {name}", name=file.name))
        if request.start_line > 1 and not request.pages:
            raise ToolError(f"{file.name} is read by page. Give pages, such as 3-5.")
        pages = _within(file.name, "pages", _pages(request), file.clip)
        return pdf_pages(file, content, pages, with_hidden=extractor.options.with_hidden)
    if file.lines:
        first, last = _within(
            file.name, "lines", (request.start_line, request.end_line), file.lines
        )
        request = replace(request, start_line=first, end_line=last)
    if kind:
        extract = extractor.extract(file, content, kind)
        if extract.error:
            raise ToolError(extract.error)
        if request.pages:
            request = _lines_of_slides(extract, request)
        return Outcome(_excerpt((f"{line}\n" for _, _, line in extract.lines()), request))
    if is_binary(content):
        raise ToolError(f"{request.path} is binary. Only text, documents and images are read.")
    if request.pages:
        raise ToolError(f"{request.path} has no pages. Give start_line and end_line.")
    with io.TextIOWrapper(content, "utf-8-sig", "replace", newline="\n") as text:
        return Outcome(_excerpt(_lines(text, seconds), request))


def _pages(request: ReadArguments) -> Range:
    found = _PAGES.fullmatch(str(request.pages or "1-").replace(" ", ""))
    if not found:
        raise ToolError("Give pages as one number or one range, such as 138 or 3-5.")
    first = int(found["first"])
    if not found["dash"]:
        return first, first
    return first, int(found["last"]) if found["last"] else None


def _within(name: str, unit: str, wanted: Range, given: tuple[float, float | None] | None) -> Range:
    """What is wanted of the range that the user gave."""
    if not given:
        return wanted
    first = max(wanted[0], int(given[0]))
    last = min((int(end) for end in (wanted[1], given[1]) if end is not None), default=None)
    if last is not None and last < first:
        end = "the end" if given[1] is None else int(given[1])
        raise ToolError(
            f"The user attached only {unit} {max(int(given[0]), 1)} to {end} of {name}."
        )
    return first, last


def _lines_of_slides(extract: Extract, request: ReadArguments) -> ReadArguments:
    first, last = _pages(request)
    numbers = [n for page, n, _ in extract.lines() if page and first <= page <= (last or page)]
    if not numbers:
        raise ToolError(f"{request.path} has no such pages. Read it by start_line and end_line.")
    return replace(request, start_line=numbers[0], end_line=numbers[-1], pages="")


def _image(name: str, data: bytes) -> Outcome:
    if len(data) > IMAGE_LIMIT:
        raise ToolError(f"{name} is over {short_size(IMAGE_LIMIT)}. Ask for a smaller copy.")
    return Outcome(f"The image {name} ({short_size(len(data))}).", images=(data,))


def _lines(file: TextIO, seconds: float) -> Iterator[str]:
    """Each line, but of an overlong one only the start, so that memory use is bounded."""
    deadline = time.monotonic() + seconds
    at_start = True
    while piece := file.readline(_ROOM + 1):
        if time.monotonic() > deadline:
            raise ToolError(f"That line was not reached in {seconds:g} s. Read an earlier one.")
        if at_start:
            yield piece
        at_start = piece.endswith("\n")


def _excerpt(lines: Iterator[str], request: ReadArguments) -> str:
    kept: list[str] = []
    size = number = 0
    for number, line in enumerate(lines, 1):
        if number < request.start_line:
            continue
        size += len(line)
        if size > _ROOM and kept:
            note = f"[The result was cut after line {number - 1}. Read on at start_line={number}.]"
            return "".join(kept) + note
        if size > _ROOM:
            return (
                f"{line[:_ROOM]}\n[Line {number} was cut at {_ROOM:,} characters. "
                f"Read on at start_line={number + 1}.]"
            )
        kept.append(line)
        if number == request.end_line:
            break
    if number and not kept:
        raise ToolError(f"{request.path} ends at line {number}. Give a lower start_line.")
    return "".join(kept) or f"{request.path} is empty."

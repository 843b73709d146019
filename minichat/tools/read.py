"""`read_file`. It blocks, so it runs in a thread."""

import io
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from minichat.core.text import short_size
from minichat.files.regular import is_binary, open_regular
from minichat.tools.arguments import ReadArguments
from minichat.tools.outcome import IMAGE_LIMIT, TEXT_LIMIT, Outcome, ToolError
from minichat.tools.paths import confine

_IMAGES = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif"}
_ROOM = TEXT_LIMIT - 200  # leaves space for the note on where to read on


def read_file(root: Path, request: ReadArguments, seconds: float) -> Outcome:
    if request.end_line is not None and request.end_line < request.start_line:
        raise ToolError("end_line is before start_line. Give the range in ascending order.")
    try:
        path = confine(root, request.path)
        if path.is_dir():
            raise ToolError(f"{request.path} is a folder. Use list_files to see what it holds.")
        with open_regular(path) as file:
            if path.suffix.lower() in _IMAGES:
                return _image(request.path, file.read(IMAGE_LIMIT + 1))
            if is_binary(file):
                raise ToolError(f"{request.path} is binary. Only UTF-8 text and images are read.")
            with io.TextIOWrapper(file, "utf-8-sig", "replace", newline="\n") as text:
                return Outcome(_excerpt(_lines(text, seconds), request))
    except OSError as error:
        raise ToolError(
            f"{request.path} cannot be read: {error.strerror}. Choose another file."
        ) from error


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

"""What one word names: a file, a range of one, a URL, or the files that match a glob."""

import glob
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from minichat.core.errors import AttachmentError
from minichat.core.text import one_line, well_formed

MAX_GLOB_FILES = 50
GLOB_SECONDS = 2.0
_MAX_PATTERN = 512  # compiling a glob is quadratic, and matching it recurses for each folder
_PAGED = {".pdf", ".tif", ".tiff"}  # where #3 is that page alone, while a video plays on from it

Clip = tuple[float, float | None]
Lines = tuple[int, int | None]  # the first and the last, counted from 1; None is the end

_TIME = r"[0-9]{1,6}(?::[0-9]{1,2}){0,2}(?:\.[0-9]{1,6})?"
CLIP = re.compile(rf"#(?=-?[0-9])({_TIME})?(?:[-–]({_TIME})?)?")
WEB_URL = re.compile(r"https?://(?P<host>[^\s/?#]++)(?P<path>[^\s?#]*+)\S*+", re.IGNORECASE)
_FILE_URL = re.compile(r"file:(?://(?P<host>[^/]*))?(?P<path>/.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Source:
    location: Path | str  # a str is an http(s) URL
    clip: Clip | None = None  # start and end, in seconds or in pages
    lines: Lines | None = None

    @property
    def name(self) -> str:
        if isinstance(self.location, Path):
            return display_name(self.location.name or str(self.location))
        url = WEB_URL.match(self.location)
        if not url:
            return display_name(self.location)
        last = unquote(url["path"].rstrip("/").rpartition("/")[2])
        return display_name(last or url["host"].rpartition("@")[2])


def display_name(name: str) -> str:
    return one_line(well_formed(name), 255) or "unnamed"


def find(word: str, cwd: Path) -> Source | None:
    """The URL or existing path that a word spells. A name that holds a # beats a range."""
    stem, mark, fragment = word.rpartition("#")
    clip = _clip(mark + fragment)
    if WEB_URL.fullmatch(word):
        return Source(stem if clip else word, clip)
    if path := existing(word, cwd):
        return Source(path)
    if clip and (path := existing(stem, cwd)):
        is_one_page = path.suffix.lower() in _PAGED and fragment.isdigit()
        return Source(path, (clip[0], clip[0]) if is_one_page else clip)
    return None


def existing(word: str, cwd: Path) -> Path | None:
    if not word or "\0" in word:
        return None
    for spelling in dict.fromkeys((word, _expanded(word))):
        if os.path.exists(os.path.join(cwd, spelling)):
            return cwd / spelling
    return None


def matches(pattern: str, cwd: Path) -> list[Source]:
    """The files that a glob matches, in order. As in a shell, * passes over hidden files."""
    if len(pattern) > _MAX_PATTERN or pattern.endswith("/") or not re.search(r"[*?[]", pattern):
        return []
    try:
        files = _glob(cwd, Path(_expanded(pattern)).parts, time.monotonic() + GLOB_SECONDS)
        paths = list(islice(files, MAX_GLOB_FILES + 1))
    except ValueError:  # no path is spelled like this
        return []
    except TimeoutError:
        raise AttachmentError(
            f"{display_name(pattern)} has too many folders to search in {GLOB_SECONDS:g} s. "
            "Start the pattern with a folder, such as src/."
        ) from None
    if len(paths) > MAX_GLOB_FILES:
        raise AttachmentError(
            f"{display_name(pattern)} matches more than {MAX_GLOB_FILES} files. "
            "Use a narrower pattern."
        )
    return [Source(path) for path in sorted(set(paths))]


def _glob(place: Path, steps: tuple[str, ...], deadline: float) -> Iterator[Path]:
    """A step at a time, since glob itself can't be stopped while it finds nothing."""
    if time.monotonic() > deadline:
        raise TimeoutError
    if not steps:
        if os.path.isfile(place):
            yield place
        return
    step, rest = steps[0], steps[1:]
    if step == "**" and rest:  # it also stands for no folder at all
        yield from _glob(place, rest, deadline)
    only_folders = os.path.join(step, "")
    for name in glob.iglob(only_folders if rest else step, root_dir=place, recursive=True):
        yield from _glob(place / name, rest, deadline)


def _expanded(word: str) -> str:
    if url := _FILE_URL.fullmatch(word):
        path = unquote(url["path"], errors="surrogateescape")
        if os.name != "nt":
            return path
        if url["host"] and url["host"] != "localhost":
            return f"//{url['host']}{path}"
        return re.sub(r"^/(?=[A-Za-z]:)", "", path)
    try:
        return os.path.expanduser(word)
    except ValueError:  # no user is named like this
        return word


def _clip(fragment: str) -> Clip | None:
    if not (match := CLIP.fullmatch(fragment)):
        return None
    return _seconds(match[1] or "0"), _seconds(match[2]) if match[2] else None


def _seconds(clock: str) -> float:
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(clock.split(":"))))

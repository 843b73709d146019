"""What one word names: a file, a range of a video, a URL, or the files that match a glob."""

import glob
import os
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from minichat.core.errors import AttachmentError
from minichat.core.text import one_line, well_formed

MAX_GLOB_FILES = 50
_MAX_PATTERN = 512  # compiling a glob is quadratic, and matching it recurses for each folder

Clip = tuple[float, float | None]

_TIME = r"[0-9]{1,6}(?::[0-9]{1,2}){0,2}(?:\.[0-9]{1,6})?"
CLIP = re.compile(rf"#(?=-?[0-9])({_TIME})?(?:[-–]({_TIME})?)?")
WEB_URL = re.compile(r"https?://(?P<host>[^\s/?#]++)(?P<path>[^\s?#]*+)\S*+", re.IGNORECASE)
_FILE_URL = re.compile(r"file:(?://(?P<host>[^/]*))?(?P<path>/.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Source:
    location: Path | str  # a str is an http(s) URL
    clip: Clip | None = None  # start and end in seconds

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
        return Source(path, clip)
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
    if len(pattern) > _MAX_PATTERN or not re.search(r"[*?[]", pattern):
        return []
    try:
        names = glob.iglob(_expanded(pattern), root_dir=cwd, recursive=True)
        files = (cwd / name for name in names if os.path.isfile(cwd / name))
        paths = list(islice(files, MAX_GLOB_FILES + 1))
    except ValueError:  # no path is spelled like this
        return []
    if len(paths) > MAX_GLOB_FILES:
        raise AttachmentError(
            f"{display_name(pattern)} matches more than {MAX_GLOB_FILES} files. "
            "Use a narrower pattern."
        )
    return [Source(path) for path in sorted(set(paths))]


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


def _seconds(time: str) -> float:
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(time.split(":"))))

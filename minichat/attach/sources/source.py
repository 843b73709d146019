"""What one word names: a file, a range of one, a folder, a glob or a URL. Nothing is walked."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from urllib.parse import unquote

from minichat.core.text import one_line, well_formed
from minichat.files.names import as_stored, as_typed
from minichat.files.patterns import WILDCARD, Pattern

_MAX_PATTERN = 512  # compiling a glob is quadratic
_PAGED = {".pdf", ".tif", ".tiff"}  # where #3 is that page alone, while a video plays on from it

Clip = tuple[float, float | None]
Lines = tuple[int, int | None]  # the first and the last, counted from 1; None is the end

_TIME = r"[0-9]{1,6}(?::[0-9]{1,2}){0,2}(?:\.[0-9]{1,6})?"
CLIP = re.compile(rf"#(?=-?[0-9])({_TIME})?(?:[-–]({_TIME})?)?")
# As in :10-20, :10- and :10. A compiler's :10:5 adds a column.
LINES = re.compile(r":(?=-?[0-9])([0-9]{1,9})?(?:([-–])([0-9]{1,9})?|:[0-9]{1,9})?")
_WITH_LINES = re.compile(rf"(?P<stem>.+?)(?P<lines>{LINES.pattern})", re.DOTALL)
# Only after a file's name, since a port and /wiki/John_3:16-18 look the same.
_URL_WITH_LINES = re.compile(r"https?://[^/]+/[^?#]*\.[A-Za-z]\w{0,7}:[0-9]+-[0-9]*")
WEB_URL = re.compile(r"https?://(?P<host>[^\s/?#]++)(?P<path>[^\s?#]*+)\S*+", re.IGNORECASE)
_FILE_URL = re.compile(r"file:(?://(?P<host>[^/]*))?(?P<path>/.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Source:
    location: Path | str  # a str is an http(s) URL
    clip: Clip | None = None  # start and end, in seconds or in pages
    lines: Lines | None = None
    pattern: str = ""  # of a glob, whose location is the folder where its wildcards begin
    # For a URL in text that anyone may have written: it must not lead to a local address.
    public_only: bool = field(default=False, compare=False)
    label: str = field(default="", compare=False)  # the path to show, if not the last name alone

    @property
    def name(self) -> str:
        if self.pattern or self.label.endswith("/"):
            return display_name(self.prefix + self.pattern or "./")
        return display_name(self.label or self.steps[-1])

    @property
    def written(self) -> str:
        """What names it from any folder. Empty for a URL, which may hold a secret."""
        if isinstance(self.location, str):
            return ""
        path = os.path.abspath(self.location)
        if self.pattern:
            path = os.path.join(path, self.pattern)
        if self.clip:
            path += f"#{_range(*self.clip)}"
        if self.lines:
            path += f":{_range(*self.lines)}"
        return path if path == well_formed(path) else ""

    @property
    def prefix(self) -> str:
        """Of a folder or a glob: what comes before the path of each file in it."""
        folder = (self.label or self.steps[-1]).rstrip("/")
        return "" if folder == "." else folder + "/"

    @property
    def steps(self) -> list[str]:
        """The names along its whole path, from the root or the host."""
        if isinstance(self.location, Path):
            return list(Path(os.path.abspath(self.location)).parts)
        url = WEB_URL.match(self.location)
        if not url:
            return [self.location]
        return [url["host"].rpartition("@")[2], *filter(None, unquote(url["path"]).split("/"))]


def _range(start: float, end: float | None) -> str:
    ends = ("" if each is None else f"{each:f}".rstrip("0").rstrip(".") for each in (start, end))
    return "-".join(ends)


def display_name(name: str) -> str:
    return one_line(well_formed(name), 255) or "unnamed"


def named_apart(sources: Sequence[Source], taken: Iterable[str] = ()) -> list[Source]:
    """Where names would clash, with each other or with those taken, add the folders above."""
    named, taken = list(sources), set(taken)
    for depth in range(2, max((len(source.steps) for source in sources), default=0) + 1):
        places = {(source.name, source.location) for source in named}
        counts = Counter([*taken, *(name for name, _ in places)])
        named = [_longer(source, depth) if counts[source.name] > 1 else source for source in named]
    return named


def _longer(source: Source, depth: int) -> Source:
    label = "/".join(step.rstrip("/\\") for step in source.steps[-depth:])
    label += "/" if source.label.endswith("/") else ""
    return replace(source, label=label) if len(label) > len(source.label) else source


def find(word: str, cwd: Path) -> Source | None:
    """The URL or existing path that a word spells. A name that holds a # or a : beats a range."""
    stem, mark, fragment = word.rpartition("#")
    clip, ranged = _clip(mark + fragment), _WITH_LINES.fullmatch(word)
    if WEB_URL.fullmatch(word):
        if ranged and _URL_WITH_LINES.fullmatch(word):
            return Source(ranged["stem"], lines=_lines(ranged["lines"]))
        return _clipped(Source(stem), clip, fragment) if clip else Source(word)
    source = _at(word, cwd)
    if source:
        return source
    if clip and (source := _at(stem, cwd)) and not os.path.isdir(source.location):
        return _clipped(source, clip, fragment)
    if ranged and (source := _at(ranged["stem"], cwd)) and not os.path.isdir(source.location):
        return replace(source, lines=_lines(ranged["lines"]))
    return None


def find_glob(word: str, cwd: Path) -> Source | None:
    """A glob, if it starts in a folder that has something to match its first wildcard."""
    if len(word) > _MAX_PATTERN:
        return None
    steps = word.replace(os.sep, "/").split("/")
    for count in range(len(steps) - 1, -1, -1):  # the longest start, since app/[id]/ may exist
        start, pattern = "".join(f"{step}/" for step in steps[:count]), "/".join(steps[count:])
        if WILDCARD.search(pattern) and (folder := _at(start or ".", cwd)):
            is_glob = Pattern(pattern).could_match_in(Path(folder.location))
            return replace(folder, pattern=pattern) if is_glob else None
    return None


def _at(word: str, cwd: Path) -> Source | None:
    """A relative path is shown as it was written, and any other by its last name alone."""
    path = existing(word, cwd)
    if not path:
        return None
    source, written = Source(path), PurePath(word)
    is_relative = not written.anchor and as_typed(str(cwd / written)) == as_typed(str(path))
    label = written.as_posix() if is_relative else source.steps[-1]
    return replace(source, label=label + "/" if os.path.isdir(path) else label)


def _clipped(source: Source, clip: Clip, fragment: str) -> Source:
    is_one_page = PurePath(source.name).suffix.lower() in _PAGED and fragment.isdigit()
    return replace(source, clip=(clip[0], clip[0]) if is_one_page else clip)


def _lines(written: str) -> Lines:
    match = LINES.fullmatch(written)
    assert match
    first, dash, last = int(match[1] or 1), match[2], match[3]
    return first, (int(last) if last else None) if dash else first


def unescaped(word: str) -> str:
    # A backslash before a letter is a Windows separator.
    return re.sub(r"\\(\W)", r"\1", word)


def existing(word: str, cwd: Path) -> Path | None:
    if not word or "\0" in word:
        return None
    for spelling in dict.fromkeys((word, _expanded(word))):
        path = as_stored(cwd / spelling)
        # A Path drops a closing "/" or "/.", which only a folder may have.
        means_folder = os.path.basename(spelling) in ("", ".")
        exists = os.path.isdir(path) if means_folder else os.path.exists(path)
        if exists and not _has_ignored_ending(spelling):
            return path
    return None


def _has_ignored_ending(path: str) -> bool:
    """Windows opens "a.png." and "a.png " as a.png, though the ending belongs to the prose."""
    name = os.path.basename(path)
    return os.name == "nt" and name.endswith((" ", ".")) and name not in (".", "..")


def _expanded(word: str) -> str:
    url = _FILE_URL.fullmatch(word)
    if url:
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
    match = CLIP.fullmatch(fragment)
    if not match:
        return None
    return _seconds(match[1] or "0"), _seconds(match[2]) if match[2] else None


def _seconds(clock: str) -> float:
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(clock.split(":"))))

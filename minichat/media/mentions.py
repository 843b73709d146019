"""@path in a typed message, and its completion."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from minichat.core.errors import AttachmentError
from minichat.core.text import printable
from minichat.media.formats import ATTACHED_EXTENSIONS, VIDEO_EXTENSIONS
from minichat.media.source import CLIP, Source, display_name, existing, find, matches

_MAX_ENDINGS = 24

_FENCE = (
    r"^[ \t>]*+(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+).*?(?:\n[ \t>]*+(?P=fence)[`~]*[ \t\r]*$|\Z)"
)
_CODE_SPAN = r"(?<![`\\])(?P<ticks>`++)(?:[^`\n]++|\n(?![ \t\r]*\n)|`++)*?(?P=ticks)(?!`)"
# Chinese puts no space before an @, so only what may end an address or a URL rules one out.
_AT = r"(?<![A-Za-z0-9À-ɏ_.+%=/\\@-])(?P<at>@)"
_CODE_OR_AT = re.compile(f"{_FENCE}|{_CODE_SPAN}|{_AT}", re.MULTILINE | re.DOTALL)

_QUOTED = re.compile(
    rf"""(?P<quoted>"[^"\n]{{1,1024}}"|'[^'\n]{{1,1024}}'|“[^”\n]{{1,1024}}”)"""
    rf"(?P<clip>{CLIP.pattern})?"
)
# A path may hold an @ or two. With no bound, each @ in a run of them would look up the whole run.
_STRETCH = r"(?:\\[^\r\n]|[^ \t\r\n@]){,1024}+"
_WORD = re.compile(rf"(?=[^ \t\r\n]){_STRETCH}(?:@{_STRETCH}){{,2}}")
_WIDE_PUNCTUATION = "，。、；：！？（）【】《》「」『』“”‘’…—"
_URL = re.compile(rf"""https?://(?:(?![,;]@)[^\s<>"`{_WIDE_PUNCTUATION}])+""", re.IGNORECASE)
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Where a path may end inside a word: at punctuation, or where CJK prose follows an extension.
_ENDING = re.compile(
    rf"""(?=[\s,;'"`)\]}}>{_WIDE_PUNCTUATION}])"""
    rf"""|(?=[.:!?*_~]+(?:$|[\s,;'")\]}}>{_WIDE_PUNCTUATION}]))"""
    rf"|(?<=[A-Za-z0-9])(?=[.:!?]?[{_CJK}])"
)
_EXTENSION = re.compile(r"[^/\\]\.([A-Za-z0-9]+)(#[^#]*)?$")


@dataclass(frozen=True)
class Mention:
    start: int  # of the @
    end: int
    sources: list[Source]


def mentions(text: str, cwd: Path) -> list[Mention]:
    """The @paths of a message, in order. Pass only what was typed, never what was pasted."""
    found: list[Mention] = []
    position = 0
    while match := _CODE_OR_AT.search(text, position):
        position = match.end()
        if match["at"] and (mention := _mention(text, match.start(), cwd)):
            found.append(mention)
            position = mention.end
    return found


def complete(prefix: str, cwd: Path, limit: int = 50) -> list[str]:
    """Whole replacements for the text after an @. Hidden files wait for a typed dot."""
    typed = prefix[1:] if prefix.startswith(('"', "'")) else _unescaped(prefix)
    if typed == "~" and not os.path.exists(cwd / "~"):
        return ["~/"][:limit]
    head, slash, start = typed.replace(os.sep, "/").rpartition("/")
    if not (folder := existing(head + slash or ".", cwd)):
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
        name.casefold().startswith(start.casefold())
        and (bool(start) or not name.startswith("."))
        and printable(name) == name
        and "\n" not in name
    )


def _escaped(path: str) -> str:
    return re.sub(r"""([ \t\\'"`“@])""", r"\\\1", path)


def _unescaped(word: str) -> str:
    # A backslash before a letter is a Windows separator.
    return re.sub(r"\\(\W)", r"\1", word)


def _mention(text: str, at: int, cwd: Path) -> Mention | None:
    spellings = _spellings(text, at + 1)
    for word, end in spellings:
        if source := find(word, cwd):
            if isinstance(source.location, Path) and os.path.isdir(source.location):
                return None
            return Mention(at, end, [source])
    for word, end in spellings:
        # In "@who?" and "@*" the marks are prose.
        is_pattern = re.search(r"[\w/]", word) and not re.search(r"\?$|\w\*\*$", word)
        if is_pattern and (sources := matches(word, cwd)):
            return Mention(at, end, sources)
    for word, _ in reversed(spellings):
        if _is_meant_as_file(word):
            raise AttachmentError(
                f"Can't find {display_name(word)}. Check the path, "
                "or put it in `backticks` to send it as text."
            )
    return None


def _spellings(text: str, start: int) -> list[tuple[str, int]]:
    """Each path that may begin here with where it ends, the longest first."""
    if quoted := _QUOTED.match(text, start):
        return [(quoted["quoted"][1:-1] + (quoted["clip"] or ""), quoted.end())]
    if match := _URL.match(text, start):
        url = _url_without_prose(match[0])
        return [(url, start + len(url))]
    if not (match := _WORD.match(text, start)):
        return []
    word = match[0]
    endings = [ending.start() for ending in _ENDING.finditer(word, 1)][:_MAX_ENDINGS]
    return [
        (spelling, start + end)
        for end in (len(word), *reversed(endings))
        for spelling in dict.fromkeys((_unescaped(word[:end]), word[:end]))
    ]


def _url_without_prose(url: str) -> str:
    url = re.sub(rf"(\.[A-Za-z0-9]{{3,4}})[{_CJK}][^/.]*$", r"\1", url)
    end, unopened = len(url), url.count(")") - url.count("(")
    while url[end - 1] in ".,;:!?'*]}" or (url[end - 1] == ")" and unopened > 0):
        end -= 1
        unopened -= url[end] == ")"
    return url[:end]


def _is_meant_as_file(word: str) -> bool:
    extension = _EXTENSION.search(word)
    # @route("/a.png") is code, and @2x.png is the end of an icon's name.
    if not extension or word.count("(") != word.count(")") or re.match(r"[23]x\.", word):
        return False
    return extension[1].lower() in (VIDEO_EXTENSIONS if extension[2] else ATTACHED_EXTENSIONS)

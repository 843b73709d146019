"""@path in a typed message."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from minichat.attach.kinds import ATTACHED_EXTENSIONS
from minichat.attach.sources.source import (
    CLIP,
    LINES,
    Source,
    display_name,
    existing,
    find,
    find_glob,
    named_apart,
    unescaped,
)
from minichat.core.errors import AttachmentError
from minichat.core.markdown import fenced_blocks
from minichat.files.patterns import WILDCARD

_MAX_ENDINGS = 24
_CODE_EXTENSIONS = {"c", "h", "cc", "cpp", "hpp", "cs", "go", "rs", "java", "kt", "swift", "rb"}
_CODE_EXTENSIONS |= {"php", "ts", "tsx", "jsx", "vue", "css", "sh", "sql", "lua", "tex", "ini"}
_CODE_EXTENSIONS |= {"html", "htm", "json", "xml", "yaml", "yml", "toml", "log", "py", "js", "doc"}

_CODE_SPAN = r"(?<![`\\])(?P<ticks>`++)(?:[^`\n]++|\n(?![ \t\r]*\n)|`++)*?(?P=ticks)(?!`)"
# Chinese puts no space before an @, so only what may end an address or a URL rules one out.
_AT = r"(?<![A-Za-z0-9À-ɏ_.+%=/\\@-])(?P<at>[@＠])"
_CODE_OR_AT = re.compile(f"{_CODE_SPAN}|{_AT}")

_QUOTED = re.compile(
    rf"""(?P<quoted>"[^"\n]{{1,1024}}"|'[^'\n]{{1,1024}}'|“[^”\n]{{1,1024}}”)"""
    rf"(?P<range>{CLIP.pattern}|{LINES.pattern})?"
)
# A path may hold an @ or two. With no bound, each @ in a run of them would look up the whole run.
_STRETCH = r"(?:\\[^\r\n]|[^ \t\r\n@＠]){,1024}+"
_WORD = re.compile(rf"(?=[^ \t\r\n]){_STRETCH}(?:[@＠]{_STRETCH}){{,2}}")
_WIDE_PUNCTUATION = "，。、；：！？（）【】《》「」『』“”‘’…—"
_URL = re.compile(rf"""https?://(?:(?![,;][@＠])[^\s<>"`{_WIDE_PUNCTUATION}])+""", re.IGNORECASE)
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Where a path may end inside a word: at punctuation, or where CJK prose follows an extension.
_ENDING = re.compile(
    rf"""(?=[\s,;'"`)\]}}>{_WIDE_PUNCTUATION}])"""
    rf"""|(?=[.:!?*_~]+(?:$|[\s,;'")\]}}>{_WIDE_PUNCTUATION}]))"""
    rf"|(?:(?<=[A-Za-z0-9])|(?<=[0-9]-))(?=[.:!?]?[{_CJK}])"
)
_EXTENSION = re.compile(r"[^/\\]\.([A-Za-z0-9]+)(#[^#]*|:[0-9:–-]+)?$")
# Prose that a glob can't hold or end in. In "@who?" and "**@bob**" the marks are prose too.
_PROSE = re.compile(
    rf"""[,;'"`()<>{{}}{_WIDE_PUNCTUATION}]|[.:!?~_]$|\w\*\*$|\.[A-Za-z0-9]+[{_CJK}]"""
)


@dataclass(frozen=True)
class Mention:
    start: int  # of the @
    end: int
    sources: list[Source]


def mentions(
    text: str, cwd: Path, on_missing: Callable[[str], object] | None = None
) -> list[Mention]:
    """The @paths of a message, in order. Pass only what was typed, never what was pasted.

    One that looks like a path and names nothing raises AttachmentError. If it might as well be
    prose, as @Next.js might, and `on_missing` is given, that is called with the word instead.
    """
    found: list[Mention] = []
    position = 0
    prose = _without_fenced_code(text)
    while match := _CODE_OR_AT.search(prose, position):
        position = match.end()
        if match["at"] and (mention := _mention(text, match.start(), cwd, on_missing)):
            found.append(mention)
            position = mention.end
    named = named_apart([mention.sources[0] for mention in found])
    return [Mention(old.start, old.end, [new]) for old, new in zip(found, named, strict=True)]


def without_url_secrets(text: str) -> str:
    """The message as it is sent: each @URL without its login and query. A range stays."""
    kept = []
    done = position = 0
    prose = _without_fenced_code(text)
    while match := _CODE_OR_AT.search(prose, position):
        position = match.end()
        quoted = match["at"] and _QUOTED.match(text, position)
        start = position + 1 if quoted else position
        if not (match["at"] and _URL.match(text, start)):
            continue
        if quoted:
            url = quoted["quoted"][1:-1]
        else:
            [(url, _)] = _spellings(text, start)
        kept += [text[done:start], _bare_url(url)]
        done = position = start + len(url)
    return "".join([*kept, text[done:]])


def _without_fenced_code(text: str) -> str:
    """With blank lines of the same length in its place, so that positions stay."""
    pieces = []
    at = 0
    for block in fenced_blocks(text):
        pieces += [text[at : block.start], "\n" * (block.end - block.start)]
        at = block.end
    return "".join([*pieces, text[at:]])


def _bare_url(url: str) -> str:
    address, mark, fragment = url.partition("#")
    address = re.sub(r"^([^/]*//)[^/]*@", r"\1", address.partition("?")[0])
    return address + mark + fragment if CLIP.fullmatch(mark + fragment) else address


def _mention(
    text: str, at: int, cwd: Path, on_missing: Callable[[str], object] | None
) -> Mention | None:
    spellings = _spellings(text, at + 1)
    found = [(word, end, find(word, cwd)) for word, end in spellings]
    for _, end, source in found:
        if source and not source.label.endswith("/"):
            return Mention(at, end, [source])
    # Then folders and globs together, since "src/*" begins with a folder.
    is_quoted = bool(_QUOTED.match(text, at + 1))
    for word, end, folder in found:
        if not re.search(r"\w|^[.~]+/|\*/", word):  # "@." and "@*" are prose
            continue
        if folder:
            return Mention(at, end, [folder])
        is_pattern = WILDCARD.search(word) and (is_quoted or not _PROSE.search(word))
        glob = find_glob(word, cwd) if is_pattern else None
        if glob:
            return Mention(at, end, [glob])
        if word.endswith(("/*", "/**")) or _extension(word) in ATTACHED_EXTENSIONS:
            break  # this is missing, and a folder that it begins with must not go in its place
    for word, _ in reversed(spellings):
        is_file = _extension(word) in ATTACHED_EXTENSIONS
        if is_file or _looks_like_a_path(word, cwd):
            if is_file or not on_missing:
                raise AttachmentError(
                    "Can't find {name}. "
                    "Check the path, or put it in `backticks` to send it as text.",
                    name=display_name(word),
                )
            on_missing(display_name(word))
            break
    return None


def _spellings(text: str, start: int) -> list[tuple[str, int]]:
    """Each path that may begin here with where it ends, the longest first."""
    quoted = _QUOTED.match(text, start)
    if quoted:
        return [(quoted["quoted"][1:-1] + (quoted["range"] or ""), quoted.end())]
    match = _URL.match(text, start)
    if match:
        url = _url_without_prose(match[0])
        return [(url, start + len(url))]
    match = _WORD.match(text, start)
    if not match:
        return []
    word = match[0]
    endings = [ending.start() for ending in _ENDING.finditer(word, 1)][:_MAX_ENDINGS]
    return [
        (spelling, start + end)
        for end in (len(word), *reversed(endings))
        for spelling in dict.fromkeys((unescaped(word[:end]), word[:end]))
    ]


def _url_without_prose(url: str) -> str:
    url = re.sub(rf"(\.[A-Za-z0-9]{{3,4}})[{_CJK}][^/.]*$", r"\1", url)
    end, unopened = len(url), url.count(")") - url.count("(")
    while url[end - 1] in ".,;:!?'*]}" or (url[end - 1] == ")" and unopened > 0):
        end -= 1
        unopened -= url[end] == ")"
    return url[:end]


def _extension(word: str) -> str:
    extension = _EXTENSION.search(word)
    # @route("/a.png") is code, and @2x.png is the end of an icon's name.
    if not extension or word.count("(") != word.count(")") or re.match(r"[23]x\.", word):
        return ""
    return extension[1].lower()


def _looks_like_a_path(word: str, cwd: Path) -> bool:
    """As @src/gone, @./gone, @gone/ and @gone.py do. @scope/package and @app.route don't."""
    if _extension(word) in _CODE_EXTENSIONS:
        return True
    first, slash, _ = word.partition("/")
    if not slash or not re.search(r"\w", word) or re.search(r"""[('"]""", first):
        return False
    return not first or word.endswith("/") or bool(_extension(word) or existing(first, cwd))

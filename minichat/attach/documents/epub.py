"""EPUB books: each chapter is a web page."""

import posixpath
import re
from base64 import b64encode
from html import unescape
from urllib.parse import unquote

from minichat.attach.describe import text_tokens
from minichat.attach.documents.builder import DocumentBuilder
from minichat.attach.documents.html import to_markdown
from minichat.attach.documents.rich_text.tree import child, load
from minichat.attach.documents.zip_package import ZipPackage
from minichat.attach.phrases import NO_ROOM, with_reason
from minichat.attach.reading import Reading
from minichat.core.language import phrase, plural
from minichat.core.parts import Attachment

CONTAINER = "META-INF/container.xml"
_CHAPTER_LIMIT = 20_000_000
_PICTURE_BYTES = 60_000_000  # that are held at once; the room takes far fewer
_REFERENCE = re.compile(r"<(img|image|link)\s[^<>]*>")
_ADDRESS = re.compile(r"""(?<=[\s:])(?:src|href)\s*=\s*(["'])(.*?)\1""")
# HTML would read XHTML's <title/> or <a id="x"/> as a start without an end.
_EMPTY_ELEMENT = re.compile(r"<(?!br\b)([\w:]++)(\s[^<>]*?)?/>")
# A cover is often a picture inside a drawing that holds nothing else.
_FRAMED_PICTURE = re.compile(r"<svg\b[^<>]*>\s*(<image\s[^<>]*>)\s*(?:</image>\s*)?</svg>")
_INNER_LINK = re.compile(r"""(<a\s[^<>]*?)\bhref\s*=\s*(["'])[^:"']*\2""")


def read_epub(reading: Reading, package: ZipPackage) -> list[Attachment]:
    index = child(load(package, CONTAINER), ".//rootfile").get("full-path", "")
    book = load(package, index)
    members = {one.get("id"): _beside(index, one.get("href", "")) for one in book.iter("item")}
    names = [members.get(one.get("idref"), "") for one in book.iter("itemref")]
    builder = DocumentBuilder(reading)
    chapters = _Chapters(package)
    texts, tokens = [], 0
    if title := child(book, "metadata").findtext(".//title", "").strip():
        texts.append(f"[Title: {title}]")
    for done, name in enumerate(names):
        if tokens > reading.room.tokens:
            rest = plural("{count:,} more chapter", "{count:,} more chapters", len(names) - done)
            builder.leave_out(with_reason(rest, NO_ROOM))
            break
        if name not in package.names:
            builder.leave_out(phrase("chapter {number} (missing)", number=done + 1))
            continue
        texts.append(to_markdown(chapters.html(name), builder))
        tokens += text_tokens(texts[-1])
    text = builder.fit_text("\n\n".join(filter(None, texts)))
    return builder.finish(text, [phrase("as Markdown")])


class _Chapters:
    """Makes each a page that stands alone, with its pictures and style sheets inside it."""

    def __init__(self, package: ZipPackage) -> None:
        self._package = package
        self._picture_bytes = 0

    def html(self, name: str) -> str:
        if self._package.size(name) > _CHAPTER_LIMIT:
            raise MemoryError
        html = _FRAMED_PICTURE.sub(r"\1", self._text(name))
        html = _INNER_LINK.sub(r"\1", html)
        html = _EMPTY_ELEMENT.sub(r"<\1\2></\1>", html)
        return _REFERENCE.sub(lambda tag: self._inlined(tag, name), html)

    def _text(self, name: str) -> str:
        """EPUB allows only these two encodings."""
        data = self._package.read(name)
        is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
        return data.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")

    def _inlined(self, tag: re.Match[str], chapter: str) -> str:
        address = _ADDRESS.search(tag[0])
        member = _beside(chapter, unescape(address[2])) if address else ""
        if member not in self._package.names:
            return tag[0]
        self._picture_bytes += self._package.size(member)
        if self._picture_bytes > _PICTURE_BYTES:
            return tag[0]  # it is then named as a linked picture
        if tag[1] == "link":
            applies = "stylesheet" in tag[0] and "alternate" not in tag[0]
            return f"<style>{self._text(member)}</style>" if applies else ""
        encoded = b64encode(self._package.read(member)).decode()
        # Of two attributes with one name, the first counts.
        return f'<img src="data:image/png;base64,{encoded}"{tag[0][tag.end(1) - tag.start() :]}'


def _beside(name: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(address)))

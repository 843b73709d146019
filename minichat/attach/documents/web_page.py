"""Saved and fetched web pages, as the Markdown of their content."""

import email
import email.policy
import re
from html import unescape

from w3lib.encoding import html_body_declared_encoding, read_bom, resolve_encoding

from minichat.attach.documents.builder import DocumentBuilder, check_size
from minichat.attach.documents.encoding import Decoded, decode
from minichat.attach.documents.html import to_markdown
from minichat.attach.documents.page_content import content_of
from minichat.attach.documents.text import FILE_LIMIT, decoded, read_text
from minichat.attach.errors import broken
from minichat.attach.kinds import HEAD_BYTES
from minichat.attach.reading import Reading
from minichat.core.language import phrase
from minichat.core.parts import Attachment

LEAST_PICTURE = 2000  # characters of a data URL; a shorter one is an icon or a placeholder
_TITLE = re.compile(r"<title\b[^<>]*>([^<]*)</title|<svg\b", re.IGNORECASE)  # a drawing has its own


def read_web_page(reading: Reading) -> list[Attachment]:
    if reading.format.container == "mhtml":
        source, changes, note = _page_in_archive(reading)
    else:
        reading.file.seek(0)
        declared = declared_encoding(reading.format.charset, reading.file.read(HEAD_BYTES))
        source, changes, note = decoded(reading, declared)
    builder = DocumentBuilder(reading)
    content = content_of(source)
    text = to_markdown(content.html, builder, least_picture=LEAST_PICTURE)
    if not text and content.had_furniture:  # the menu is all there is
        content = content._replace(had_furniture=False)
        text = to_markdown(source, builder, least_picture=LEAST_PICTURE)
    if not (text or builder.has_hidden):
        return read_text(reading)  # an app's empty shell, where the source is all there is

    how = phrase("the page's text")
    if content.had_furniture:
        how = phrase("the page's text, without menus, sidebars and footers")
        note = "; ".join(filter(None, ("without its menus, sidebars and footers", note)))
    if content.was_revealed:
        changes = (phrase("with the article that its scripts would show"), *changes)
    title = _TITLE.search(source)
    if title and title[1] and title[1].strip():
        text = f"[Title: {' '.join(unescape(title[1]).split())}]\n\n{text}"
    return builder.finish(builder.fit_text(text), [how, *changes], note)


def declared_encoding(charset: str, head: bytes) -> str:
    """What a browser makes of the byte order mark, a header's charset and the page's <meta>."""
    by_mark, _ = read_bom(head)
    return by_mark or resolve_encoding(charset) or html_body_declared_encoding(head) or ""


def _page_in_archive(reading: Reading) -> Decoded:
    """A browser's "single file" is a MIME message, whose first HTML part is the page."""
    check_size(reading, FILE_LIMIT, phrase("Export the part that matters as PDF or CSV."))
    message = email.message_from_bytes(reading.file.read(), policy=email.policy.default)
    for part in message.walk():
        content = part.get_payload(decode=True) if part.get_content_type() == "text/html" else None
        if isinstance(content, bytes):
            declared = declared_encoding(part.get_content_charset(""), content[:HEAD_BYTES])
            return decode(content, reading.target.encoding or declared)
    raise broken(reading.name, phrase("web page"))

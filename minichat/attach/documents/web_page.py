"""Saved web pages, as the Markdown of what a reader sees."""

import email
import email.policy
import re
import warnings
from typing import NamedTuple

from bs4 import BeautifulSoup, UnusualUsageWarning
from markdownify import MarkdownConverter

from minichat.attach.documents.builder import DocumentBuilder
from minichat.attach.documents.encoding import Decoded, decode
from minichat.attach.documents.inline_pictures import InlinePictures
from minichat.attach.documents.text import decoded, read_text
from minichat.attach.errors import broken
from minichat.attach.reading import Reading
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase, plural
from minichat.core.parts import Attachment

_UNSEEN = ["script", "style", "template", "noscript", "title"]
_LONG_LIST = 500
_LEAST_PICTURE = 2000  # characters of a data URL; a shorter one is an icon or a placeholder

# Its advice to programmers would be written over the screen.
warnings.filterwarnings("ignore", category=UnusualUsageWarning)


class Markdown(NamedTuple):
    text: str
    title: str
    linked_pictures: int  # that are in other files


def read_web_page(reading: Reading) -> list[Attachment]:
    source, changes, _ = decoded(reading)
    if reading.format.container == "mhtml":
        source, changes, _ = _page_in_archive(reading)
    parts, pictures = DocumentBuilder(reading), InlinePictures()
    try:
        page = as_markdown(source, pictures, "")
    except RecursionError as error:
        raise AttachmentError(
            "{name} is nested too deeply to read. "
            "Print it to a PDF, or attach its source as {name}:1-.",
            name=reading.name,
        ) from error
    if not page.text:  # an app's empty shell, where the source is all there is to ask about
        return read_text(reading)
    if page.linked_pictures:
        parts.leave_out(
            plural("{count:,} linked picture", "{count:,} linked pictures", page.linked_pictures)
        )
    text = parts.fit_text(f"[Title: {page.title}]\n\n{page.text}" if page.title else page.text)
    parts.add_pictures(pictures.found)
    return parts.finish(text, [phrase("the page's text"), *changes])


def as_markdown(html: str, pictures: InlinePictures, place: str) -> Markdown:
    # lxml closes the tags that pages leave open. Without huge_tree, it drops any value over 10 MB.
    soup = BeautifulSoup(html, "lxml", huge_tree=True)
    titles = [tag for tag in soup.find_all("title") if not tag.find_parent("svg")]
    title = " ".join(titles[0].get_text().split()) if titles else ""
    for tag in soup.find_all(_UNSEEN):
        tag.clear()
    for tag in soup.find_all(href=re.compile("^(data|javascript):")):
        del tag["href"]
    linked = set()
    for tag in soup.find_all("img"):
        address, words = str(tag.get("src", "")), str(tag.get("alt", "")).strip()
        marker = f"[Picture: {words}]" if words else ""
        if not address.startswith("data:"):
            linked.add(address)
        elif len(address) >= _LEAST_PICTURE:
            marker = f"{pictures.add(address.partition(',')[2], place)} {words}".strip()
        # Changed in place, since replacing a tag searches all of its siblings.
        tag.name, tag.string = "span", marker
    _number_long_lists(soup)
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        sub_symbol="<sub>",  # or 10² would read as 102
        sup_symbol="<sup>",
    )
    return Markdown(converter.convert_soup(soup).strip(), title, len(linked - {""}))


def _number_long_lists(soup: BeautifulSoup) -> None:
    """markdownify counts each item's earlier siblings: ten seconds for 10,000 items."""
    for tag in soup.find_all("ol"):
        items = tag.find_all("li", recursive=False)
        if len(items) > _LONG_LIST:
            tag.name, start = "ul", str(tag.get("start", ""))
            for number, item in enumerate(items, int(start[:9]) if start.isdecimal() else 1):
                item.insert(0, f"{number}. ")


def _page_in_archive(reading: Reading) -> Decoded:
    """A browser's "single file" is a MIME message, whose first HTML part is the page."""
    reading.file.seek(0)
    message = email.message_from_bytes(reading.file.read(), policy=email.policy.default)
    for part in message.walk():
        content = part.get_payload(decode=True) if part.get_content_type() == "text/html" else None
        if isinstance(content, bytes):
            return decode(content)
    raise broken(reading.name, phrase("web page"))

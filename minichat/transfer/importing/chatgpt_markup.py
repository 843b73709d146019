"""The marks in ChatGPT's answers that only its own page can draw, as plain Markdown."""

import re

from minichat.core.markdown import fenced_blocks
from minichat.core.parts import Json
from minichat.transfer.importing.message_tree import source_link, text_of
from minichat.wire.loose import as_count, as_object, as_objects, as_text

# Citations and widgets stand between private-use characters.
_WIDGET = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]")
# A widget for a place or a person stands for its name, which follows its kind.
_ENTITY = re.compile(r'\ue200entity\ue202\["[^"]*", ?"([^"]*)"')
_OLD_CITATION = re.compile(r" ?(【\d+(?::\d+)?†[^【】]*】)")
_WRITING = re.compile(r"^:::writing\{([^\n]*)\}\s*?\n(.*?)(?:\n:::[ \t]*$|\Z)", re.M | re.S)
_HEADLINE = re.compile(r'\b(?:title|subject|recipient)="([^"]+)"')


def as_markdown(text: str, metadata: Json) -> str:
    if not text.isascii():
        text = _with_old_citations(text, metadata)  # first, since they go by their positions
        text = _with_widgets(text, metadata)
    if ":::writing" in text:
        text = _WRITING.sub(_writing, text)
    return text


def _with_old_citations(text: str, metadata: Json) -> str:
    """A mark whose page the export doesn't name stays as it is."""
    citations = as_objects(metadata.get("citations"))
    by_position = {as_count(each.get("start_ix")): each for each in citations}
    starts = [mark.start(1) for mark in _OLD_CITATION.finditer(text)]
    if len(starts) == len(citations):  # then the order tells, however positions were counted
        in_order = sorted(citations, key=lambda each: as_count(each.get("start_ix")))
        by_position = dict(zip(starts, in_order, strict=True))

    def link(mark: re.Match[str]) -> str:
        page = as_object(by_position.get(mark.start(1), {}).get("metadata"))
        title = text_of(page.get("title") or page.get("name"))
        url = text_of(page.get("url"))
        return source_link(title, url) if title or url else mark[0]

    return _OLD_CITATION.sub(link, text)


def _with_widgets(text: str, metadata: Json) -> str:
    references = as_objects(metadata.get("content_references"))
    shown = {as_text(each.get("matched_text")): text_of(each.get("alt")) for each in references}

    def words(widget: re.Match[str]) -> str:
        if alt := shown.get(widget[0]):
            return alt
        entity = _ENTITY.match(widget[0])
        return entity[1] if entity else ""

    return _WIDGET.sub(words, text)


def _writing(block: re.Match[str]) -> str:
    """A draft, such as of an email, under its title."""
    if any(code.start < block.start() < code.end for code in fenced_blocks(block.string)):
        return block[0]
    attributes, body = block.groups()
    headlines = [f"**{headline}**" for headline in _HEADLINE.findall(attributes)]
    return "\n\n".join([*headlines, body])

"""Collects what a reader finds in one document, and makes its Markdown and pictures."""

import re
from collections import Counter
from dataclasses import dataclass

from minichat.attach.documents.builder import DocumentBuilder
from minichat.attach.documents.html import to_markdown
from minichat.attach.documents.rich_text.blocks import HtmlBlock, join, paragraph
from minichat.attach.documents.rich_text.cropping import WHOLE, Crop, cropped
from minichat.attach.documents.rich_text.spans import Style, TextRun, as_drawn
from minichat.attach.documents.zip_package import PLAYED, ZipPackage
from minichat.attach.phrases import NO_ROOM, runs, with_reason
from minichat.attach.reading import Reading
from minichat.core.language import phrase, plural
from minichat.core.parts import Attachment

TRACKED_CHANGES = phrase("tracked changes shown as accepted")
HIDDEN_TEXT = phrase("some text")
HIDDEN_SHAPES = phrase("some shapes")
_CROPPED = phrase("the cropped parts of pictures")
_MOST_HTML = 20_000_000  # characters; several times what the largest window takes

# Markdown that is already written waits behind a number, so that the conversion can't escape it.
# Unicode reserves these two brackets for a program's own use.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_WAITING = re.compile(f"{_OPEN}([0-9]+){_CLOSE}")
_UNWRITTEN = re.compile(f"[{_OPEN}{_CLOSE}\xad]")  # with the soft hyphen


@dataclass(frozen=True)
class _Picture:
    source: str | bytes  # a member of the package, which is read only if there is room
    crop: Crop


class Writer:
    def __init__(self, reading: Reading, package: ZipPackage | None = None) -> None:
        self._reading = reading
        self._package = package
        self.builder = DocumentBuilder(reading)
        self.with_hidden = reading.target.with_hidden
        self.place = ""  # of the pictures to come, such as "on slide 3"
        self._changes: list[str] = [phrase("as Markdown")]
        self._waiting: list[str] = []
        self._numbers: dict[_Picture, int] = {}
        self._places: list[str] = []
        self._notes: list[list[HtmlBlock]] = []
        self._margins: list[HtmlBlock] = []
        self._hidden_slides: list[int] = []
        self._omitted: Counter[str] = Counter()

    def text(self, text: str, style: Style) -> list[TextRun]:
        if style.hidden and not (text.strip() and self.builder.hidden(HIDDEN_TEXT)):
            return []
        if style.unseen and text.strip() and not self.builder.hidden(HIDDEN_TEXT):
            return [TextRun(" ")]  # it leaves a gap on the page
        return [TextRun(_UNWRITTEN.sub("", as_drawn(text, style.font)), style)]

    def verbatim(self, markdown: str) -> TextRun:
        self._waiting.append(_UNWRITTEN.sub("", markdown))
        return TextRun(f"{_OPEN}{len(self._waiting) - 1}{_CLOSE}")

    def comment(self, author: str, blocks: list[HtmlBlock]) -> list[TextRun]:
        opening = f"Comment by {author}" if author else "Comment"
        return [TextRun(" "), self._aside(opening, blocks), TextRun(" ")]

    def note(self, blocks: list[HtmlBlock]) -> list[TextRun]:
        """A footnote or an endnote. Its mark stays here, and its text goes to the end."""
        self._notes.append(blocks)
        return [self.verbatim(f"[^{len(self._notes)}]")]

    def margin(self, kind: str, blocks: list[HtmlBlock]) -> None:
        """What many pages repeat, such as a "Page header". It goes once, at the end."""
        if blocks:
            self._margins += paragraph([self._aside(kind, blocks)])

    def _aside(self, opening: str, blocks: list[HtmlBlock]) -> TextRun:
        return self.verbatim(f"[{opening}: {' '.join(self.markdown(join(blocks)).split())}]")

    def picture(self, source: str | bytes, words: str = "", crop: Crop = WHOLE) -> list[TextRun]:
        """`words` are the author's description, and `source` is empty for a linked picture."""
        words = " ".join(words.split())
        if not source:
            self.omit("linked picture")
            return [self.verbatim(f"[Picture: {words}]")] if words else []
        if not crop.cuts or self.builder.hidden(_CROPPED):
            crop = WHOLE
        else:
            words = ""  # they may describe the whole
        picture = _Picture(source, crop)
        if picture not in self._numbers:
            self._places.append(self.place)
            self._numbers[picture] = len(self._places)
        name = f"Picture {self._numbers[picture]}"
        return [self.verbatim(f"[{name}: {words}]" if words else f"[{name}]")]

    def omit(self, kind: str) -> None:
        """Count a "chart", an "equation", a "linked picture" or an "object" that can't go."""
        self._omitted[kind] += 1

    def change(self, what: str) -> None:
        if what not in self._changes:
            self._changes.append(what)

    def start_slide(self, number: int, *, hidden: bool) -> list[HtmlBlock]:
        """Its heading, or nothing if the slide stays home."""
        self.place = f"on slide {number}"
        title = f"Slide {number}"
        if hidden:
            self._hidden_slides.append(number)
            if not self.with_hidden:
                return []
            title += " (hidden)"
        return paragraph([TextRun(title)], heading=2)

    def markdown(self, html: str) -> str:
        # RTF and the old formats give a character beyond U+FFFF as two halves.
        html = html.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        text = to_markdown(html, self.builder)
        return "\n".join(map(self._filled, text.split("\n"))).strip()

    def _filled(self, line: str) -> str:
        def waiting(found: re.Match[str]) -> str:
            markdown = "".join(self._waiting[int(found[1]) : int(found[1]) + 1])
            if line.startswith("|"):  # it must not end the cell
                return " ".join(markdown.replace("|", r"\|").split())
            return markdown

        return _WAITING.sub(waiting, line)

    def finish(self, blocks: list[HtmlBlock]) -> list[Attachment]:
        size = 0
        for count, block in enumerate(blocks):
            size += len(block.html)
            if size > _MOST_HTML:
                self.builder.leave_out(with_reason(phrase("the end of the document"), NO_ROOM))
                blocks = [*blocks[:count], block._replace(html=block.html[: _MOST_HTML - size])]
                break
        return self.finish_markdown(self.markdown(join(blocks)))

    def finish_markdown(self, body: str) -> list[Attachment]:
        pieces = [body]
        for number, note in enumerate(self._notes, 1):
            pieces.append(f"[^{number}]: " + self.markdown(join(note)).replace("\n", "\n    "))
        pieces += dict.fromkeys(self.markdown(block.html) for block in self._margins)
        text = self.builder.fit_text("\n\n".join(pieces))
        self._name_the_missing()
        for picture, number in self._numbers.items():
            data = self._load(picture) if self.builder.has_picture_room else b""
            self.builder.add_numbered(number, len(self._numbers), data, self._places[number - 1])
        return self.builder.finish(text, self._changes)

    def _load(self, picture: _Picture) -> bytes:
        data = picture.source
        if isinstance(data, str):
            data = self._package.read(data) if self._package else b""
        return cropped(self._reading.name, data, picture.crop) if picture.crop.cuts else data

    def _name_the_missing(self) -> None:
        slides = self._hidden_slides
        if slides:
            self.builder.hidden(
                plural("slide {numbers}", "slides {numbers}", len(slides), numbers=runs(slides))
            )
        if self._package:
            self._omitted["played"] = sum(bool(PLAYED.search(name)) for name in self._package.names)
        for kind, count in self._omitted.items():
            if count:
                self.builder.leave_out(_counted(kind, count))


def _counted(kind: str, count: int) -> str:
    return {
        "chart": plural("{count:,} chart", "{count:,} charts", count),
        "equation": plural("{count:,} equation", "{count:,} equations", count),
        "linked picture": plural("{count:,} linked picture", "{count:,} linked pictures", count),
        "object": plural("{count:,} embedded object", "{count:,} embedded objects", count),
        "played": plural("{count:,} audio or video file", "{count:,} audio or video files", count),
    }[kind]

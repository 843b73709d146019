"""The simple kinds of block: paragraphs, headings, verbatim lines and horizontal rules."""

from msgspec import Struct

from minichat.render.rows import MEASURE, Definitions, Row, Span, ended
from minichat.render.wrap import expand_tabs, wrap

HEADINGS = ("heading underline", "heading", "bold", "bold italic", "italic", "muted italic")


class Paragraph(Struct, frozen=True, gc=False):
    """Text with inline Markdown. A heading is a paragraph with a style."""

    source: str
    end: str = "\n"
    style: str = ""
    definitions: Definitions = ()

    def rows(self, width: int) -> list[Row]:
        from minichat.render.markdown.inline import inline

        rows: list[Row] = []
        for line in inline(self.source, self.style, self.definitions):
            if line and rows and all(span.source == "" for span in line):
                ended(rows, "")  # a formula's first line already copies as all of its source
            rows += wrap(line, min(width, MEASURE))
        return ended(rows, self.end)


class Verbatim(Struct, frozen=True, gc=False):
    """Lines that are wrapped, and otherwise shown as they were written."""

    source: str
    end: str = "\n"

    def rows(self, width: int) -> list[Row]:
        rows = []
        for line in self.source.split("\n"):
            spans = [Span(line)] if line else []
            rows += wrap(expand_tabs(spans) if "\t" in line else spans, width)
        return ended(rows, self.end)


class Rule(Struct, frozen=True, gc=False):
    source: str = ""

    def rows(self, width: int) -> list[Row]:
        return [Row((Span("─" * min(width, MEASURE), "border", ""),), "")]

"""Contents that are text to wrap: paragraphs, headings, verbatim lines, and rules between them."""

from msgspec import Struct

from minichat.render.rows import Row, Span
from minichat.render.wrap import expand_tabs, wrap

# Link labels and their destinations, as defined above the text that may use them.
Definitions = tuple[tuple[str, str], ...]

HEADINGS = ("heading underline", "heading", "bold", "bold italic", "italic", "muted italic")


class Prose(Struct, frozen=True, gc=False):
    source: str
    end: str = "\n"
    style: str = ""
    definitions: Definitions = ()

    def rows(self, width: int) -> list[Row]:
        from minichat.render.inline import inline

        rows: list[Row] = []
        for line in inline(self.source, self.style, self.definitions):
            if line and rows and all(span.source == "" for span in line):
                ended(rows, "")  # a later line of a formula, which copies with its first
            rows += wrap(line, width)
        return ended(rows, self.end)


class Verbatim(Struct, frozen=True, gc=False):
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
        return [Row((Span("─" * width, "border", ""),), "")]


def ended(rows: list[Row], end: str) -> list[Row]:
    """The rows, with a new end for the last. A block that stops in mid-line ends softly."""
    if end != rows[-1].end:
        rows[-1] = Row(rows[-1].spans, end)
    return rows

"""A block of a document: some content, set inside the quotes and list items that hold it."""

from collections.abc import Sequence

from msgspec import Struct

from minichat.render.markdown.containers import QUOTE, Container
from minichat.render.rows import Block, Row, Span, ended
from minichat.render.wrap import wrap

_BAR = Span("│ ", "muted", "")
_BULLETS = "•◦"
_TASKS = {"[ ]": ("☐ ", "muted"), "[x]": ("✓ ", "success"), "[X]": ("✓ ", "success")}
_NARROWEST = 8  # cells left for the content, below which indentation is given up


class Placed(Struct, frozen=True, eq=False, gc=False):
    """Content with its margin. It is hashed by identity, so that its rows are cheap to cache."""

    content: Block
    style: str = ""
    containers: tuple[Container, ...] = ()
    kept: int = 0  # containers whose markers an earlier block has shown
    gap: bool = False  # a blank row above

    @property
    def source(self) -> str:
        return self.content.source

    def rows(self, width: int) -> Sequence[Row]:
        rows = self._contained(width) if self.containers else self.content.rows(width)
        if self.gap:
            rows = [self._blank_row(width), *rows]
        return [_under(self.style, row) for row in rows] if self.style else rows

    def _blank_row(self, width: int) -> Row:
        """Inside a quote, the bar runs on through it."""
        _, later = self._margins()
        margin = later[: self.kept]
        if _BAR in margin and sum(len(span.text) for span in margin) <= width:
            return Row(tuple(margin))
        return Row()

    def _contained(self, width: int) -> list[Row]:
        first, later = self._margins()
        room = width - sum(len(span.text) for span in later)
        if room < _NARROWEST:
            return self._unindented(first, width)
        return [
            Row((*(later if index else first), *row.spans), row.end)
            for index, row in enumerate(self.content.rows(room))
        ]

    def _unindented(self, margin: list[Span], width: int) -> list[Row]:
        """With no room for a margin, the new markers go above the content."""
        markers = [span._replace(text=span.text.strip()) for span in margin[self.kept :]]
        rows = self.content.rows(width)
        if not markers:
            return list(rows)
        above = [Row(row.spans, "") for row in wrap(markers, width)]
        if rows == [Row()]:  # an empty item
            return ended(above, "\n")
        return [*above, *rows]

    def _margins(self) -> tuple[list[Span], list[Span]]:
        """What stands left of the first row, and left of the others: a span per container."""
        first, later = [], []
        bullets = 0
        indent = ""  # copied before a nested item's marker, so that it stays nested
        for depth, container in enumerate(self.containers):
            if container is QUOTE:
                first.append(_BAR)
                later.append(_BAR)
                continue
            text, style, source = _marker(container, bullets)
            if container.number is None:
                bullets += 1
            later.append(Span(" " * len(text), "", ""))
            if depth < self.kept:
                first.append(later[-1])
                indent += container.indent
            else:
                first.append(Span(text, style, indent + source))
                indent = ""
        return first, later


def _marker(item: Container, bullets: int) -> tuple[str, str, str]:
    """An item's marker, its style, and what it copies as."""
    number = "" if item.number is None else f"{item.number}{item.marker} "
    source = number or f"{item.marker} "
    if item.task:
        box, style = _TASKS[item.task]
        return number + box, style, f"{source}{item.task} "
    return number or f"{_BULLETS[bullets % len(_BULLETS)]} ", "muted", source


def _under(base: str, row: Row) -> Row:
    """The row with a base style under each span's own."""
    spans = [
        Span(text, f"{base} {style}" if style else base, source)
        for text, style, source in row.spans
    ]
    return Row(tuple(spans), row.end)

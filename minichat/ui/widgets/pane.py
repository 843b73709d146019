"""A scrolling pane over a viewport, with mouse selection and find."""

import asyncio
import re
import time
from collections.abc import Iterator, Sequence

from textual import events
from textual.message import Message
from textual.strip import Strip

from minichat.core.language import tr
from minichat.core.text import one_line
from minichat.render.buttons import action_at
from minichat.render.finder import Finder
from minichat.render.layout import BLANK, hints, key_at, padded, spread
from minichat.render.rows import Row, Span
from minichat.render.sections import Section
from minichat.render.selection import Point, Selection, line_at, marked, offset_at, word_at
from minichat.render.viewport import START, Line, Place, Viewport
from minichat.ui.base_app import app_of
from minichat.ui.widgets.rows import RowsWidget

_WHEEL_ROWS = 3
_COUNTING_SLICE = 0.004  # seconds, after which keys get their turn


def _has_words(row: Row) -> bool:
    """As opposed to a blank row, or one that is all decoration."""
    return any(span.text.strip() and span.source != "" for span in row.spans)


class Pane(RowsWidget):
    margin = "  "
    has_badge = True

    class SelectedText(Message):
        """Text was selected, or is selected no longer."""

    class Found(Message):
        """The find has moved to another match, or has closed."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self.viewport = Viewport()
        self.selection: Selection | None = None
        self.finder: Finder | None = None
        self.highlights: Finder | None = None  # marks words, with no find box
        self.typing = False  # keys go to the find box
        self.marked_owner = ""
        self.has_news = False
        self.lines: list[Line] = []
        self._anchor: Point | None = None
        self._on_bar = self._dragged = False
        self._origin = Point(START, 0)
        self._counting: asyncio.Handle | None = None
        self._match: Selection | None = None  # as last drawn
        self._seeks_match = False  # at the next drawing, when the size is known

    def show(self, sections: Sequence[Section], *, from_top: bool = False) -> None:
        last = self.selection.end.place.section if self.selection else 0
        if sections[last : last + 1] != self.viewport.sections[last : last + 1]:
            self.selection = None
        self.viewport.show(sections)
        if from_top:
            self.viewport.go(START)
        self.update()

    def grew(self) -> None:
        self.has_news = not self.viewport.following
        self.update()

    def scroll_rows(self, rows: int) -> None:
        self.viewport.scroll(rows)
        self.update()

    def page(self, direction: int) -> None:
        self.scroll_rows(direction * max(self.viewport.height - 2, 1))

    def go(self, place: Place | None, above: int = 0) -> None:
        """None is the end, which is then followed."""
        if place:
            self.viewport.go(place, above)
        else:
            self.viewport.follow()
        self.update()

    def selected_text(self) -> str:
        return self.selection.text(self.viewport) if self.selection else ""

    def unselect(self) -> None:
        self._select(None)

    def _select(self, selection: Selection | None) -> None:
        if selection != self.selection:
            self.selection = selection
            self.post_message(self.SelectedText())
        self.update()

    def select_line(self) -> None:
        """The line of the match that was found, or else the last one in view."""
        match = self.finder and self.finder.current
        if match:
            places = [match.start.place]
        else:
            places = [place for place, row in self.lines if _has_words(row)]
        self._select(line_at(self.viewport, places[-1]) if places else None)

    def step_row(self, step: int) -> None:
        """Move a selection to the next line that has text. With none, scroll."""
        if not self.selection:
            self.scroll_rows(step)
            return
        start, end = (point.place for point in self.selection)
        if step < 0:
            rows = self.viewport.backward(start)
        else:
            rows = self.viewport.forward(end._replace(row=end.row + 1))
        place = next((place for place, row in rows if _has_words(row)), None)
        if place:
            self.selection = line_at(self.viewport, place)
            self._bring_into_view(place)
        self.update()

    def _bring_into_view(self, place: Place) -> None:
        if place not in [shown for shown, _ in self.viewport.visible()]:
            self.viewport.go(place, self.viewport.height // 3)

    def dismiss(self) -> bool:
        """Drop the selection or the find. False if there was neither."""
        had = bool(self.selection or self.finder)
        if self.finder:
            self.post_message(self.Found())
        self.finder = self.highlights = None
        self.typing = False
        self.unselect()
        return had

    def find(self, query: str) -> None:
        if not self.typing:
            lines = self.viewport.visible()
            self._origin = Point(lines[0][0] if lines else START, -1)
        if self.finder:
            self.finder = self.finder.retyped(query)
        else:
            self.finder = Finder(self.viewport, query)
        self.find_next(1)

    def highlight(self, pattern: re.Pattern[str], start: Place) -> None:
        """Mark some words and show the first of them, without taking any keys."""
        self.highlights = finder = Finder(self.viewport, "", pattern)
        if finder.move(1, Point(start, -1)) and finder.current:
            self.viewport.go(finder.current.start.place, self.viewport.height // 3)
        self.update()

    def find_next(self, step: int) -> None:
        if not self.finder:
            return
        sections = self.searched()
        self.finder.move(step, self._origin, sections)
        self._count(self.finder.count(sections))
        self.seek_match()
        self.post_message(self.Found())

    def searched(self) -> Sequence[Section]:
        """What a find looks in, which may be more than the pane shows."""
        return self.viewport.sections

    def seek_match(self) -> None:
        self._seeks_match = True
        self.update()

    def _count(self, counting: Iterator[None]) -> None:
        """Count the matches in slices, so that a long chat doesn't hold up the keys."""
        if self._counting:
            self._counting.cancel()
        if self.finder:
            deadline = time.monotonic() + _COUNTING_SLICE
            for _ in counting:
                if time.monotonic() > deadline:
                    self._counting = asyncio.get_running_loop().call_later(0, self._count, counting)
                    return
        self.update()

    def type_query(self, key: str, text: str) -> None:
        query = self.finder.query if self.finder else ""
        if key in ("escape", "ctrl+c") or (key in ("backspace", "enter") and not query):
            self.dismiss()
        elif key == "enter":
            self.typing = False
            self.update()
        elif key in ("up", "down"):
            self.find_next(1 if key == "down" else -1)
        elif text:
            self.find(query + text)
        elif key == "backspace":
            self.find(query[:-1])

    def strips(self, width: int, height: int) -> list[Strip]:
        viewport, strip = self.viewport, app_of(self).painter.strip
        inner = max(width - 2 * len(self.margin), 4)
        if inner != viewport.width:
            self.selection = None
        viewport.width = inner
        viewport.height = max(height - 1 if self.finder else height, 1)  # a find takes the last row
        finder = self.finder or self.highlights
        self._match = finder.current if finder else None
        if self._match and self._seeks_match:
            self._bring_into_view(self._match.start.place)
        self._seeks_match = False
        self.lines = viewport.visible()
        rows = [row for _, row in self.lines]
        if self._has_marks():
            rows = [self._decorated(*line) for line in self.lines]
        if viewport.following:
            self.has_news = False
        elif rows:
            rows = self._scrolled(rows, inner)
        margins = [self._margin(place) for place, _ in self.lines]
        strips = [strip(row, width, margin) for row, margin in zip(rows, margins, strict=True)]
        if self.finder:
            strips += [strip(BLANK, width)] * (height - 1 - len(strips))
            strips.append(strip(self._find_box(self.finder, inner), width, self.margin))
        return strips[:height]

    def _margin(self, place: Place) -> str:
        if self.marked_owner and self.viewport.sections[place.section].owner == self.marked_owner:
            return "▎" + self.margin[1:]
        return self.margin

    def _has_marks(self) -> bool:
        return bool(self.finder or self.highlights or self.selection)

    def _decorated(self, place: Place, row: Row) -> Row:
        finder = self.finder or self.highlights
        marks = []
        if finder:
            others = "warning underline" if finder.found else "match"
            marks = [(m, "match" if m == self._match else others) for m in finder.matches(place)]
        if self.selection:
            marks.append((self.selection, "selection"))
        for selection, role in marks:
            stretch = selection.within(place)
            if stretch:
                row = marked(row, *stretch, role)
        return row

    def _scrolled(self, rows: list[Row], width: int) -> list[Row]:
        if self.has_news and self.has_badge:
            badge = f" ↓ {tr('More has come')} · {app_of(self).keymap.label('latest')} "
            rows[-1] = spread([], [Span(badge, "chosen")], width)
        thumb = round(self.viewport.fraction(self.lines[0][0]) * (len(rows) - 1))
        gap = " " * (len(self.margin) - 1)
        rows[thumb] = Row((*padded(rows[thumb], width).spans, Span(gap + "┃", "muted")))
        return rows

    def _find_box(self, finder: Finder, width: int) -> Row:
        query = one_line(finder.query + "|")[:-1]  # the bar keeps a space at the end from being cut
        left = [Span(tr("Find") + " ", "accent bold"), Span(query)]
        if self.typing:
            left.append(Span(" ", "reverse"))
        if finder.query.strip() and not finder.found:
            left.append(Span("  " + tr("no match"), "warning"))
        elif finder.tally:
            number, total = finder.tally
            left.append(
                Span("  " + tr("{number:,} of {total:,}", number=number, total=total), "muted")
            )
        if finder.found and finder.found.section not in self.viewport.sections:
            left.append(Span(" · " + tr("in the reasoning"), "muted"))
        label = app_of(self).keymap.label
        move = "↑↓" if self.typing else f"{label('find_next')} {label('find_previous')}"
        return padded(
            spread(left, hints([(move, tr("move")), ("Esc", tr("close"))]), width), width, "surface"
        )

    def clicked(self, section: Section, event: events.Click) -> None:
        """A plain click, for a subclass to act on."""

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-_WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(_WHEEL_ROWS)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1 and self.lines:
            for pane in self.screen.query(Pane):
                pane.unselect()
            self._on_bar = event.x == self.outer_size.width - 1
            self._dragged = False
            self._anchor = self._point(event)[0]
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if not (self._anchor and self.lines):
            return
        self._dragged = True
        if self._on_bar:
            self.viewport.go_to_fraction(event.y / max(self.outer_size.height - 1, 1))
        else:
            if not 0 <= event.y < self.outer_size.height:
                self.viewport.scroll(-2 if event.y < 0 else 2)
                self.lines = self.viewport.visible()
            start, end = sorted((self._anchor, self._point(event)[0]))
            self.selection = Selection(start, end._replace(offset=end.offset + 1))
        self.update()

    def on_mouse_up(self) -> None:
        self._anchor = None
        self.release_mouse()
        if self.selection:
            self.post_message(self.SelectedText())

    def on_click(self, event: events.Click) -> None:
        if self.finder and event.y == self.outer_size.height - 1:
            column = event.x - len(self.margin)
            box = self._find_box(self.finder, self.viewport.width)
            if key_at(box, column) == "Esc":
                self.dismiss()
            elif key_at(box, column):
                self.find_next(1)
            return
        if self._dragged or event.y >= len(self.lines):
            return
        point, row = self._point(event)
        section = self.viewport.sections[point.place.section]
        if self.has_news and self.has_badge and event.y == len(self.lines) - 1:
            self.go(None)
        elif event.chain == 1 or section.target or action_at(row, event.x - len(self.margin)):
            self.clicked(section, event)
        elif event.chain == 2:
            self._select(word_at(row, point))
        else:
            self._select(line_at(self.viewport, point.place))
        self.update()

    def _point(self, event: events.MouseEvent) -> tuple[Point, Row]:
        place, row = self.lines[min(max(event.y, 0), len(self.lines) - 1)]
        return Point(place, offset_at(row, event.x - len(self.margin))), row

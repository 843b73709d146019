"""The parameters as they will really be sent, and what the conversation has used."""

import math
from collections.abc import Iterator, Sequence

from textual import events

from minichat.chat.choices import cycle, depth_name, options, shown
from minichat.chat.context import context_used, part_tokens, total_cost
from minichat.core.text import one_line, short_cost, short_count
from minichat.render.layout import BLANK, indented, spread
from minichat.render.rows import Row, Span
from minichat.render.wrap import cells, wrap
from minichat.ui.widgets.rows import RowsWidget
from minichat.wording.models import model_label

WIDTH, _BAR = 36, 9
# The parameter, its label, and what shows when the choice is left to the server.
_VALUES = (
    ("temperature", "Temperature", "default"),
    ("top_p", "Top p", "default"),
    ("max_tokens", "Max output", "default"),
    ("system", "System prompt", "none"),
    ("stream", "Streaming", ""),
    ("tools", "File tools", ""),
    ("detail", "Media detail", ""),
    ("fps", "Video fps", "default"),
    ("max_side", "Longest side", "default"),
    ("original", "Original media", ""),
)


class Sidebar(RowsWidget):
    margin = ""

    def __init__(self) -> None:
        super().__init__()
        self._cursor = 0
        self._hits: list[tuple[str, list[tuple[int, object]]]] = []  # by row: where options end

    @property
    def _names(self) -> list[str]:
        depth = depth_name(self.chat_app.chat.route)
        return ["model", "protocol", depth, *(name for name, _, _ in _VALUES)]

    def press(self, key: str) -> bool:
        name, chat = self._names[self._cursor], self.chat_app.chat
        if key in ("up", "down"):
            self._cursor = (self._cursor + (1 if key == "down" else -1)) % len(self._names)
        elif key in ("left", "right"):
            if options(chat.route, name):
                cycle(chat, name, 1 if key == "right" else -1)
        elif key in ("enter", "space"):
            self._activate(name)
        else:
            return False
        self.update()
        return True

    def on_click(self, event: events.Click) -> None:
        name, ends = self._hits[event.y] if event.y < len(self._hits) else ("", [])
        if name in self._names:
            self._cursor = self._names.index(name)
        if value := next(([value] for end, value in ends if event.x - 2 < end), None):
            self.chat_app.chat.choose(**{name: value[0]})
        elif name and not ends:
            self._activate(name)

    def _activate(self, name: str) -> None:
        if options(self.chat_app.chat.route, name):
            cycle(self.chat_app.chat, name)
        else:
            self.chat_app.perform(name)

    def rows(self, width: int, height: int) -> Sequence[Row]:
        self._hits = []
        focused = self.chat_app.main.focus_on is self
        rows: list[Row] = []
        cursor_row = 0
        for name, row, ends in self._lines(width - 3):
            here = focused and name == self._names[self._cursor] and not ends
            cursor_row = len(rows) if here else cursor_row
            edge = (
                Span("│", "accent" if focused else "border"),
                Span("›" if here else " ", "accent"),
            )
            rows += indented([row], *edge)
            self._hits.append((name, ends))
        rows += indented(
            [BLANK] * (height - len(rows)), Span("│", "accent" if focused else "border")
        )
        skip = max(cursor_row + 2 - height, 0)
        self._hits = self._hits[skip:]
        return rows[skip:]

    def _lines(self, width: int) -> Iterator[tuple[str, Row, list[tuple[int, object]]]]:
        route, label = self.chat_app.chat.route, self.chat_app.keymap.label
        model = model_label(route.params.model) or "no model"
        names = [Span(model, "bold"), Span(f" · {one_line(route.provider.label)}", "muted")]
        yield "model", spread(names, [Span(label("model"), "muted")], width), []
        yield "", BLANK, []
        for name, action in (("protocol", "protocol"), (depth_name(route), "effort")):
            title = [Span(name.capitalize())]
            yield name, spread(title, [Span(label(action), "muted")], width), []
            yield from ((name, row, ends) for row, ends in self._options(name, width))
        yield "", BLANK, []
        for name, title_text, unset in _VALUES:
            value = shown(route, name)
            text = _word(value) if value not in (None, "") else unset
            spans = [Span(text, "muted" if text in ("default", "none", "off") else "")]
            if name in route.adjusted:
                spans.append(Span(" (limit)", "warning"))
            elif name in route.fixed_params:
                fixed = f"fixed at {route.fixed_params[name]:g}"
                overruled = value not in (None, route.fixed_params[name])
                spans = [Span(f"{text}, {fixed}", "warning") if overruled else Span(fixed, "muted")]
            yield name, _fact(title_text, spans, width), []
        yield "", BLANK, []
        yield from (("context", row, []) for row in self._context_rows(width))
        yield from (("", row, []) for row in self._usage(width))

    def _options(self, name: str, width: int) -> Iterator[tuple[Row, list[tuple[int, object]]]]:
        route = self.chat_app.chat.route
        spans: list[Span] = []
        ends: list[tuple[int, object]] = []
        for value in options(route, name):
            word = _word(value)
            if cells(spans) + len(word) + 2 > width:
                yield Row(tuple(spans)), ends
                spans, ends = [], []
            if value == shown(route, name):
                spans += [Span("▐", "accent"), Span(word, "chosen"), Span("▌", "accent")]
            else:
                spans.append(Span(f" {word} ", "muted"))
            ends.append((cells(spans), value))
        yield Row(tuple(spans)), ends

    def _context_rows(self, width: int) -> Iterator[Row]:
        chat = self.chat_app.chat
        route = chat.route
        used = context_used(chat.conversation, chat.conversation.tip, route)
        new = part_tokens(chat.outbox.draft.parts(), route.family.sight)
        tokens = used.tokens + new
        amount = ("~" if used.estimated or new else "") + short_count(tokens)
        if route.window:
            full = min(math.ceil(tokens / route.window * _BAR), _BAR)
            bar = [Span("━" * full, "accent"), Span("─" * (_BAR - full), "border")]
            of = [Span(amount), Span(f" / {short_count(route.window)}", "muted")]
            yield spread([Span("Context  "), *bar], of, width)
        else:
            yield _fact("Context", [Span(amount)], width)
        if (tier := route.family.doubles_above) and tokens > tier * 0.9:
            verb = "are doubled" if tokens > tier else "will double"
            yield from wrap([Span(f"! Prices {verb} above {short_count(tier)}", "warning")], width)

    def _usage(self, width: int) -> Iterator[Row]:
        chat = self.chat_app.chat
        if usage := next((turn.usage for turn in reversed(chat.branch) if turn.usage), None):
            last = f"{short_count(usage.input)} in · {short_count(usage.output)} out"
            yield _fact("Last turn", [Span(last)], width)
            if usage.reasoning:
                yield _fact("Reasoning", [Span(short_count(usage.reasoning))], width)
            yield _fact("Cached", [Span(f"{usage.cached / max(usage.input, 1):.0%}")], width)
        if (cost := total_cost(chat.conversation)) is not None:
            yield _fact("Cost", [Span(short_cost(cost))], width)


def _fact(label: str, value: Sequence[Span], width: int) -> Row:
    return spread([Span(label)], value, width)


def _word(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "auto" if value is None else one_line(str(value), 18)

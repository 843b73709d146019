"""The parameters as they will really be sent, and what the conversation has used."""

from collections.abc import Callable, Iterator, Sequence

from textual import events

from minichat.chat.choices import depth_name, options, shown, stepped
from minichat.chat.figures import Spending
from minichat.config.route import Route, why_no_web
from minichat.core.language import phrase, tr, translated
from minichat.core.params import Params
from minichat.core.text import one_line, short_cost, short_count
from minichat.render.layout import BLANK, indented, padded, spread
from minichat.render.rows import Row, Span
from minichat.render.wrap import cells, wrap
from minichat.ui.base_app import Perform, app_of
from minichat.ui.widgets.rows import RowsWidget
from minichat.wording.models import model_label

WIDTH, _BAR = 36, 9
LABELS = {
    "temperature": phrase("Temperature"),
    "top_p": phrase("Top p"),
    "max_tokens": phrase("Max output"),
    "system": phrase("System prompt"),
    "stream": phrase("Streaming"),
    "tools": phrase("File tools"),
    "web": phrase("Web search"),
    "detail": phrase("Media detail"),
    "fps": phrase("Video fps"),
    "max_side": phrase("Longest side"),
    "original": phrase("Original media"),
    "video": phrase("Video"),
    "with_hidden": phrase("Hidden content"),
    "encoding": phrase("Encoding"),
    "speech": phrase("Transcribe"),
}
_GROUPS: dict[str, tuple[str, ...]] = {
    phrase("Answer"): ("temperature", "top_p", "max_tokens", "system", "stream"),
    phrase("Tools"): ("tools", "web"),
    phrase("Files"): (
        "detail", "fps", "max_side", "original", "video", "with_hidden", "encoding", "speech",
    ),
}  # fmt: skip
_DEFAULTS = Params()

# The parameter or group that a row is about, the row, and where each of its options ends.
_Line = tuple[str, Row, list[tuple[int, object]]]


class Sidebar(RowsWidget):
    """A group lists what differs from the defaults, and all of it when it is entered."""

    margin = ""

    _route: Route
    _chosen: Params
    _spending: Spending

    def __init__(self, on_choose: Callable[[str, object], None]) -> None:
        """`on_choose` is called at once, so that a run of keys steps from the newest value."""
        super().__init__()
        self._choose = on_choose
        self._cursor = 0
        self._open_group = ""
        self._is_filled = self._has_keys = False
        self._hits: list[tuple[str, list[tuple[int, object]]]] = []  # by row: where options end

    @property
    def _names(self) -> list[str]:
        return ["model", "protocol", depth_name(self._route), *LABELS]

    def show(self, route: Route, chosen: Params, spending: Spending) -> None:
        self._chosen = chosen
        self._route = route
        self._spending = spending
        self._is_filled = True
        self.update()

    def show_focus(self, *, has_keys: bool) -> None:
        self._has_keys = has_keys
        self._open_group = self._group_at_cursor() if has_keys else ""
        self.update()

    def _group_at_cursor(self) -> str:
        name = self._names[self._cursor] if self._is_filled else ""
        return next((group for group, names in _GROUPS.items() if name in names), "")

    def press(self, key: str) -> bool:
        name = self._names[self._cursor]
        if key in ("up", "down"):
            self._cursor = (self._cursor + (1 if key == "down" else -1)) % len(self._names)
            self._open_group = self._group_at_cursor()
        elif key in ("left", "right"):
            if options(self._route, name):
                self._choose(name, stepped(self._route, name, 1 if key == "right" else -1))
        elif key in ("enter", "space"):
            self._activate(name)
        else:
            return False
        self.update()
        return True

    def on_click(self, event: events.Click) -> None:
        if event.y >= len(self._hits):
            return
        name, ends = self._hits[event.y]
        if name in _GROUPS:
            self._open_group = "" if name == self._open_group else name
            self._cursor = self._names.index(_GROUPS[name][0]) if self._open_group else 0
            self.update()
            return
        if name in self._names:
            self._cursor = self._names.index(name)
        clicked = [value for end, value in ends if event.x - 2 < end]
        if clicked:
            self._choose(name, clicked[0])
        elif name and not ends:
            self._activate(name)

    def _activate(self, name: str) -> None:
        if options(self._route, name):
            self._choose(name, stepped(self._route, name))
        else:
            self.post_message(Perform(name))

    def rows(self, width: int, height: int) -> Sequence[Row]:
        self._hits = []
        if not self._is_filled:
            return []
        border = Span("│", "accent" if self._has_keys else "border")
        rows: list[Row] = []
        cursor_row = 0
        lines = [("", BLANK, []), *self._lines(width - 4)]
        while len(lines) > height and ("", BLANK, []) in lines:
            lines.remove(("", BLANK, []))
        for name, row, ends in lines:
            cursor = " "
            if self._has_keys and name == self._names[self._cursor] and not (ends or cursor_row):
                cursor = "›"
                cursor_row = len(rows) + 1
                row = padded(row, width - 4, "selected")
            rows += indented([row], border, Span(cursor, "accent"))
            self._hits.append((name, ends))
        rows += indented([BLANK] * (height - len(rows)), border)
        skip = max(cursor_row + 1 - height, 0)
        self._hits = self._hits[skip:]
        return rows[skip:]

    def _lines(self, width: int) -> Iterator[_Line]:
        route, label = self._route, app_of(self).keymap.label
        model = model_label(route.params.model) or tr("no model")
        provider = one_line(translated(route.provider.label))
        names = [Span(" " + model, "bold"), Span(f" · {provider}", "muted")]
        titles = {"protocol": tr("Protocol"), "effort": tr("Effort"), "thinking": tr("Thinking")}
        yield "model", _heading(tr("Model"), Span(label("model"), "accent"), width), []
        yield "model", spread(names, [], width), []
        for name, action in (("protocol", "protocol"), (depth_name(route), "effort")):
            yield "", BLANK, []
            yield name, _heading(titles[name], Span(label(action), "accent"), width), []
            yield from ((name, row, ends) for row, ends in self._options(name, width))
        yield "", BLANK, []
        for group in _GROUPS:
            yield from self._group(group, width)
        yield "", BLANK, []
        yield "", _heading(tr("This chat"), Span(""), width), []
        yield from (("context", row, []) for row in self._context_rows(width))
        yield from (("", row, []) for row in self._usage(width))

    def _group(self, group: str, width: int) -> Iterator[_Line]:
        is_open = group == self._open_group
        names = [name for name in _GROUPS[group] if is_open or self._differs(name)]
        state = "▾" if is_open else "▸"
        if not names:
            state = f"{tr('defaults')} {state}"
        yield group, _heading(translated(group), Span(state, "muted"), width), []
        for name in names:
            yield name, _fact(translated(LABELS[name]), self._value(name), width), []

    def _differs(self, name: str) -> bool:
        is_default = getattr(self._chosen, name) in (getattr(_DEFAULTS, name), "default")
        return not is_default or name in self._route.adjusted

    def _value(self, name: str) -> list[Span]:
        route = self._route
        value = shown(route, name)
        if value not in (None, ""):
            text = _word(value)
        elif name == "system":
            text = tr("none")
        else:
            text = tr("default")
        is_quiet = value in (None, "", "default") or value is False
        span = Span(text, "muted" if is_quiet else "")
        if name == "web" and why_no_web(route.provider, route.protocol):
            return [Span(tr("not available"), "warning" if name in route.adjusted else "muted")]
        if name in route.adjusted:
            return [span, Span(" " + tr("(limit)"), "warning")]
        if name not in route.fixed_params:
            return [span]
        fixed = route.fixed_params[name]
        if value in (None, fixed):
            return [Span(tr("fixed at {fixed:g}", fixed=fixed), "muted")]
        return [Span(tr("{value}, fixed at {fixed:g}", value=text, fixed=fixed), "warning")]

    def _options(self, name: str, width: int) -> Iterator[tuple[Row, list[tuple[int, object]]]]:
        route = self._route
        spans: list[Span] = []
        ends: list[tuple[int, object]] = []
        for value in options(route, name):
            word = _word(value)
            if cells([*spans, Span(word)]) + 2 > width:
                yield Row(tuple(spans)), ends
                spans, ends = [], []
            if value == shown(route, name):
                spans += [Span(f" {word} ", "selected")]
            else:
                spans.append(Span(f" {word} ", "muted"))
            ends.append((cells(spans), value))
        yield Row(tuple(spans)), ends

    def _context_rows(self, width: int) -> Iterator[Row]:
        spending = self._spending
        amount = ("~" if spending.estimated else "") + short_count(spending.tokens)
        if spending.window:
            full = min(round(spending.tokens / spending.window * _BAR), _BAR)
            bar = [Span("━" * full, "success"), Span("─" * (_BAR - full), "border")]
            of = [Span(amount), Span(f" / {short_count(spending.window)}", "muted")]
            yield spread([Span(f" {tr('Context')} "), *bar], of, width)
        else:
            yield _fact(tr("Context"), [Span(amount)], width)
        if spending.doubling:
            tier = short_count(self._route.family.doubles_above or 0)
            past = tr("! Prices are doubled above {tokens}", tokens=tier)
            near = tr("! Prices will double above {tokens}", tokens=tier)
            yield from wrap([Span(past if spending.doubling == "past" else near, "warning")], width)

    def _usage(self, width: int) -> Iterator[Row]:
        spending, usage = self._spending, self._spending.last
        if spending.project_tokens is not None:
            yield _fact(tr("Project"), [Span(f"~{short_count(spending.project_tokens)}")], width)
        if usage:
            last = tr(
                "{input} in · {output} out",
                input=short_count(usage.input),
                output=short_count(usage.output),
            )
            yield _fact(tr("Last turn"), [Span(last)], width)
            yield _fact(tr("Cached"), [Span(f"{spending.cached_share:.0%}")], width)
        if spending.cost is not None:
            yield _fact(tr("Cost"), [Span(short_cost(spending.cost))], width)


def _heading(title: str, right: Span, width: int) -> Row:
    return spread([Span(title, "muted")], [right], width)


def _fact(label: str, value: Sequence[Span], width: int) -> Row:
    return spread([Span(" " + label)], value, width)


def _word(value: object) -> str:
    if isinstance(value, bool):
        return tr("on") if value else tr("off")
    if value in (None, "auto"):
        return tr("auto")
    return tr("default") if value == "default" else one_line(str(value), 18)

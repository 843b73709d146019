"""What an empty chat shows: what can be dropped, where to go on, and what its project gives."""

from collections.abc import Sequence
from itertools import groupby

from minichat.attach.describe import about_tokens, estimate_tokens
from minichat.chat.start import Recent
from minichat.config.route import Route
from minichat.core.language import tr
from minichat.core.parts import Attachment
from minichat.core.text import one_line, short_date
from minichat.render.buttons import clickable
from minichat.render.layout import BLANK, indented, spread
from minichat.render.rows import Row, Span
from minichat.render.sections import Drawn, Section
from minichat.render.transcript.attachments import chip_rows
from minichat.render.wrap import wrap
from minichat.ui.keymap import Keymap, key_label
from minichat.ui.widgets.hints import action_hints

FIRST_RECENT = 5  # F5 opens the first
_MOST_LINES = 6
_COLUMN = 60
_WORDMARK = (  # only in the lines that every terminal joins up, whatever its font
    "┌┬┐ ┬ ┌┐┬ ┬ ┌── ┬ ┬ ┌─┐ ─┬─",
    "│││ │ │││ │ │   ├─┤ ├─┤  │ ",
    "┴ ┴ ┴ ┴└┘ ┴ └── ┴ ┴ ┴ ┴  ┴ ",
)


def start_page(parts: Sequence[Drawn], height: int) -> list[Section]:
    """One column in the middle of the pane, under the wordmark if there is room for that."""

    def draw(width: int) -> list[Row]:
        column = min(width, _COLUMN)
        rows: list[Row] = []
        for part in parts:
            rows += [BLANK, *part.rows(column)]
        if len(rows) + len(_WORDMARK) <= height and column >= len(_WORDMARK[0]):
            rows[:0] = [Row((Span(line, "heading", ""),)) for line in _WORDMARK]
        above = [BLANK] * ((height - len(rows)) // 3)
        return above + indented(rows, Span(" " * ((width - column) // 2), "", ""))

    return [Drawn(draw)]


def invitation(*, scripted: bool) -> Drawn:
    lead = tr("What's on your mind?")
    if scripted:
        lead = tr("This is the demo: its replies are scripted.")
    drop = tr("Drop in a picture, a video, a PDF, a document or a folder.")
    return Drawn(
        lambda width: wrap([Span(lead, "bold")], width) + wrap([Span(drop, "muted")], width)
    )


def first_keys(keymap: Keymap) -> Drawn:
    """For someone with no history yet."""
    keys = [
        ("model", tr("choose a model")),
        ("effort", tr("set how hard it thinks")),
        ("newline", tr("start a new line")),
        ("palette", tr("search the commands")),
    ]

    def draw(width: int) -> list[Row]:
        rows = []
        for action, verb in keys:
            spans = action_hints(keymap, [(action, verb)])
            if spans:
                key, *words = spans
                rows += wrap([key._replace(text=key.text.ljust(10)), *words], width)
        return rows

    return Drawn(draw)


def recent_lists(keymap: Keymap, recent: Sequence[Recent]) -> list[Drawn]:
    keys = {key[-1]: key_label(key) for key in keymap.keys["recent"]}

    def listed(kind: str, numbered: Sequence[tuple[int, Recent]]) -> Drawn:
        title = Span(tr("Latest chats") if kind == "chat" else tr("Projects"), "muted")
        everything = action_hints(keymap, [("history", tr("history"))] if kind == "chat" else [])

        def draw(width: int) -> list[Row]:
            rows = [spread([title], everything, width, "─")]
            for number, each in numbered:
                right = [Span(f"{short_date(each.updated)}  " if each.updated else "", "muted")]
                right.append(Span(keys.get(str(number), ""), "accent"))
                row = spread([Span(one_line(each.title))], right, width)
                rows.append(Row(tuple(clickable(row.spans, "recent", str(number)))))
            return rows

        return Drawn(draw)

    groups = groupby(enumerate(recent, FIRST_RECENT), lambda pair: pair[1].kind)
    return [listed(kind, list(numbered)) for kind, numbered in groups]


def project_contents(chips: Sequence[Attachment], route: Route) -> Drawn:
    def draw(width: int) -> list[Row]:
        rows = wrap([Span(tr("The project's files go with your first message:"), "muted")], width)
        for chip in chips[:_MOST_LINES]:
            tokens = about_tokens(estimate_tokens(chip, route.family.vision))
            rows += chip_rows(chip, Span(""), [], width, tokens=tokens)
        if len(chips) > _MOST_LINES:
            rows.append(Row((Span(tr("and {count:,} more", count=len(chips) - _MOST_LINES)),)))
        return rows

    return Drawn(draw)


def agents_offer(keymap: Keymap, text: str) -> Drawn:
    lines = [one_line(line) for line in text.splitlines() if line.strip()]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = ["…"]

    def draw(width: int) -> list[Row]:
        lead = Span(tr("This folder has an AGENTS.md, which is not sent:"))
        quoted = [spread([Span("│ ", "border"), Span(line, "muted")], [], width) for line in lines]
        key = action_hints(keymap, [("remedy", tr("read it, and start a project with it"))])
        return [*wrap([lead], width), *quoted, *wrap(key, width)]

    return Drawn(draw)

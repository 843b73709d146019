"""What stands above the composer: notices, progress, the queue, chips and suggestions."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from textual import events

from minichat.core.draft import Paste
from minichat.core.events import Notice, Progress
from minichat.core.parts import Attachment
from minichat.core.text import one_line, progress_bar, short_size
from minichat.media.describe import price
from minichat.render.layout import BLANK, beside, hints, indented, padded, spread
from minichat.render.rows import Row, Span
from minichat.render.thumbnail import thumbnail
from minichat.render.turns import attachment_rows
from minichat.render.wrap import wrap
from minichat.ui.widgets.rows import RowsWidget

_MARKS = {"information": ("• ", "accent"), "warning": ("! ", "warning"), "error": ("✗ ", "error")}
_MOST_CHIPS, _MOST_QUEUED, _MOST_SUGGESTIONS = 4, 3, 7
_ROOM_FOR_GAP = 20
Click = Callable[[bool], object]  # told whether it fell on the row's right end


def notice_rows(notice: Notice, width: int) -> list[Row]:
    mark, role = _MARKS[notice.level]
    rows = wrap([Span(one_line(notice.text, 700))], width - 2)
    return indented(rows[:1], Span(mark, role)) + indented(rows[1:], Span("  "))


def paste_label(paste: Paste) -> str:
    lines = paste.text.rstrip("\n").count("\n") + 1
    count = "1 line" if lines == 1 else f"{lines:,} lines"
    return f"Pasted text · {count} · {short_size(len(paste.text.encode()))}"


def _gallery(files: Sequence[Attachment], width: int, height: int) -> list[Row]:
    previews = [file.preview for file in files if file.preview][-_MOST_CHIPS:]
    rows: list[Row] = []
    for preview in previews:
        rows = beside(rows, thumbnail(preview, max(width // len(previews) - 2, 1), height))
    return rows


class Tray(RowsWidget):
    margin = "  "

    def __init__(self) -> None:
        super().__init__()
        self.notices: list[Notice] = []
        self.progress = Progress()
        self._content: list[tuple[Row, Click | None]] = []
        self.height = 0
        self.display = False

    def sync(self) -> None:
        width = max(self.chat_app.main.column_width - 2 * len(self.margin), 10)
        self._content = [
            *((row, None) for notice in self.notices for row in notice_rows(notice, width)),
            *((row, None) for row in self._waiting(width)),
            *self._chips(width),
            *self._suggestions(width),
        ]
        main = self.chat_app.main
        if self._content and main.reasoning.display and main.size.height >= _ROOM_FOR_GAP:
            self._content.insert(0, (BLANK, None))
        if self.height != len(self._content):
            self.height = len(self._content)
            self.set_height(self.height)
            main.reasoning.fit()
        self.update()

    def rows(self, width: int, height: int) -> Sequence[Row]:
        return [row for row, _ in self._content[-height:]]

    def on_click(self, event: events.Click) -> None:
        shown = self._content[-self.outer_size.height :]
        if event.y < len(shown) and (click := shown[event.y][1]):
            click(event.x >= self.outer_size.width - 5)

    def _waiting(self, width: int) -> Iterator[Row]:
        outbox, label = self.chat_app.chat.outbox, self.chat_app.keymap.label
        if (progress := self.progress).label:
            left = [Span(one_line(progress.label))]
            right = hints([(label("back"), "cancel")])
            if progress.fraction is not None:
                bar = f"{progress_bar(progress.fraction)} {progress.fraction:.0%} "
                left.insert(0, Span(bar, "accent"))
            if progress.until:
                seconds = math.ceil(max(progress.until - time.monotonic(), 0))
                right.insert(0, Span(f"in {seconds} s  ", "accent"))
            yield spread(left, right, width)
        if outbox.sending and outbox.sending.jobs:
            words = one_line(outbox.sending.draft.text)
            yield spread([Span("◌ Sending  ", "accent"), Span(words, "muted")], [], width)
        hidden = len(outbox.queue) - _MOST_QUEUED
        if hidden > 0:
            yield Row((Span(f"↳ {hidden} more queued", "muted"),))
        for message in outbox.queue[-_MOST_QUEUED:]:
            words = one_line(message.draft.text) or "(attachments)"
            last = message is outbox.queue[-1]
            back = hints([(label("recall_older"), "take back")] if last else [])
            yield spread([Span("↳ Queued  ", "accent"), Span(words, "muted")], back, width)
        if outbox.draft.replaces:
            words = "Editing an earlier prompt: sending makes a new branch"
            yield spread([Span(words, "accent")], hints([(label("back"), "cancel")]), width)

    def _chips(self, width: int) -> Iterator[tuple[Row, Click | None]]:
        app = self.chat_app
        outbox = app.chat.outbox
        chips = outbox.draft.chips
        height = max(min(app.main.size.height // 7, 5), 1)
        if len(chips) > 1:  # their pictures share one band
            yield from ((row, None) for row in _gallery(outbox.draft.attachments, width, height))
            height = 0
        if (hidden := len(chips) - _MOST_CHIPS) > 0:
            more = Row((Span(f"{hidden} more · /chips lists them all", "muted"),))
            yield more, lambda _: app.perform("chips")
        for number, chip in list(enumerate(chips, 1))[-_MOST_CHIPS:]:
            if isinstance(chip, Paste):
                rows = wrap([Span("▤ ", "accent"), Span(paste_label(chip))], width - 3)
            else:
                tokens = f" · {price(chip, app.chat.route)}"
                rows = attachment_rows(chip, width - 3, height, Span(tokens, "muted"))
            rows[0] = Row((*padded(rows[0], width - 1).spans, Span("×", "muted")))
            yield from ((row, partial(self._chip_clicked, chip, number)) for row in rows)
        if outbox.jobs:
            names = one_line(", ".join(job.get_name() for job in outbox.jobs))
            yield Row((Span(f"◌ Attaching {names}", "muted"),)), None

    def _chip_clicked(self, chip: Attachment | Paste, number: int, on_cross: bool) -> None:
        if on_cross:
            self.chat_app.chat.outbox.remove(chip)
        else:
            self.chat_app.perform("chips", str(number))

    def _suggestions(self, width: int) -> Iterator[tuple[Row, Click | None]]:
        composer = self.chat_app.main.composer
        found, chosen = composer.suggestions, composer.chosen
        first = max(min(chosen - _MOST_SUGGESTIONS // 2, len(found) - _MOST_SUGGESTIONS), 0)
        column = min(max((len(each.label) for each in found), default=0) + 2, 28)
        for n, each in list(enumerate(found))[first : first + _MOST_SUGGESTIONS]:
            name = one_line(each.label).ljust(column if each.note else 0)
            left = [Span("› " if n == chosen else "  ", "accent")]
            left += [Span(name, "accent bold" if n == chosen else ""), Span(each.note, "muted")]
            row = padded(spread(left, [], width), width, "surface" if n == chosen else "")
            yield row, partial(lambda n, _: composer.accept(n), n)

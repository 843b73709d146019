"""What stands above the composer: notices, progress, the queue, chips and suggestions."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textual import events
from textual.message import Message

from minichat.attach.describe import about_tokens, context_warning, estimate_tokens
from minichat.chat.composing.attaching import Offer
from minichat.chat.cost_check import Forecast, cost_question
from minichat.config.route import Route
from minichat.core.draft import Draft, Paste
from minichat.core.events import Notice, Progress
from minichat.core.language import phrase, tr, translated
from minichat.core.parts import Attachment
from minichat.core.text import one_line, progress_bar, short_cost
from minichat.core.turns import Usage
from minichat.render.layout import BLANK, MARKS, key_at, marked_rows, padded, spread
from minichat.render.pictures.placement import STRIP_FRAMES, Pictures
from minichat.render.rows import MEASURE, Row, Span
from minichat.render.transcript.attachments import band, chip_rows, file_at
from minichat.render.transcript.branch import size_label
from minichat.render.wrap import cells, wrap
from minichat.ui.base_app import Perform, app_of
from minichat.ui.suggestions import Suggestion
from minichat.ui.widgets.hints import action_hints
from minichat.ui.widgets.rows import RowsWidget

_MOST_CHIPS, _MOST_QUEUED, _MOST_SUGGESTIONS = 4, 3, 7
_NOTABLE_COST = 0.01  # dollars

# A row, with what a click on it stands for: a chip, a suggestion's index or an action.
_Line = tuple[Row, Attachment | Paste | int | str | None]


class TrayContent(NamedTuple):
    route: Route
    draft: Draft
    notices: Sequence[Notice]
    progress: Progress
    offer: Offer | None
    cost: Forecast | None  # of a message that waits to be confirmed
    converting: Sequence[str]  # the names of the draft's unfinished files
    sending: Draft | None  # a message that waits for its files
    queue: Sequence[Draft]
    suggestions: Sequence[Suggestion]
    chosen: int  # among the suggestions


def notice_rows(notice: Notice, width: int) -> list[Row]:
    return marked_rows(MARKS[notice.level], [Span(one_line(translated(notice.text), 700))], width)


def paste_label(paste: Paste) -> str:
    return tr("Pasted text · {size}", size=size_label(paste.text))


class Tray(RowsWidget):
    margin = "  "

    class ChipClicked(Message):
        def __init__(self, chip: Attachment | Paste, *, on_cross: bool) -> None:
            super().__init__()
            self.chip = chip
            self.on_cross = on_cross

    class PictureClicked(Message):
        def __init__(self, file: Attachment) -> None:
            super().__init__()
            self.file = file

    class SuggestionClicked(Message):
        def __init__(self, index: int) -> None:
            super().__init__()
            self.index = index

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[_Line] = []
        self._files: Sequence[Attachment] = ()
        self.display = False

    @property
    def height(self) -> int:
        return len(self._lines)

    def show(self, content: TrayContent, width: int, picture_height: int, *, gap: bool) -> None:
        """It becomes as tall as its content. With `gap`, an empty row comes first."""
        width = max(width - 2 * len(self.margin), 10)
        self._files = content.draft.attachments
        plain = [row for notice in content.notices for row in notice_rows(notice, width)]
        self._lines = [
            *((row, None) for row in [*plain, *self._waiting(content, width)]),
            *self._cost_question(content.cost, width),
            *self._offer(content.offer, width),
            *_chips(content, app_of(self).graphics.pictures, width, picture_height),
            *self._speech_hint(content),
            *_suggestions(content, width),
        ]
        if self._lines and gap:
            self._lines.insert(0, (BLANK, None))
        self.set_height(self.height)
        self.update()

    def rows(self, width: int, height: int) -> Sequence[Row]:
        return [row for row, _ in self._lines[-height:]]

    def on_click(self, event: events.Click) -> None:
        shown = self._lines[-self.outer_size.height :]
        if event.y >= len(shown):
            return
        row, meaning = shown[event.y]
        if self.perform_at(row, event.x):
            return
        number = file_at(row, event.x - len(self.margin))
        if number is not None:
            self.post_message(self.PictureClicked(self._files[number]))
            return
        match meaning:
            case str(action_id):
                self.post_message(Perform(action_id))
            case int(index):
                self.post_message(self.SuggestionClicked(index))
            case Attachment() | Paste() as chip:
                on_cross = key_at(row, event.x - len(self.margin)) == "remove"
                self.post_message(self.ChipClicked(chip, on_cross=on_cross))

    def _hints(self, *pairs: tuple[str, str]) -> list[Span]:
        return action_hints(app_of(self).keymap, pairs)

    def _waiting(self, content: TrayContent, width: int) -> Iterator[Row]:
        progress = content.progress
        if progress.label:
            left = [Span(one_line(translated(progress.label)))]
            right = self._hints(("back", tr("cancel")))
            if progress.fraction is not None:
                bar = f"{progress_bar(progress.fraction)} {progress.fraction:.0%} "
                left.insert(0, Span(bar, "success"))
            if progress.until:
                seconds = math.ceil(max(progress.until - time.monotonic(), 0))
                right.insert(0, Span(tr("in {seconds} s", seconds=seconds) + "  ", "muted"))
            yield spread(left, right, width)
        if content.sending is not None:
            words = one_line(content.sending.text)
            yield spread([Span(f"◌ {tr('Sending')}  "), Span(words, "muted")], [], width)
        hidden = len(content.queue) - _MOST_QUEUED
        if hidden > 0:
            yield Row((Span(tr("↳ {count} more queued", count=hidden), "muted"),))
        for draft in content.queue[-_MOST_QUEUED:]:
            words = one_line(draft.text) or tr("(attachments)")
            back = []
            if draft is content.queue[-1]:
                back.append(("recall_older", tr("take back")))
            yield spread(
                [Span(f"↳ {tr('Queued')}  "), Span(words, "muted")], self._hints(*back), width
            )
        if content.draft.replaces:
            words = tr("Editing an earlier prompt: sending makes a new branch")
            yield spread([Span(words, "warning")], self._hints(("back", tr("cancel"))), width)

    def _speech_hint(self, content: TrayContent) -> Iterator[_Line]:
        unheard = any(file.sound == "unheard" for file in content.draft.attachments)
        if unheard and not content.progress.label:
            yield Row(tuple(self._hints(("transcribe", tr("transcribe the sound"))))), None

    def _cost_question(self, forecast: Forecast | None, width: int) -> Iterator[_Line]:
        if not forecast:
            return
        question = Notice(cost_question(forecast), "warning")
        yield from ((row, None) for row in notice_rows(question, width))
        keys = [("remedy", tr("send")), ("back", tr("no"))]
        yield Row((Span("  "), *self._hints(*keys))), None

    def _offer(self, offer: Offer | None, width: int) -> Iterator[_Line]:
        if not offer:
            return
        from minichat.files.private import WORDING

        for file in offer.files[:_MOST_CHIPS]:
            question = phrase(
                "{name} is {private}. Attach it all the same?",
                name=file.source.name,
                private=WORDING[file.reason],
            )
            yield from ((row, None) for row in notice_rows(Notice(question, "warning"), width))
        if len(offer.files) > _MOST_CHIPS:
            more = "  " + tr(
                "And {count} more private files.", count=len(offer.files) - _MOST_CHIPS
            )
            yield Row((Span(more, "warning"),)), None
        keys = [("remedy", tr("attach"))]
        if offer.holds is not None:
            keys.append(("send", tr("send only the text")))
        keys.append(("back", tr("no")))
        yield Row((Span("  "), *self._hints(*keys))), None


def _gallery(files: Sequence[Attachment], pictures: Pictures, width: int, height: int) -> list[Row]:
    shown = [(n, file) for n, file in enumerate(files) if pictures.shows(file)][-_MOST_CHIPS:]
    shares = [STRIP_FRAMES if file.is_video else 1 for _, file in shown]
    tiles = []
    for (n, file), share in zip(shown, shares, strict=True):
        room = max(width * share // sum(shares) - 2, 1)
        tiles.append(pictures.rows(file, room, height, f"file:{n}"))
    return band(tiles)


def _chips(content: TrayContent, pictures: Pictures, width: int, height: int) -> Iterator[_Line]:
    chips = content.draft.chips
    if len(chips) > 1:  # their pictures share one band
        yield from (
            (row, None) for row in _gallery(content.draft.attachments, pictures, width, height)
        )
        height = 0
    hidden = len(chips) - _MOST_CHIPS
    if hidden > 0:
        yield (
            Row((Span(tr("{count} more · /chips lists them all", count=hidden), "muted"),)),
            "chips",
        )
    drawn = []
    for chip in chips[-_MOST_CHIPS:]:
        if isinstance(chip, Paste):
            rows = wrap([Span("▤ ", "muted"), Span(paste_label(chip))], width - 3)
        else:
            picture = pictures.rows(chip, (width - 3) // 2, height, "file:0")
            tokens, warning = _weight(chip, content.route)
            rows = chip_rows(chip, warning, picture, width - 3, tokens=tokens)
        drawn.append((chip, rows))
    widest = max((cells(row.spans) for _, rows in drawn for row in rows), default=0)
    for chip, rows in drawn:
        rows[0] = Row((*padded(rows[0], widest).spans, Span(" × ", "muted key:remove")))
        yield from ((row, chip) for row in rows)
    if content.converting:
        names = one_line(", ".join(content.converting))
        yield Row((Span(tr("◌ Attaching {names}", names=names), "muted"),)), None


def _weight(chip: Attachment, route: Route) -> tuple[str, Span]:
    """Its tokens, with their cost if that is worth a thought, and a warning if they are many."""
    tokens = estimate_tokens(chip, route.family.vision)
    words = translated(about_tokens(tokens))
    cost = route.cost(Usage(input=tokens))
    if cost and cost >= _NOTABLE_COST:
        words += f" · {short_cost(cost)}"
    return words, Span(translated(context_warning(tokens, route.window)), "warning")


def _suggestions(content: TrayContent, width: int) -> Iterator[_Line]:
    found, chosen = content.suggestions, content.chosen
    if not found:
        return
    first = max(min(chosen - _MOST_SUGGESTIONS // 2, len(found) - _MOST_SUGGESTIONS), 0)
    column = min(max(cells([Span(each.label)]) for each in found) + 2, 20)
    inner = min(width, MEASURE) - 2
    side = Span("│", "border")
    yield Row((Span(f"╭{'─' * inner}╮", "border"),)), None
    for n, each in list(enumerate(found))[first : first + _MOST_SUGGESTIONS]:
        name = Span(one_line(each.label))
        left = [Span("› " if n == chosen else "  "), name]
        if each.note:
            gap = " " * max(column - cells([name]), 1)
            left += [Span(gap), Span(translated(each.note), "muted")]
        row = spread(left, [Span(f"{each.key} ", "muted")], inner)
        yield Row((side, *padded(row, inner, "selected" if n == chosen else "").spans, side)), n
    place = f" {chosen + 1}/{len(found)} " if len(found) > _MOST_SUGGESTIONS else ""
    rule = "─" * (inner - len(place) - 1)
    yield Row((Span(f"╰{rule}", "border"), Span(place, "muted"), Span("─╯", "border"))), None

"""A reply while it streams: it is read, shown and saved once a frame, not once a delta."""

import asyncio
from collections.abc import Callable

from minichat.chat.record import Record
from minichat.core.builder import Piece, TurnBuilder
from minichat.core.events import Grew
from minichat.core.loops import LoopWatch
from minichat.core.parts import Opaque
from minichat.core.searches import Search, is_query, searches_in
from minichat.core.think_tags import LeakSplitter, Split
from minichat.core.tokens import estimate_tokens
from minichat.core.turns import Timing, Turn
from minichat.wire.throttle import ReadThrottle

# Times are in seconds.
_FRAME = 0.0315
_UNWATCHED_FRAME = 0.25
_SAVE_EVERY = 0.4
_READ_TIME = 0.002  # for the data that has gathered when the throttle opens
_FLOOD_BYTES = 32_000  # more than this in a frame is a backlog, and is read at full speed
_SLOW_AFTER = 3  # frames without a flood
_ARGUMENTS_SHOWN = 400


class Live:
    """Turns what a `TurnBuilder` has gathered into events, saves it, and watches for a loop."""

    def __init__(self, turn: Turn, record: Record) -> None:
        self._turn_id = turn.id
        self._record = record
        self._loop = asyncio.get_running_loop()
        self.tokens = 0  # estimated
        self.reasoning_tokens = 0  # estimated
        self.thinking = False
        self._frame: asyncio.TimerHandle | None = None
        self._save: asyncio.TimerHandle | None = None
        self._unsaved: list[Piece] = []
        self._splitter = LeakSplitter(turn.may_hold_reasoning)
        self._reasoning_watch = LoopWatch()
        self._answer_watch = LoopWatch()
        self.looped = False
        self.on_loop: Callable[[], None] | None = None
        self._calls: dict[int, tuple[str, str]] = {}
        self._blocks: dict[int, Opaque] = {}  # the server's own, by slot
        self._searches: tuple[Search, ...] = ()
        self._has_text = False
        self._gap = ""  # what is said after a search begins a new paragraph, as in `Turn.text`
        self._thinking_slot: int | None = None
        # Times on the loop's clock, or 0 for not yet.
        self._next_frame = 0.0
        self._first_output = 0.0
        self._thought_until = 0.0
        self._slow_frames = 0  # in a row
        self._frame_bytes = 0
        self.follow(TurnBuilder())

    def follow(self, turn: TurnBuilder) -> None:
        """Begin an attempt."""
        self._turn = turn
        self._began = self._last_output = self._loop.time()

    @property
    def timing(self) -> Timing:
        return Timing(
            first_token=self._seconds_until(self._first_output),
            thought=self._seconds_until(self._thought_until),
            total=self._seconds_until(self._loop.time()),
        )

    @property
    def silence(self) -> float:
        return self._loop.time() - self._last_output

    def on_data(self, size: int, throttle: ReadThrottle) -> None:
        self._frame_bytes += size
        if not self._frame:
            due = self._next_frame
            if self._loop.time() < due:
                due += _READ_TIME
            self._frame = self._loop.call_at(due, self._end_frame, throttle)
        self._loop.call_soon(self._pause_reading, throttle)  # once the next read is waiting

    def end(self) -> None:
        """Show what is left. Saving it is the business of the finished turn."""
        self._show()
        held = self._splitter.feed("", last=True)
        if any(held):
            self._tell(held)
        if self._save:
            self._save.cancel()

    def _seconds_until(self, moment: float) -> float:
        if not moment:
            return 0.0
        return round(moment - self._began, 3)

    def _end_frame(self, throttle: ReadThrottle) -> None:
        self._show()
        if self._frame_bytes > _FLOOD_BYTES:
            self._slow_frames = 0
        else:
            self._slow_frames += 1
        self._frame_bytes = 0
        self._pause_reading(throttle)

    def _pause_reading(self, throttle: ReadThrottle) -> None:
        """Let a slow stream gather in the socket until the next frame, which saves wake-ups."""
        is_slow = self._slow_frames > _SLOW_AFTER and self._frame_bytes <= _FLOOD_BYTES
        if is_slow and self._loop.time() < self._next_frame:
            throttle.shut_until(self._next_frame)

    def _show(self) -> None:
        if self._frame:
            self._frame.cancel()
            self._frame = None
        pieces = self._turn.news()
        if not pieces:
            return
        now = self._loop.time()
        self._next_frame = now + (_FRAME if self._record.watched else _UNWATCHED_FRAME)
        self._unsaved += pieces
        if not self._save:
            self._save = self._loop.call_later(_SAVE_EVERY, self._write)
        searches = self._searches
        split = self._take_pieces(pieces)
        reasoning, text = split.reasoning, split.answer
        if searches == self._searches and not any(piece.text or piece.name for piece in pieces):
            return
        self._first_output = self._first_output or now
        self._last_output = now
        self.thinking = bool(reasoning) and not text
        if reasoning:
            self._thought_until = now
        self.reasoning_tokens += estimate_tokens(reasoning)
        self.tokens += sum(estimate_tokens(piece.text) for piece in pieces)
        self._tell(split)
        if split.retracts:
            self._answer_watch = LoopWatch()
        if self._reasoning_watch.looping(reasoning) or self._answer_watch.looping(text):
            self.looped = True
            if self.on_loop:
                self.on_loop()

    def _tell(self, split: Split) -> None:
        news = Grew(
            self._turn_id,
            reasoning=split.reasoning,
            text=split.answer,
            calls=tuple(self._calls.values()),
            unsure=self._splitter.unsure,
            retracts=split.retracts,
            searches=self._searches,
        )
        self._record.emit(news)

    def _take_pieces(self, pieces: list[Piece]) -> Split:
        """The new reasoning and text. Calls and searches are noted on the way."""
        reasoning = text = ""
        retracts = False
        for piece in pieces:
            if piece.kind == "text" and piece.text:
                split = self._splitter.feed(self._gap + piece.text)
                self._has_text = True
                self._gap = ""
                reasoning += split.reasoning
                if split.retracts:
                    text = ""
                    retracts = True
                text += split.answer
            elif piece.kind == "reasoning" and piece.text:
                self._splitter.untagged = False
                if self._thinking_slot not in (None, piece.slot):
                    reasoning += "\n\n"  # another block of thinking begins
                reasoning += piece.text
                self._thinking_slot = piece.slot
            elif piece.kind == "call":
                so_far = self._calls.get(piece.slot, ("", ""))[1]
                self._calls[piece.slot] = piece.name, (so_far + piece.text)[:_ARGUMENTS_SHOWN]
            elif piece.kind == "opaque" and piece.native:
                self._take_block(piece.slot, Opaque(piece.native))
        return Split(reasoning, text, retracts)

    def _take_block(self, slot: int, block: Opaque) -> None:
        if self._has_text and is_query(block) and slot not in self._blocks:
            self._gap = "\n\n"
        self._blocks[slot] = block
        self._searches = tuple(searches_in(self._blocks.values()))

    def _write(self) -> None:
        self._record.saver.append(self._turn_id, self._unsaved)
        self._save = None
        self._unsaved = []

"""Pictures among text: how they are drawn on this terminal, and which of them it holds."""

import math
import random
from collections.abc import Collection
from typing import NamedTuple

from minichat.core.parts import Attachment
from minichat.render.pictures import kitty
from minichat.render.pictures.abilities import Abilities, Way
from minichat.render.pictures.half_blocks import thumbnail
from minichat.render.rows import Row, Span

STRIP_FRAMES = 4
_BLOCK_LINES = 6  # a stored preview has no more to show
_KEPT_PIXELS = 12_000_000  # in the terminal, counting pictures that have left the view


class Placement(NamedTuple):
    """A picture at one size."""

    chip: Attachment
    columns: int
    lines: int
    pixels: tuple[int, int]

    @property
    def key(self) -> object:
        """Chips with the same content share one picture in the terminal."""
        return self.chip.sha256, self.columns, self.lines, self.pixels


class Pictures:
    """Owns the numbers that rows name pictures by, and the list of those sent to the terminal."""

    def __init__(self, setting: str = "auto", abilities: Abilities | None = None) -> None:
        self.setting = setting
        self.abilities = abilities or Abilities()
        self.screen_lines = 24
        self._numbers: dict[object, int] = {}
        self._placements: dict[int, Placement] = {}
        self._sent: dict[int, int] = {}  # each with its pixels, the longest out of view first
        # Under tmux, other windows of minichat share the terminal's numbers.
        self._next = random.randrange(kitty.NUMBERS)

    @property
    def way(self) -> Way:
        return self.abilities.inline_way(self.setting)

    @property
    def lines(self) -> int:
        """How tall a picture in the transcript may be."""
        if self.way != "kitty":
            return _BLOCK_LINES
        return min(max(self.screen_lines // 3, 4), 14)

    @property
    def look(self) -> object:
        """Changes whenever rows with pictures must be laid out again."""
        cell = self.abilities.cell if self.way == "kitty" else None
        return self.way, self.lines, cell

    def shows(self, chip: Attachment) -> bool:
        if self.draws_pixels(chip):
            return min(_size(chip)) > 0
        return self.way != "off" and chip.preview is not None

    def rows(self, chip: Attachment, columns: int, lines: int, style: str = "") -> list[Row]:
        """As large as fits, and no larger than it is. Reads no media."""
        if not self.shows(chip) or min(columns, lines) < 1:
            return []
        if self.draws_pixels(chip):
            placement = self._fitted(chip, min(columns, len(kitty.MARKS)), lines)
            number = self._numbers.get(placement.key)
            if number is None:
                number = self.new_number()
                self._numbers[placement.key] = number
                self._placements[number] = placement
            return kitty.rows(number, placement.columns, placement.lines, style)
        assert chip.preview
        return [
            Row(tuple(Span(text, f"{own} {style}", "") for text, own, _ in row.spans), "")
            for row in thumbnail(chip.preview, columns, min(lines, _BLOCK_LINES))
        ]

    def new_number(self) -> int:
        """Numbers go round, and the picture that last had this one is forgotten."""
        self._next = (self._next + 1) % kitty.NUMBERS
        old = self._placements.pop(self._next, None)
        if old:
            del self._numbers[old.key]
            self._sent.pop(self._next, None)
        return self._next

    def holds(self, number: int) -> bool:
        return number in self._sent

    def unsent(self, numbers: Collection[int]) -> dict[int, Placement]:
        missing = (n for n in numbers if n in self._placements and n not in self._sent)
        return {number: self._placements[number] for number in missing}

    def send(self, number: int, png: bytes, columns: int, lines: int) -> str:
        """What to write to the terminal, so that a picture's cells show it."""
        freeing = self.free([number])  # or its old size in cells would stay
        self._sent[number] = columns * lines * math.prod(self.abilities.cell)
        return freeing + kitty.transmit(number, png, columns, lines, tmux=self.abilities.tmux)

    def free(self, numbers: Collection[int] | None = None) -> str:
        """What to write, so that the terminal drops some pictures, or all of them."""
        held = [n for n in self._sent if numbers is None or n in numbers]
        for number in held:
            del self._sent[number]
        return "".join(kitty.delete(number, tmux=self.abilities.tmux) for number in held)

    def trim(self, in_view: Collection[int]) -> str:
        """Free the pictures that left the view longest ago, once there are too many."""
        for number in self._sent.keys() & in_view:
            self._sent[number] = self._sent.pop(number)  # moves it to the end
        excess = sum(self._sent.values()) - _KEPT_PIXELS
        dropped = []
        for number, pixels in self._sent.items():
            if excess > 0 and number not in in_view:
                dropped.append(number)
                excess -= pixels
        return self.free(dropped)

    def draws_pixels(self, chip: Attachment) -> bool:
        """From the file, as opposed to half blocks from its preview."""
        has_pixels = chip.is_video or chip.kind == "image" or (chip.preview and chip.original)
        return self.way == "kitty" and bool(has_pixels and chip.sha256)

    def _fitted(self, chip: Attachment, columns: int, lines: int) -> Placement:
        cell_width, cell_height = self.abilities.cell
        width, height = _size(chip)
        scale = min(columns * cell_width / width, lines * cell_height / height, 1)
        # Less a hundredth, so that a rounding error in an exact fit doesn't add a cell.
        columns = max(math.ceil(width * scale / cell_width - 0.01), 1)
        lines = max(math.ceil(height * scale / cell_height - 0.01), 1)
        return Placement(chip, columns, lines, (columns * cell_width, lines * cell_height))


def _size(chip: Attachment) -> tuple[int, int]:
    if chip.is_video:
        return chip.width * STRIP_FRAMES, chip.height
    if chip.kind == "text" and chip.preview:  # a PDF's page, which can be drawn at any size
        return chip.preview.width * 100, chip.preview.height * 100
    return chip.width, chip.height

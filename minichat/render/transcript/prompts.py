"""A prompt's words, on the tinted band that sets one turn apart from the next."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from minichat.render.layout import indented, padded
from minichat.render.rows import MEASURE, Block, Row, Span
from minichat.render.sections import Prose

_BAR = Span("┃ ", "muted", "")


class _OnBand(Struct, frozen=True, eq=False):
    block: Block

    @property
    def source(self) -> str:
        return self.block.source

    def rows(self, width: int) -> Sequence[Row]:
        rows = self.block.rows(min(max(width - len(_BAR.text), 2), MEASURE))
        return [padded(row, width, "band") for row in indented(rows, _BAR)]


class Prompt(Prose):
    """Its text is whole from the start."""

    @cached_property
    def _on_band(self) -> Sequence[Block]:
        return [_OnBand(block) for block in super().blocks]

    @property
    def blocks(self) -> Sequence[Block]:
        return self._on_band

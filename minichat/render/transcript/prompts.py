"""A prompt, on the tinted band that sets one turn apart from the next."""

from collections.abc import Callable, Sequence
from functools import cached_property

from msgspec import Struct

from minichat.render.layout import indented, padded
from minichat.render.rows import MEASURE, Block, Row, Span
from minichat.render.sections import Prose

_BAR = Span("┃ ", "muted", "")


def on_band(draw: Callable[[int], Sequence[Row]], width: int) -> list[Row]:
    rows = draw(min(max(width - len(_BAR.text), 2), MEASURE))
    return [padded(row, width, "band") for row in indented(rows, _BAR)]


class _OnBand(Struct, frozen=True, eq=False):
    block: Block

    @property
    def source(self) -> str:
        return self.block.source

    def rows(self, width: int) -> Sequence[Row]:
        return on_band(self.block.rows, width)


class Prompt(Prose):
    """Its text is whole from the start."""

    @cached_property
    def _on_band(self) -> Sequence[Block]:
        return [_OnBand(block) for block in super().blocks]

    @property
    def blocks(self) -> Sequence[Block]:
        return self._on_band

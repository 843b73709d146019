"""Markdown streamed to a terminal's ordinary screen, where it stays in the scrollback."""

import sys
from functools import partial

from rich.console import Console

from minichat.cli.output import write
from minichat.config.settings import Settings
from minichat.config.themes import load_theme
from minichat.render.markdown.document import Document
from minichat.render.rows import Block
from minichat.render.styles import Styles, to_ansi

_WIDEST = 120


class LiveMarkdown:
    def __init__(self, settings: Settings) -> None:
        console = Console()
        self._width = min(console.width - 1, _WIDEST)
        self._height = console.height
        colours = None if console.no_color else console.color_system
        # The background isn't ours here, so only the terminal's own palette is sure to suit it.
        styles = Styles(load_theme("terminal", settings.home.themes))
        self._encode = partial(to_ansi, styles=styles, color_system=colours, width=console.width)
        self._document = Document()
        self._blocks: list[tuple[Block, int]] = []  # with the row that each starts on
        self._rows: list[str] = []

    @property
    def open(self) -> bool:
        return bool(self._rows)

    def append(self, text: str) -> None:
        self._document.append(text)
        blocks = self._document.blocks
        shown = self._blocks
        # Go back to the first block that the new text has changed, and lay out from there.
        start = len(self._rows)
        while shown and (len(shown) > len(blocks) or shown[-1][0] is not blocks[len(shown) - 1]):
            start = shown.pop()[1]
        rows: list[str] = []
        for block in blocks[len(shown) :]:
            shown.append((block, start + len(rows)))
            rows += map(self._encode, block.rows(self._width))
        old = self._rows[start:]
        same = 0
        while same < min(len(old), len(rows)) and old[same] == rows[same]:
            same += 1
        # Rows that have scrolled away can't be redrawn: their new form follows them instead.
        up = min(len(old) - same, self._height - 1)
        erase = f"\x1b[{up}A\x1b[J" if up else ""  # cursor up, then clear all below
        write(sys.stdout, erase + "".join(row + "\n" for row in rows[same:]))
        self._rows[start:] = rows

    def end(self) -> None:
        """Leave what is on screen alone from now on."""
        self._document = Document()
        self._blocks = []
        self._rows = []

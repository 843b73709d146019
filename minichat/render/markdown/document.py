"""Text that grows, as blocks that are laid out only when they are asked for rows."""

from collections.abc import Sequence

from msgspec.structs import astuple

from minichat.render.markdown.blocks import Placed
from minichat.render.markdown.code import Code
from minichat.render.markdown.lines import Lines
from minichat.render.markdown.plain import PlainSplitter
from minichat.render.markdown.splitter import MarkdownSplitter
from minichat.render.rows import Block


class Document:
    """Markdown, or with `plain` verbatim text. Its rows depend only on the text so far."""

    def __init__(
        self, plain: bool = False, *, style: str = "", numbered_from: int = 1, copy_label: str = ""
    ) -> None:
        self._lines = Lines()
        self._splitter = (
            PlainSplitter(style) if plain else MarkdownSplitter(style, numbered_from, copy_label)
        )
        self._blocks: list[Placed] = []
        self._settled = 0  # how many blocks no further text can change
        self._stale = False

    def append(self, text: str) -> None:
        add = self._splitter.add
        for line, end in self._lines.add(text):
            add(line, end)
        self._stale = bool(self._lines.open)

    @property
    def blocks(self) -> Sequence[Block]:
        """One list, updated in place. Only the last few blocks change, each to a new object."""
        return self._current()

    @property
    def code_blocks(self) -> list[str]:
        """The source of each fenced block, with no final newline."""
        fences: dict[int, list[str]] = {}
        for block in self._current():
            code = block.content
            if isinstance(code, Code) and code.fence:
                fences.setdefault(code.fence.number, []).extend((code.source, code.end))
        return ["".join(parts[:-1]) for parts in fences.values()]

    def _current(self) -> list[Placed]:
        if self._stale:
            settled = self._splitter.blocks
            self._splitter.blocks = []
            fresh = settled + self._splitter.tail(self._lines.open)
            # A block that hasn't changed stays the same object, so that its rows stay cached.
            for index, old in enumerate(self._blocks[self._settled :][: len(fresh)]):
                if astuple(old) == astuple(fresh[index]):
                    fresh[index] = old
            self._blocks[self._settled :] = fresh
            self._settled += len(settled)
            self._stale = False
        return self._blocks


def warm_up() -> None:
    """Load the parser and the commonest lexer, so that the first reply does not wait for them."""
    document = Document()
    document.append("*warm*\n```python\nup = 1\n```")
    for block in document.blocks:
        block.rows(80)

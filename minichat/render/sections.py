"""What a viewport scrolls through. A section costs nothing until it is on screen."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from minichat.render.rows import Block, Row, Span
from minichat.render.wrap import fit, wrap

if TYPE_CHECKING:
    from minichat.render.markdown.document import Document


class Section:
    owner = ""  # the message that it belongs to
    target = ""  # what a click on it opens or closes

    @property
    def blocks(self) -> Sequence[Block]:
        raise NotImplementedError

    @property
    def source(self) -> str:
        raise NotImplementedError

    @property
    def size(self) -> int:
        """In characters, for the scroll bar."""
        raise NotImplementedError


class Drawn(Section):
    """A few rows from a function of the width. It serves as both a section and its one block."""

    def __init__(self, draw: Callable[[int], Sequence[Row]], source: str = "") -> None:
        self._draw = draw
        self._source = source

    def rows(self, width: int) -> Sequence[Row]:
        return self._draw(width)

    @property
    def blocks(self) -> Sequence[Block]:
        return (self,)

    @property
    def source(self) -> str:
        return self._source

    @property
    def size(self) -> int:
        return 40


class Changing(Section):
    """One row that is replaced as time passes."""

    def __init__(self) -> None:
        self._blocks: Sequence[Block] = ()

    def show(self, spans: Sequence[Span]) -> None:
        self._blocks = (Drawn(lambda width: [fit(spans, width)]),)

    @property
    def blocks(self) -> Sequence[Block]:
        return self._blocks

    @property
    def source(self) -> str:
        return ""

    @property
    def size(self) -> int:
        return 40


def line(*spans: Span) -> Drawn:
    return Drawn(lambda width: wrap(spans, width), "".join(span.text for span in spans))


class Prose(Section):
    """Markdown or plain text that may grow. It is parsed only once its blocks are asked for."""

    def __init__(
        self, text: str = "", *, plain: bool = False, style: str = "", copy_label: str = ""
    ) -> None:
        self._pieces = [text]
        self._size = len(text)
        self._plain = plain
        self._style = style
        self._copy_label = copy_label
        self._document: Document | None = None
        self._read = 0  # how many of the pieces the document has
        self.after: Sequence[Prose] = ()  # its code blocks are numbered on from those in these

    def append(self, text: str) -> None:
        if text:
            self._pieces.append(text)
            self._size += len(text)

    @property
    def code_blocks(self) -> list[str]:
        return self._current().code_blocks

    @property
    def blocks(self) -> Sequence[Block]:
        return self._current().blocks if self._size else ()

    @property
    def source(self) -> str:
        return "".join(self._pieces)

    @property
    def size(self) -> int:
        return self._size

    def _current(self) -> "Document":
        if not self._document:
            from minichat.render.markdown.document import Document

            first_number = 1 + sum(len(prose.code_blocks) for prose in self.after)
            self._document = Document(
                plain=self._plain,
                style=self._style,
                numbered_from=first_number,
                copy_label=self._copy_label,
            )
        if self._read < len(self._pieces):
            self._document.append("".join(self._pieces[self._read :]))
            self._read = len(self._pieces)
        return self._document

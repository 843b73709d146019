"""A model's Markdown, rewritten so that any CommonMark viewer reads it as the chat does."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from minichat.core.markdown import (
    DELIMITER_ROW,
    FencedBlock,
    escaped_path,
    fenced_blocks,
    holds_markdown,
    replace_paths,
    row_cells,
    split_row,
)

_ROW = r"[^|\n]*+\|.*+"
_TABLE = re.compile(
    rf"^(?P<header>{_ROW})\n(?P<delimiters>[ \t>]*+{DELIMITER_ROW})(?P<body>(?:\n{_ROW})*)",
    re.MULTILINE,
)
_MARGIN = " \t>"


class MarkdownPiece(NamedTuple):
    source: str
    is_code: bool = False


def portable_stretches(text: str) -> Iterator[MarkdownPiece]:
    """The text as prose and fenced blocks, in turn."""
    at = 0
    for block in fenced_blocks(text):
        yield MarkdownPiece(_prose(text[at : block.start]))
        yield MarkdownPiece(_code(text, block), is_code=True)
        at = block.end
    yield MarkdownPiece(_prose(text[at:]))


def _prose(text: str) -> str:
    if "|" in text:
        text = _TABLE.sub(_table, text)
    return replace_paths(text, _path)


def _code(text: str, block: FencedBlock) -> str:
    """As written, but closed, and with a fence longer than any inside it."""
    lead, marker, info = block.opening
    code = text[block.code_start : block.code_end]
    closing = text[block.code_end : block.end]
    if not closing:
        closing = re.sub(r"[^>\t]", " ", lead) + marker  # a list item's marker becomes its indent
        if code and not code.endswith("\n"):
            code += "\n"
    fence = marker
    if holds_markdown(info) and (inner := re.findall(f"{marker}+", code)):
        fence = max(inner, key=len) + marker[0]
    return f"{lead}{fence}{info}\n{code}{closing.replace(marker, fence, 1)}"


def _path(found: re.Match[str]) -> str:
    """As code, a path reads right both in a viewer and in the file itself."""
    before = found.string[max(found.start() - 2, 0) : found.start()]
    touches_code = before.endswith("`") or found.string.startswith("`", found.end())
    if before == "](" or touches_code:
        return escaped_path(found)
    return f"`{found[0]}`"


def _table(found: re.Match[str]) -> str:
    columns = len(split_row(found["delimiters"].lstrip(_MARGIN)))
    if len(split_row(found["header"].lstrip(_MARGIN), columns)) != columns:
        return found[0]
    body = [_row(line, columns) for line in found["body"].split("\n")[1:]]
    return "\n".join([_row(found["header"], columns), found["delimiters"], *body])


def _row(line: str, columns: int) -> str:
    """The row with a backslash before each pipe that is content."""
    row = line.lstrip(_MARGIN)
    by_every_pipe = split_row(row)
    if len(by_every_pipe) <= columns and by_every_pipe == split_row(row, columns):
        return line
    cells = "|".join(cell.replace("|", "\\|") for cell in row_cells(row, columns))
    return f"{line.removesuffix(row)}|{cells}|"

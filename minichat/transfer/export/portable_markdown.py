"""A model's Markdown, rewritten so that any CommonMark viewer reads it as the chat does."""

import re
from collections.abc import Iterator

from minichat.core.markdown import DELIMITER_ROW, escaped_path, replace_paths, row_cells, split_row
from minichat.transfer.export.fences import Segment, stretches

_ROW = r"[^|\n]*+\|.*+"
_TABLE = re.compile(
    rf"^(?P<header>{_ROW})\n(?P<delimiters>[ \t>]*+{DELIMITER_ROW})(?P<body>(?:\n{_ROW})*)",
    re.MULTILINE,
)
_MARGIN = " \t>"


def portable_stretches(text: str) -> Iterator[Segment]:
    for stretch in stretches(text):
        if stretch.code is None:
            prose = _TABLE.sub(_table, stretch.source) if "|" in stretch.source else stretch.source
            stretch = Segment(replace_paths(prose, _path))
        yield stretch


def _path(found: re.Match[str]) -> str:
    """As code, a path reads right both in a viewer and in the file itself."""
    before = found.string[max(found.start() - 2, 0) : found.start()]
    touches_code = before.endswith("`") or found.string.startswith("`", found.end())
    return escaped_path(found) if before == "](" or touches_code else f"`{found[0]}`"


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

"""Runs into lines, and lines into cells wherever a wide gap parts them."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import groupby

from minichat.attach.documents.pdf.objects import Graphic
from minichat.attach.documents.pdf.runs import COLUMN_GAP, LINE_END_HYPHEN, PageText, Run

HIDDEN = "[hidden]"
PROSE_LETTERS = 40  # a cell with more than these is a line of a paragraph
_RECENT_LINES = 8  # a table's row goes on after a cell of at most this many lines
# These belong to what follows them, however far off it is set.
_LIST_MARK = re.compile(r"[•·▪■●○◦‣∙*\uf000-\uf0ff]|\(?\w{1,3}[.)]|\.\d\d?")
_CURRENCY = re.compile(r"[-−(]?[$€£¥￥₹]")


@dataclass(slots=True)
class LinePiece:
    text: str
    left: float
    right: float


@dataclass(slots=True)
class PrintedLine:
    cells: list[LinePiece]
    main: Run  # which gives its size, direction and baseline


def without_hidden(text: PageText, runs: list[Run], hidden: set[int]) -> list[Run]:
    """Beside visible text a mark takes its place, so that the rest isn't read as complete."""
    kept = []
    for run in runs:
        places = (at for at in range(run.start, run.end) if not text.characters[at].isspace())
        for is_hidden, group in groupby(places, hidden.__contains__):
            indexes = list(group)
            piece = text.run(indexes[0], indexes[-1] + 1, run.source)
            kept.append(piece._replace(text=HIDDEN) if is_hidden else piece)
    return kept


def gather_lines(characters: str, runs: list[Run]) -> list[PrintedLine]:
    """In the order of the file, which is nearly always the order of reading."""
    rows: list[list[Run]] = []
    row: list[Run] = []
    for run in runs:
        if not (row and _continues(characters, row, run)):
            row = []
            if len(run.text) < PROSE_LETTERS:
                recent = reversed(rows[-_RECENT_LINES:])
                row = next((one for one in recent if _resumes(one[-1], run)), [])
            if not row:
                rows.append(row)
        row.append(run)
    return [
        PrintedLine(_cells(characters, row), _main(row))
        for row in rows
        if row[0].text != HIDDEN or any(run.text != HIDDEN for run in row)
    ]


def has_struck_text(runs: list[Run], graphics: list[Graphic]) -> bool:
    """A strike is a thin line through the letters, which starts and ends with them."""
    rules = sorted(
        (one.box.middle[1], one.box.left, one.box.right)
        for one in graphics
        if one.box.top - one.box.bottom < 2.5 and one.box.right - one.box.left > 4
    )
    heights = [height for height, _, _ in rules]
    for run in runs if rules else []:
        low = bisect_left(heights, run.baseline + 0.18 * run.size)
        high = bisect_right(heights, run.baseline + 0.45 * run.size)
        for _, left, right in rules[low:high]:
            starts_inside = run.left - run.size < left < run.right - 2
            if starts_inside and right > run.left + 2 and not run.angle and run.text != HIDDEN:
                return True
    return False


def _main(runs: list[Run]) -> Run:
    """The largest, and of those the longest."""
    if len(runs) == 1:
        return runs[0]
    return max(runs, key=lambda run: (round(run.size), len(run.text)))


def _continues(characters: str, row: list[Run], run: Run) -> bool:
    before = row[-1]
    if run.angle != before.angle or before.text.endswith(LINE_END_HYPHEN):
        return False
    size = max(run.size, before.size)
    shift = abs(run.baseline - before.baseline)
    if "\n" not in characters[before.end : run.start]:
        return shift < size or run.left - before.right < size
    # PDFium often starts a new line at raised or lowered text.
    if run.left - before.right > COLUMN_GAP * size:
        return shift < 0.5 * size
    return shift < 0.75 * size and run.left > before.left - 0.1 * size and run.right > before.left


def _resumes(before: Run, run: Run) -> bool:
    """Whether the run is the next cell of an earlier line."""
    if abs(run.baseline - before.baseline) > 0.2 * run.size or run.angle != before.angle:
        return False
    return run.left > before.right


def _cells(characters: str, row: list[Run]) -> list[LinePiece]:
    if len(row) == 1:
        return [LinePiece(row[0].text, row[0].left, row[0].right)]
    groups = [[row[0]]]
    for run in row[1:]:
        before = groups[-1][-1]
        gap = max(run.left - before.right, before.left - run.right)
        is_backward = run.right < before.left and run.left > groups[-1][0].left  # as an accent is
        if gap > COLUMN_GAP * max(run.size, before.size) and not is_backward:
            groups.append([])
        groups[-1].append(run)
    cells: list[LinePiece] = []
    for group in groups:
        left, right = min(run.left for run in group), max(run.right for run in group)
        cell = LinePiece(_joined(characters, group), left, right)
        is_item = len(groups) == 2 and cells and _LIST_MARK.fullmatch(cells[0].text)
        is_amount = cells and _CURRENCY.fullmatch(cells[-1].text)
        if is_amount or (is_item and re.search(r"[^\W\d]", cell.text)):
            cells[-1] = LinePiece(f"{cells[-1].text} {cell.text}", cells[-1].left, right)
        else:
            cells.append(cell)
    return cells


def _joined(characters: str, runs: list[Run]) -> str:
    main = _main(runs)
    text, tag = "", ""
    for index, run in enumerate(runs):
        space = ""
        if index:
            before = runs[index - 1]
            is_apart = run.left - before.right > 0.2 * main.size
            between = characters[before.end : run.start]
            if between.startswith(" ") or (is_apart and between):
                space = " "
            if run.text == before.text == HIDDEN:
                continue
        following = _script(run, main)
        if following == tag:
            text += space + run.text
        else:
            closing = f"</{tag}>" if tag else ""
            opening = f"<{following}>" if following else ""
            text += closing + space + opening + run.text
            tag = following
    return f"{text}</{tag}>" if tag else text


def _script(run: Run, main: Run) -> str:
    """The HTML tag for raised or lowered text, as other documents have it."""
    rise = (run.baseline - main.baseline) / main.size
    is_after_drop_cap = run.size < 0.55 * main.size and len(main.text) == 1 and main.text.isalpha()
    if abs(rise) > 0.8 or is_after_drop_cap:
        return ""
    is_smaller = run.size < 0.92 * main.size
    if rise > 0.25 or (is_smaller and rise > 0.15):
        return "sup"
    if rise < -0.25 or (is_smaller and rise < -0.06):
        return "sub"
    return ""

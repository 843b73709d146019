"""Every cell of a folder of workbooks, as it is sent, against python-calamine's value for it.

    python -m benchmarks.documents.spreadsheets FOLDER

Hidden cells are sent here, since calamine doesn't know them from the rest.
"""

import datetime
import math
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from minichat.attach.documents.spreadsheet.addresses import address
from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources.source import Source
from minichat.attach.target import Target
from minichat.core.errors import AttachmentError
from minichat.core.work import Work
from minichat.store.blobs import Blobs

Cells = dict[tuple[str, str], object]  # by sheet and address
NOTES = re.compile(r" ?\[(?:Link: |Comment|Merged to ).*|</?su[bp]>|~~| \(shown as .*", re.DOTALL)


def sent_cells(text: str) -> dict[tuple[str, str], str]:
    cells, sheet, letters = {}, "", []
    for line in text.split("\n"):
        if line.startswith("## "):
            sheet, letters = line[3:].removesuffix(" (hidden)"), []
        elif line.startswith("[Chart"):
            sheet = ""
        elif sheet and line.startswith("| ") and not line.startswith("| ---"):
            row, *texts = line[2:-2].split(" | ")
            if not row:
                letters = texts
                continue
            for letter, cell in zip(letters, texts, strict=True):
                cell = NOTES.sub("", cell).replace("\\|", "|").replace("<br>", "\n")
                if cell:
                    cells[sheet, letter + row] = cell
    return cells


def their_cells(path: Path) -> Cells:
    book, cells = CalamineWorkbook.from_path(path), {}
    for name in book.sheet_names:
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False, preserve_errors=True
        )
        for row, values in enumerate(rows, 1):
            for column, value in enumerate(values, 1):
                if str(value).strip():
                    cells[name, address(row, column)] = getattr(value, "value", value)
    return cells


def agrees(text: str, value: object) -> bool:
    if isinstance(value, bool):
        return text == str(value).upper()
    if isinstance(value, str):
        return text.split() == value.split()
    if isinstance(value, datetime.date):
        value = datetime.datetime.fromisoformat(value.isoformat())
        is_date = re.fullmatch(r"\d{4}-\d\d-\d\d( [\d:.]+)?", text)
        return bool(is_date) and abs(datetime.datetime.fromisoformat(text) - value).seconds < 1
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        clock = re.fullmatch(r"(\d+):(\d\d):([\d.]+)", text)
        seconds = clock and int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
        return bool(clock) and abs(seconds - value.total_seconds()) < 0.002
    digits = re.fullmatch(r"(-?)\D*(\d[\d.]*(?:e[-+]\d+)?)(\D*)", text)
    if not digits:
        return False
    number = float(digits[1] + digits[2]) / (100 if "%" in digits[3] else 1)
    return math.isclose(number, value, rel_tol=1e-14)


def compare(path: Path, blobs: Blobs, counts: Counter) -> None:
    counts["files"] += 1
    try:
        theirs = their_cells(path)
    except (CalamineError, OSError):
        theirs = None
    try:
        conversion = Conversion(Target(with_hidden=True), Room(tokens=10**8), blobs, Work())
        text = blobs.read(prepare(Source(path), conversion).sha256).decode()
    except AttachmentError as error:
        counts["refused, with cells" if theirs else "refused, empty or unreadable to both"] += 1
        if theirs:
            print(error)
        return
    if theirs is None:
        counts["read by us alone"] += 1
        return
    ours = sent_cells(text)
    faults = []
    for place, value in theirs.items():
        counts["cells"] += 1
        if place not in ours and f"sheet {place[0]} after" in text:
            counts["cut, and said"] += 1
        elif ours.get(place, "").startswith("=") and value == 0:
            counts["formulas without a result"] += 1
        elif not agrees(ours.get(place, ""), value):
            faults.append((place, value, ours.get(place)))
    extra = [(at, None, ours[at]) for at in ours if at not in theirs and ours[at][0] != "="]
    counts["cells that differ"] += len(faults)
    counts["cells that only we have"] += len(extra)
    if faults or extra:
        print(f"{path.name}: {len(faults + extra)}, such as {str((faults + extra)[:3])[:300]}")


def main(folder: Path) -> None:
    counts: Counter = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted(folder.rglob("*")):
            if path.suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
                compare(path, Blobs(Path(scratch)), counts)
    for name, count in counts.items():
        print(f"{count:>9,} {name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

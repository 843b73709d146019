"""The numbers and table cells of a folder of PDFs, against poppler's words and their places.

    python -m benchmarks.documents.pdfs FOLDER

It needs `pdftotext`. A fault is "said" if its page goes as an image too, or names hidden text.
"""

import html
import re
import subprocess
import sys
import unicodedata
from collections import Counter
from contextlib import closing
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from minichat.attach.documents.pdf.page import PdfPage, read_page
from minichat.attach.documents.pdf.reader import opened
from minichat.core.errors import AttachmentError

MOST_PAGES = 40
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
WORD = re.compile(r'<word xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)</word>')


class Word(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    text: str


def their_pages(path: Path) -> list[list[Word]]:
    command = ["pdftotext", "-bbox", "-cropbox", "-l", str(MOST_PAGES), str(path), "-"]
    output = subprocess.run(command, capture_output=True, check=False).stdout.decode(
        errors="replace"
    )
    return [
        [Word(*map(float, edges), html.unescape(text)) for *edges, text in WORD.findall(page)]
        for page in output.split("<page ")[1:]
    ]


def numbers(text: str) -> Counter:
    return Counter(NUMBER.findall(unicodedata.normalize("NFKC", text)))


def lost_numbers(text: str, words: list[Word]) -> Counter:
    """poppler may or may not part a raised digit from its number, so either reading counts."""
    apart, together = (numbers(re.sub("</?su[bp]>", gap, text)) for gap in (" ", ""))
    return numbers(" ".join(word.text for word in words)) - (apart | together)


def misplaced_cells(text: str, words: list[Word]) -> tuple[int, set[str]]:
    """Of the cells that are one word, found once on the page: how many, and which are wrong.

    Two that stand one over the other must share a column, and two of one row must be level.
    """
    if sum(word.right - word.left - (word.bottom - word.top) for word in words) < 0:
        words = [Word(w.top, w.left, w.bottom, w.right, w.text) for w in words]  # set sideways
    seen = Counter(word.text for word in words)
    places = {word.text: word for word in words if seen[word.text] == 1}
    checked, wrong = 0, set()
    for table in re.findall(r"(?:^\| .* \|$\n?)+", text, re.MULTILINE):
        cells = [
            (row, column, places[cell])
            for row, line in enumerate(table.splitlines())
            for column, cell in enumerate(line[2:-2].split(" | "))
            if cell in places
        ]
        checked += len(cells)
        for (row, column, one), (other_row, other_column, other) in combinations(cells, 2):
            is_stacked = one.left < other.right and other.left < one.right
            is_level = one.top < other.bottom and other.top < one.bottom
            if (is_stacked and column != other_column) or (row == other_row and not is_level):
                wrong.add(other.text)
    return checked, wrong


def our_pages(path: Path) -> list[PdfPage]:
    pages = []
    with path.open("rb") as file, opened(path.name, file) as document:
        for index in range(min(len(document), MOST_PAGES)):
            with closing(document[index]) as page:
                pages.append(read_page(page, with_hidden=False))
    return pages


def main(folder: Path) -> None:
    counts: Counter = Counter()
    for path in sorted(folder.rglob("*.pdf")):
        counts["files"] += 1
        try:
            pages = our_pages(path)
        except AttachmentError as error:
            counts["refused"] += 1
            print(error)
            continue
        for number, (page, words) in enumerate(zip(pages, their_pages(path), strict=False), 1):
            lost = lost_numbers(page.text, words)
            checked, wrong = misplaced_cells(page.text, words)
            said = "said" if page.needs_image or page.has_hidden else "UNSAID"
            counts["pages"] += 1
            counts["pages with an image"] += page.needs_image
            counts["pages with hidden text"] += page.has_hidden
            counts["numbers"] += numbers(" ".join(word.text for word in words)).total()
            counts["cells"] += checked
            counts[f"numbers that differ, {said}"] += lost.total()
            counts[f"cells out of place, {said}"] += len(wrong)
            if page.has_hidden:
                print(f"{path.name}#{number}: hidden text, with {lost.total()} numbers")
            elif (lost or wrong) and not page.needs_image:
                print(f"{path.name}#{number}: numbers {list(lost)[:6]}, cells {sorted(wrong)[:6]}")
    for name, count in sorted(counts.items()):
        print(f"{count:>9,} {name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

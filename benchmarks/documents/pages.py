"""Web pages beside their articles: python -m benchmarks.documents.pages FOLDER

The folder is test/test-pages of mozilla/readability. Each page there is a source.html, with its
article in expected.html. Those are saved as UTF-8 whatever they declare, and are read so.
"""

import re
import statistics
import sys
from collections import Counter
from pathlib import Path

import lxml.html

from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources.source import Source
from minichat.attach.target import Target
from minichat.core.work import Work
from minichat.store.blobs import Blobs

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
ADDRESS = re.compile(r"\]\((?:[^\s()]|\([^\s()]*\))*\)")
MARKS = re.compile(r"</?(?:su[bp]|ins|br)>|\[(?:Picture|Drawing)[^\]]*\]")


def sent_text(path: Path) -> str:
    blobs = Blobs(path.parent, save=False)
    conversion = Conversion(Target(encoding="utf-8"), Room(), blobs, Work())
    return blobs.read(prepare(Source(path), conversion).sha256).decode()


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def compare(folder: Path) -> dict[str, float]:
    article = lxml.html.fromstring((folder / "expected.html").read_text("utf-8"))
    sent = sent_text(folder / "source.html")
    words = MARKS.sub(" ", ADDRESS.sub("]", sent))
    all_letters, numbers = letters(words), set(NUMBER.findall(words))
    runs = list(article.itertext())
    lost = [run for run in runs if letters(run) not in all_letters]
    expected_numbers = [number for run in runs for number in NUMBER.findall(run)]
    sent_cells = {letters(cell) for cell in re.split(r"(?<!\\)\||\n", words)}
    innermost = article.xpath("//table[.//th]//td[not(.//table)]")
    cells = [letters(cell.text_content()) for cell in innermost]
    return {
        "ratio": len(all_letters) / len(letters(article.text_content())),
        "with addresses and marks": len(sent) / len(" ".join(article.text_content().split())),
        "letters": sum(len(letters(run)) for run in runs),
        "lost letters": sum(len(letters(run)) for run in lost),
        "numbers": len(expected_numbers),
        "lost or changed numbers": sum(number not in numbers for number in expected_numbers),
        "cells": len(cells),
        "lost or changed cells": sum(cell not in sent_cells for cell in cells),
    }


def main(folder: Path) -> None:
    pages = {
        path.parent.name: compare(path.parent) for path in sorted(folder.glob("*/source.html"))
    }
    totals: Counter[str] = Counter()
    for name, page in pages.items():
        totals.update(page)
        losses = {key: count for key, count in page.items() if key.startswith("lost") and count}
        if losses:
            print(name, losses, f"of {page['letters']} letters")
    for key in ("ratio", "with addresses and marks"):
        print(f"median {key}: {statistics.median(page[key] for page in pages.values()):.2f}")
        del totals[key]
    shares = [page["lost letters"] / page["letters"] for page in pages.values()]
    print(f"{len(pages)} pages; {sum(share > 0 for share in shares)} lose some of their article,")
    print(f"and {sum(share > 0.05 for share in shares)} over 5% of it.", dict(totals))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

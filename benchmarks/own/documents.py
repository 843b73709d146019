"""A long PDF, dropped on the chat as a path."""

import statistics
import textwrap
import time
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.own.attachments import CHIP, drop
from benchmarks.own.figures import Figure, Workload
from benchmarks.own.fixtures import fixture
from benchmarks.own.trial import Trial, require
from benchmarks.own.typist import Typist, p95
from benchmarks.rig import corpus
from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources.source import Source
from minichat.attach.target import Target
from minichat.core.work import Work
from minichat.store.blobs import Blobs

LINES = 40  # of 80 letters, each its own object, as in a typeset book
LAST_WORDS = "Here the book ends."


def write_book(pages: int, path: Path, seed: int) -> None:
    """Written out directly, since PDFium takes many minutes to build 5,000 pages."""
    rng = Random(seed)
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(pages))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {pages}/Kids[{kids}]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>",
    ]
    for number in range(1, pages + 1):
        prose = " ".join(corpus.phrase(rng, 20, 30) for _ in range(LINES))
        lines = textwrap.wrap(prose, 80)[:LINES] + [LAST_WORDS] * (number == pages)
        shown = " ".join(f"<{line.encode().hex()}> Tj T*" for line in lines)
        content = zlib.compress(f"BT /F 11 Tf 15 TL 72 720 Td {shown} ET".encode())
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
            b"/Contents %d 0 R>>" % (len(objects) + 2),
            b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(content), content),
        ]
    with path.open("wb") as file:
        file.write(b"%PDF-1.4\n")
        index = [b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)]
        for number, body in enumerate(objects, 1):
            index.append(b"%010d 00000 n \n" % file.tell())
            file.write(b"%d 0 obj\n%b\nendobj\n" % (number, body))
        trailer = b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n"
        file.write(b"".join(index) + trailer % (len(objects) + 1, file.tell()))


def read_bare(path: Path) -> None:
    import pypdfium2 as pdfium

    with pdfium.PdfDocument(path) as book:
        for page in book:
            page.get_textpage().get_text_range()
            page.close()


def read_whole(path: Path, blobs: Blobs) -> None:
    """With room for every page, or the longer book would be cut short."""
    attachment = prepare(Source(path), Conversion(Target(), Room(tokens=10**9), blobs, Work()))
    require(blobs.read(attachment.sha256).endswith(LAST_WORDS.encode()), "pages are missing")


def cpu_seconds(job: Callable[[], None], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        began = time.process_time()
        job()
        seconds.append(time.process_time() - began)
    return statistics.median(seconds)


def pdf(trial: Trial) -> None:
    book, tome = (fixture(trial, f"{n}-pages.pdf", partial(write_book, n)) for n in (500, 5000))
    term = trial.launch()
    began = drop(term, book)
    echoes = Typist(trial, term).until(CHIP, gap=0.02)
    trial.figures |= {"500 pages to its chip s": term.seen[CHIP] - began, "key p95 ms": p95(echoes)}
    script, _ = trial.exchange(term)
    require(LAST_WORDS.encode() in script.request, "the last page was not sent")
    trial.close()

    blobs = Blobs(trial.home / "blobs")
    bare = cpu_seconds(partial(read_bare, book), 3)
    ours = cpu_seconds(partial(read_whole, book, blobs), 3)
    longer = cpu_seconds(partial(read_whole, tome, blobs), 1)
    trial.figures["reading's CPU, × bare pypdfium2"] = ours / bare
    trial.figures["5,000 pages' CPU, × 500"] = longer / ours


WORKLOADS = {
    "pdf": Workload(
        pdf,
        [
            Figure("500 pages to its chip s", at_most=1.5),
            Figure("key p95 ms", at_most=16),
            Figure("reading's CPU, × bare pypdfium2", at_most=1.5),
            Figure("5,000 pages' CPU, × 500", at_most=12),
        ],
    ),
}

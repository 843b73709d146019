"""What reading files leaves in the chat's own process, and how soon Esc ends a reader."""

import time
from functools import partial

import psutil
from PIL import Image

from benchmarks.own.attachments import video
from benchmarks.own.documents import write_book
from benchmarks.own.figures import Figure, Workload
from benchmarks.own.fixtures import fixture
from benchmarks.own.media_files import write_photo
from benchmarks.own.trial import PATIENCE, Trial, pasted, require
from benchmarks.rig.terminal import Terminal


def _wait_for_workers(trial: Trial, term: Terminal) -> None:
    give_up = time.monotonic() + 10 * PATIENCE
    while psutil.Process(term.process.pid).children():
        require(time.monotonic() < give_up, "a worker did not end")
        trial.pause(term, 0.005)


def fifty(trial: Trial) -> None:
    """Ten each of large photos, small pictures, PDFs, ranges of a video and text files."""
    photo = fixture(trial, "photo.jpg", write_photo)
    book = fixture(trial, "20-pages.pdf", partial(write_book, 20))
    clip = video(trial, 45)
    paths = []
    for number in range(10):
        names = (f"{number}.{ending}" for ending in ("jpg", "png", "pdf", "txt"))
        large, small, document, text = (trial.home / name for name in names)
        large.write_bytes(photo.read_bytes())
        Image.effect_noise((400, 300), 20 + number).save(small)
        document.write_bytes(book.read_bytes())
        text.write_text(f"Note {number}\n" * 200)
        paths += [large, small, document, text, f"{clip}#{number}-{number + 2}"]
    term = trial.launch()
    term.send(pasted(" ".join(map(str, paths))))
    trial.pause(term, 1)
    _wait_for_workers(trial, term)
    script, _ = trial.exchange(term)
    counts = [script.request.count(label) for label in (b"[Image: ", b"[Video: ", b"<file name=")]
    require(counts == [20, 10, 20], f"not every file was sent: {counts}")
    trial.figures["the chat's own MB"] = psutil.Process(term.process.pid).memory_info().rss / 1e6


def escape(trial: Trial) -> None:
    term = trial.launch()
    term.watched.add("Converting")
    term.send(pasted(str(video(trial, 200))))
    trial.wait_for(term, "Converting")
    trial.pause(term, 0.5)
    require(psutil.Process(term.process.pid).children(), "no worker is running")
    pressed = term.send("\x1b")
    _wait_for_workers(trial, term)
    trial.figures["Esc to the worker's end ms"] = (time.monotonic() - pressed) * 1000


WORKLOADS = {
    "fifty": Workload(fifty, [Figure("the chat's own MB", under=100)]),
    "escape": Workload(escape, [Figure("Esc to the worker's end ms", at_most=500)]),
}

"""A large folder dropped on the chat, and completing a path in a large tree."""

import statistics
import time
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.own.attachments import CHIP, drop
from benchmarks.own.figures import Figure, Workload
from benchmarks.own.fixtures import fixture
from benchmarks.own.trial import Trial, require
from benchmarks.own.typist import Typist, p95
from benchmarks.rig import corpus
from benchmarks.rig.playback import Playback
from benchmarks.rig.run import PROBE
from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources.source import Source
from minichat.attach.target import Target
from minichat.core.work import Work
from minichat.files.index import FileIndex
from minichat.store.blobs import Blobs
from minichat.store.database import Database

NEEDLE = "zephyr_policy.py"  # the deepest file, so the last to be found
IGNORED = [f"*.out{number}" for number in range(80)] + [f"cache{number}/" for number in range(40)]


def write_tree(count: int, with_code: bool, root: Path, seed: int) -> None:
    """Twenty files to a folder. With code, 2,000 of them fill two thirds of a million tokens."""
    rng = Random(seed)

    def name() -> str:
        return corpus.phrase(rng, 1, 2).replace(" ", "_")

    for number in range(count - 1):
        if number % 20 == 0:
            folder = (
                root / f"package{number // 2000}" / f"part{number // 200}" / f"{name()}{number}"
            )
            folder.mkdir(parents=True)
        lines = (f"{name()} = {rng.random()}\n" for _ in range(rng.randint(5, 70) * with_code))
        (folder / f"{name()}_{number}.py").write_text("".join(lines))
    (folder / "last").mkdir()
    (folder / "last" / NEEDLE).write_text("LAST = True\n")
    (root / ".gitignore").write_text("\n".join(IGNORED))


def tree(trial: Trial, count: int, with_code: bool) -> Path:
    name = f"{count}-{'sources' if with_code else 'names'}"
    return fixture(trial, name, partial(write_tree, count, with_code))


def reading_seconds(path: Path, count: int, home: Path) -> float:
    """CPU time, with room for every file, or the larger folder would be cut short."""
    home.mkdir()
    blobs = Blobs(home / "blobs", database=Database(home / "history.db"))
    began = time.process_time()
    chip = prepare(Source(path), Conversion(Target(), Room(tokens=10**9), blobs, Work()))
    require(len(chip.more) == count, "files are missing")
    return time.process_time() - began


def folder(trial: Trial) -> None:
    small, large = tree(trial, 2000, True), tree(trial, 20_000, True)
    term = trial.launch()
    began = drop(term, small)
    typist = Typist(trial, term)
    echoes = typist.until(CHIP, gap=0.02)
    trial.figures["2,000 files to their chip s"] = term.seen[CHIP] - began
    trial.figures["key p95 ms"] = p95(echoes)
    trial.settle(term)
    beside = [echo for _ in range(30) for echo in typist.until(CHIP, gap=0.05)]
    trial.figures["key beside the chip, p95 ms"] = p95(beside)
    script, entered = trial.exchange(term)
    require(script.request.count(b"<file name=") == 2001, "not every file was sent")
    trial.figures["Enter to last byte ms"] = (script.last_byte - entered) * 1000
    trial.close()

    seconds = [reading_seconds(small, 2000, trial.home / f"small{n}") for n in range(3)]
    longer = reading_seconds(large, 20_000, trial.home / "large")
    trial.figures["reading's CPU s"] = statistics.median(seconds)
    trial.figures["20,000 files' CPU, × 2,000"] = longer / statistics.median(seconds)


def index_seconds(path: Path) -> tuple[float, float]:
    """CPU time of the walk, and of the slowest search."""
    index, began = FileIndex(path), time.process_time()
    index.refresh()
    while index.is_walking:
        time.sleep(0.02)
    walk, searches = time.process_time() - began, []
    require(index.search("zphpol")[0].endswith(NEEDLE), "the file was not found")
    for typed in ("e", "ze", "part1", "zephyr", "zphpol", "pkg/zph", "no such file"):
        began = time.process_time()
        index.search(typed)
        searches.append(time.process_time() - began)
    return walk, max(searches)


def completion(trial: Trial) -> None:
    small, large = tree(trial, 10_000, False), tree(trial, 100_000, False)
    (small_walk, small_search), (walk, search) = index_seconds(small), index_seconds(large)
    trial.figures |= {
        "walk's CPU s": walk,
        "walk's CPU, × 10,000 files": walk / small_walk,
        "slowest search's CPU ms": search * 1000,
        "slowest search's CPU, × 10,000 files": search / small_search,
    }

    # Each letter starts a search that finds nothing, the slowest kind, while the walk goes on.
    term = trial.launch(cwd=large)
    term.send(" @")
    typist, typed = Typist(trial, term), []
    for _ in range(60):
        typed += typist.until(PROBE, gap=0.03)
    trial.figures["key p95 ms"] = p95(typed)

    playback = Playback(term)
    term.send(" @zp")
    trial.settle(term)
    waits = [trial.latency(playback, key, lambda screen: NEEDLE in screen) for key in "hyr_pol"]
    trial.figures["key to its matches, slowest ms"] = max(waits)


WORKLOADS = {
    "folder": Workload(
        folder,
        [
            Figure("2,000 files to their chip s", at_most=1),
            Figure("key p95 ms", at_most=16),
            Figure("key beside the chip, p95 ms", at_most=16),
            Figure("Enter to last byte ms"),
            Figure("reading's CPU s"),
            Figure("20,000 files' CPU, × 2,000", at_most=12),
        ],
    ),
    "completion": Workload(
        completion,
        [
            Figure("key to its matches, slowest ms", at_most=50),
            Figure("key p95 ms", at_most=16),
            Figure("walk's CPU s"),
            Figure("walk's CPU, × 10,000 files", at_most=12),
            Figure("slowest search's CPU ms"),
            Figure("slowest search's CPU, × 10,000 files", at_most=12),
        ],
    ),
}

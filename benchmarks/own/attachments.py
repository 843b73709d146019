"""Photos and videos, dropped on the chat as paths."""

import ctypes
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.own.figures import Figure, Workload
from benchmarks.own.fixtures import fixture
from benchmarks.own.media_files import write_absurd, write_photo, write_video
from benchmarks.own.trial import Trial, cpu, pasted, peak_mb, require
from benchmarks.own.typist import Typist, p95
from benchmarks.rig.playback import Playback
from benchmarks.rig.terminal import Terminal

CHIP = "tokens"  # ends a finished chip, with its estimate
MEDIA_LIBRARIES = {"PIL", "pillow_heif", "av", "pypdfium2", "anydoc", "chardet", "lxml"}
IN_OPEN = 0x20


def video(trial: Trial, megabytes: int) -> Path:
    return fixture(trial, f"{megabytes}mb.mp4", partial(write_video, megabytes * 10**6))


def drop(term: Terminal, path: Path) -> float:
    term.watched.add(CHIP)
    return term.send(pasted(str(path)))


def stored(folder: Path) -> set[tuple[str, int]]:
    """Converting again writes a file again, even if its bytes are the same."""
    return {(path.name, path.stat().st_mtime_ns) for path in folder.iterdir()}


@contextmanager
def opens(files: list[Path]) -> Iterator[set[int]]:
    """Yields a set that afterwards has an entry for each file that any process opened."""
    libc, opened = ctypes.CDLL(None), set()
    require((fd := libc.inotify_init1(os.O_NONBLOCK)) >= 0, "inotify is unavailable")
    with open(fd, "rb", buffering=0) as events:
        for file in files:
            require(libc.inotify_add_watch(fd, bytes(file), IN_OPEN) >= 0, "inotify is unavailable")
        yield opened
        # An event is four integers, and the first stands for the file.
        opened.update(memoryview(events.read(1 << 16) or b"").cast("i")[::4])


def photo(trial: Trial) -> None:
    path = fixture(trial, "photo.jpg", write_photo)
    playback = Playback(trial.launch())
    trial.figures["12 MP to its chip ms"] = trial.latency(
        playback, pasted(str(path)), lambda screen: "4000×3000" in screen and CHIP in screen
    )


def absurd(trial: Trial) -> None:
    write_absurd(path := trial.home / "absurd.png")
    playback = Playback(trial.launch())
    trial.figures["refused ms"] = trial.latency(
        playback, pasted(str(path)), lambda screen: re.search("✗ absurd.png.*pixels", screen)
    )
    trial.figures["peak MB"] = peak_mb(playback.term)


def convert(trial: Trial) -> None:
    path = video(trial, 200)
    term = trial.launch()
    term.watched.add("Converting")
    before, began = cpu(term), drop(term, path)
    echoes = Typist(trial, term).until(CHIP, gap=0.1)
    require("Converting" in term.seen, "no conversion was shown")
    converting = cpu(term) - before
    trial.figures |= {"200 MB to its chip s": term.seen[CHIP] - began, "key p95 ms": p95(echoes)}
    trial.figures["peak MB"] = peak_mb(term)
    first, _ = trial.exchange(term)
    before = cpu(term)
    later, _ = trial.exchange(term)
    require(len(later.request) > len(first.request) > 100_000, "the video was not sent")
    trial.figures["later turn's CPU, × converting"] = (cpu(term) - before) / converting


def send_video(trial: Trial) -> None:
    path, folder = video(trial, 45), trial.use_home("video").attachments
    term = trial.launch()
    drop(term, path)
    trial.wait_for(term, CHIP, 60)
    first, _ = trial.exchange(term)
    before = stored(folder)
    later, entered = trial.exchange(term)
    in_base64 = path.stat().st_size * 4 / 3
    require(len(later.request) > len(first.request) > in_base64, "the video was not sent whole")
    trial.figures |= {
        "45 MB, peak MB": peak_mb(term),
        "later turn, Enter to last byte ms": (later.last_byte - entered) * 1000,
        "later turn, files written": len(stored(folder) - before),
    }


def reopen_media(trial: Trial) -> None:
    files = [fixture(trial, "photo.jpg", write_photo), video(trial, 5)]
    folder = trial.use_home("media").attachments
    term = trial.launch()
    for file in files:
        term.seen.pop(CHIP, None)
        drop(term, file)
        trial.wait_for(term, CHIP)
        trial.exchange(term)
    trial.close()
    require(len(kept := list(folder.iterdir())) == len(files), "the media was not stored")

    trial.env["PYTHONPROFILEIMPORTTIME"] = "1"  # Python names each import on the terminal
    with opens(files + kept) as opened:
        trial.start_seconds("-c", showing=files[-1].name)
    imported = set(re.findall(r"import time:[ \d|]+(\w+)", trial.term.raw.decode(errors="replace")))
    require("textual" in imported, "imports could not be observed")
    trial.figures["media files opened"] = len(opened)
    trial.figures["media libraries imported"] = len(imported & MEDIA_LIBRARIES)


WORKLOADS = {
    "photo": Workload(photo, [Figure("12 MP to its chip ms", at_most=300)]),
    "absurd": Workload(absurd, [Figure("refused ms", at_most=300), Figure("peak MB")]),
    "convert": Workload(
        convert,
        [
            Figure("200 MB to its chip s"),
            Figure("key p95 ms", under=30),
            Figure("peak MB"),
            Figure("later turn's CPU, × converting", under=0.1),
        ],
    ),
    "video": Workload(
        send_video,
        [
            Figure("45 MB, peak MB", under=250),
            Figure("later turn, Enter to last byte ms"),
            Figure("later turn, files written", at_most=0),
        ],
        streams=True,
    ),
    "reopen-media": Workload(
        reopen_media,
        [Figure("media files opened", at_most=0), Figure("media libraries imported", at_most=0)],
    ),
}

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
from benchmarks.own.session import Session, cpu, pasted, peak_mb, require
from benchmarks.own.typist import Typist, p95
from benchmarks.rig.playback import Playback
from benchmarks.rig.terminal import Terminal

CHIP = "tokens"  # ends a finished chip, with its estimate
MEDIA_LIBRARIES = {"PIL", "pillow_heif", "av", "pypdf"}
IN_OPEN = 0x20


def video(session: Session, megabytes: int) -> Path:
    return fixture(session, f"{megabytes}mb.mp4", partial(write_video, megabytes * 10**6))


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


def photo(session: Session) -> None:
    path = fixture(session, "photo.jpg", write_photo)
    playback = Playback(session.launch())
    session.figures["12 MP to its chip ms"] = session.latency(
        playback, pasted(str(path)), lambda screen: "4000×3000" in screen and CHIP in screen
    )


def absurd(session: Session) -> None:
    write_absurd(path := session.home / "absurd.png")
    playback = Playback(session.launch())
    session.figures["refused ms"] = session.latency(
        playback, pasted(str(path)), lambda screen: re.search("✗ absurd.png.*pixels", screen)
    )
    session.figures["peak MB"] = peak_mb(playback.term)


def convert(session: Session) -> None:
    path = video(session, 200)
    term = session.launch()
    term.watched.add("Converting")
    before, began = cpu(term), drop(term, path)
    echoes = Typist(session, term).until(CHIP, gap=0.1)
    require("Converting" in term.seen, "no conversion was shown")
    converting = cpu(term) - before
    session.figures |= {"200 MB to its chip s": term.seen[CHIP] - began, "key p95 ms": p95(echoes)}
    session.figures["peak MB"] = peak_mb(term)
    first, _ = session.exchange(term)
    before = cpu(term)
    later, _ = session.exchange(term)
    require(len(later.request) > len(first.request) > 100_000, "the video was not sent")
    session.figures["later turn's CPU, × converting"] = (cpu(term) - before) / converting


def send_video(session: Session) -> None:
    path, folder = video(session, 45), session.use_home("video").attachments
    term = session.launch()
    drop(term, path)
    session.wait_for(term, CHIP, 60)
    first, _ = session.exchange(term)
    before = stored(folder)
    later, entered = session.exchange(term)
    in_base64 = path.stat().st_size * 4 / 3
    require(len(later.request) > len(first.request) > in_base64, "the video was not sent whole")
    session.figures |= {
        "45 MB, peak MB": peak_mb(term),
        "later turn, Enter to last byte ms": (later.last_byte - entered) * 1000,
        "later turn, files written": len(stored(folder) - before),
    }


def reopen_media(session: Session) -> None:
    files = [fixture(session, "photo.jpg", write_photo), video(session, 5)]
    folder = session.use_home("media").attachments
    term = session.launch()
    for file in files:
        term.seen.pop(CHIP, None)
        drop(term, file)
        session.wait_for(term, CHIP)
        session.exchange(term)
    session.close()
    require(len(kept := list(folder.iterdir())) == len(files), "the media was not stored")

    session.env["PYTHONPROFILEIMPORTTIME"] = "1"  # Python names each import on the terminal
    with opens(files + kept) as opened:
        session.start_seconds("-c", showing="1920×1080")
    imported = set(
        re.findall(r"import time:[ \d|]+(\w+)", session.term.raw.decode(errors="replace"))
    )
    require("textual" in imported, "imports could not be observed")
    session.figures["media files opened"] = len(opened)
    session.figures["media libraries imported"] = len(imported & MEDIA_LIBRARIES)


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

"""The viewer and pictures in the transcript, on a terminal that says it is kitty."""

import io
import re
import statistics
import time
from contextlib import closing
from fractions import Fraction
from functools import partial
from pathlib import Path
from random import Random

import av
from msgspec.structs import replace

from benchmarks.own.figures import Figure, Workload
from benchmarks.own.fixtures import fixture
from benchmarks.own.media_files import FPS, VIDEO_SIZE, scene
from benchmarks.own.trial import PATIENCE, Trial, require
from benchmarks.rig.terminal import Terminal
from minichat.attach.prepare import prepare, prepare_bytes
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources.source import Source
from minichat.attach.target import Target
from minichat.core.conversation import Conversation
from minichat.core.parts import Attachment, Text
from minichat.core.text import clock
from minichat.core.turns import Turn
from minichat.core.work import Work
from minichat.render.pictures.kitty import MARKS, PLACEHOLDER
from minichat.store import conversations
from minichat.store.blobs import Blobs
from minichat.store.database import Database

I_AM_KITTY = "\x1bP>|kitty(0.41.1)\x1b\\"
HOUR, BIT_RATE, PICTURES, PAGES = 3600, 2_500_000, 200, 40
ESCAPE, RIGHT, PAGE_UP = "\x1b[27u", "\x1b[C", "\x1b[5~"
PLACE = b"\x1b_Ga=p"
SENT = re.compile(r"\x1b_Ga=t,f=100,i=(\d+)")
PLACED = re.compile(rf"\x1b\[38;5;(\d+)m{PLACEHOLDER}..(.)")


def write_hour(between_keys: int, path: Path, seed: int) -> None:
    """A pan at 1080p. One stretch between key frames is encoded, and repeated for an hour."""
    width, height = VIDEO_SIZE
    picture = scene(Random(seed), (width + 2 * between_keys, height))
    with av.open(str(path), "w") as container:
        options = {"preset": "veryfast", "g": str(between_keys), "sc_threshold": "0"}
        stream = container.add_stream("libx264", FPS, options, width=width, height=height)
        stream.codec_context.bit_rate = BIT_RATE
        stretch = []
        for n in range(between_keys):
            frame = av.VideoFrame.from_image(picture.crop((2 * n, 0, 2 * n + width, height)))
            frame.pts, frame.time_base = n, Fraction(1, FPS)
            stretch += stream.encode(frame)
        stretch += stream.encode(None)
        for start in range(0, HOUR * FPS, between_keys):
            for encoded in stretch:
                packet = av.Packet(bytes(encoded))
                packet.stream, packet.time_base = stream, Fraction(1, FPS)
                packet.pts, packet.dts = start + encoded.pts, start + encoded.dts
                packet.is_keyframe = encoded.is_keyframe
                container.mux(packet)


def reopened(trial: Trial, exchanges: list[tuple[Attachment, str]]) -> Terminal:
    conversation = Conversation()
    for file, answer in exchanges:
        for role, parts in (
            ("user", (file, Text("What is this?"))),
            ("assistant", (Text(answer),)),
        ):
            conversation.add(turn := Turn(role, parts, conversation.tip))
            conversation.tip = turn.id
    with closing(Database(trial.use_home("pictures").database)) as database:
        conversations.save(database, conversation, conversation.turns)
    term = trial.launch("-c")
    term.send(I_AM_KITTY)
    trial.pause(term, 1)
    trial.settle(term)
    return term


def pressed(trial: Trial, term: Terminal, keys: str) -> tuple[float, float, str]:
    """Milliseconds to the end of the first write and to the last byte, and the output."""
    reads, length, began = len(term.reads), len(term.raw), term.send(keys)
    trial.pause(term, 0.3)
    trial.settle(term)
    require(len(term.reads) > reads, "nothing was shown")
    picture = term.raw.find(b"\x1b_G", length)
    text_end = next(at for at, end in term.reads[reads:] if end >= picture) if picture > 0 else 0
    last = term.reads[-1][0]
    output = term.raw[length:].decode(errors="replace")
    return ((text_end or last) - began) * 1000, (last - began) * 1000, output


def frame_ms(trial: Trial, term: Terminal, keys: str) -> tuple[float, float]:
    """Milliseconds until a frame's cells are on screen, and until it has all its colours."""
    length, began = len(term.raw), term.send(keys)
    while term.raw.count(PLACE, length) < 2:
        require(time.monotonic() < began + PATIENCE, "no frame was shown")
        trial.pause(term, 0.1)
    trial.settle(term)
    second = term.raw.index(b"\x1b_G", term.raw.index(PLACE, length) + 1)
    last_cell = term.raw.rindex(PLACEHOLDER.encode(), length, second)
    shown = next(at for at, end in term.reads if end > last_cell)
    return (shown - began) * 1000, (term.reads[-1][0] - began) * 1000


def moments(between_keys: int, trial: Trial) -> None:
    path = fixture(trial, f"hour-{between_keys}.mp4", partial(write_hour, between_keys))
    blobs = Blobs(trial.use_home("pictures").attachments)
    # The viewer reads the user's file, so two seconds can stand for the hour that was sent.
    chip = replace(
        prepare(Source(path, (0, 2)), Conversion(Target(), Room(), blobs, Work())), span=(0, HOUR)
    )
    times = [clock(trial.rng.randrange(HOUR - 60)) for _ in range(9)]
    term = reopened(trial, [(chip, f"See {', '.join(times)}.")])
    pressed(trial, term, "\t")
    opening = []
    for _ in times:
        pressed(trial, term, "t")
        opening.append(frame_ms(trial, term, "\r")[0])
        pressed(trial, term, ESCAPE)
    trial.figures["a cited time to its frame, median ms"] = statistics.median(opening)
    trial.figures["a cited time to its frame, slowest ms"] = max(opening)
    for name, key in (("frame", "."), ("second", RIGHT)):
        frame_ms(trial, term, "\r")
        steps, coloured = zip(*(frame_ms(trial, term, key) for _ in range(7)), strict=True)
        pressed(trial, term, ESCAPE)
        trial.figures["a step, until all its colours ms"] = statistics.median(coloured)
        trial.figures[f"the next {name}, first press ms"] = steps[0]
        trial.figures[f"the next {name}, median ms"] = statistics.median(steps)


def paging(trial: Trial) -> None:
    blobs, exchanges = Blobs(trial.use_home("pictures").attachments), []
    picture = scene(trial.rng, (VIDEO_SIZE[0] + PICTURES, VIDEO_SIZE[1]))
    for n in range(PICTURES):
        picture.crop((n, 0, n + VIDEO_SIZE[0], VIDEO_SIZE[1])).save(data := io.BytesIO(), "JPEG")
        chip = prepare_bytes(
            f"{n}.jpg", data.getvalue(), Conversion(Target(), Room(), blobs, Work())
        )
        exchanges.append((chip, f"This is picture {n}."))
    term = reopened(trial, exchanges)
    pages = [pressed(trial, term, PAGE_UP) for _ in range(PAGES)]
    output = term.raw.decode(errors="replace")
    sent = set(map(int, SENT.findall(output)))
    placed = {MARKS.index(high) << 24 | int(low) for low, high in PLACED.findall(output)}
    require(len(sent) >= PAGES, "the pictures were not sent")
    trial.figures |= {
        "a page, slowest ms": max(page[0] for page in pages),
        "a page with its pictures, median ms": statistics.median(page[1] for page in pages),
        "pictures sent but never in view": len(sent - placed),
    }


_MOMENTS = [
    Figure("a cited time to its frame, median ms", at_most=300),
    Figure("a cited time to its frame, slowest ms"),
    Figure("the next frame, first press ms", at_most=100),
    Figure("the next frame, median ms", at_most=100),
    Figure("the next second, first press ms"),
    Figure("the next second, median ms", at_most=100),
    Figure("a step, until all its colours ms"),
]
WORKLOADS = {
    "moments": Workload(partial(moments, 2 * FPS), _MOMENTS),
    "moments-sparse": Workload(partial(moments, 250), _MOMENTS),
    "pictures": Workload(
        paging,
        [
            Figure("a page, slowest ms", at_most=50),
            Figure("a page with its pictures, median ms"),
            Figure("pictures sent but never in view", at_most=0),
        ],
    ),
}

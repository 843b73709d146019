"""Pictures to video files. The truth comes from the frames that were written."""

import subprocess
from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
from PIL import Image

from benchmarks.recordings.truth import Truth

# Key frames go by the clock alone, so that none of them gives a change away.
X264 = {"preset": "veryfast", "sc_threshold": "0"}


class Shot(NamedTuple):
    picture: Image.Image
    numbers: Collection[str]
    seconds: float


def _on_frames(
    shots: Iterable[Shot], truth: Truth, fps: int, seconds: float
) -> Iterator[tuple[Image.Image, range]]:
    """Each picture with its frames. One that falls between two frames is never seen."""
    clock, first, total = 0.0, 0, round(seconds * fps)
    for shot in shots:
        clock += shot.seconds
        end = min(round(clock * fps), total)
        if end > first:
            truth.width, truth.height = shot.picture.size
            truth.show(shot.numbers, first / fps, end / fps)
            yield shot.picture, range(first, end)
        first = end
        if end == total:
            return


def write_video(
    path: Path,
    shots: Iterable[Shot],
    seconds: float,
    *,
    fps: int = 30,
    key_seconds: float = 5,
    kilobits: int | None = None,
    variable_rate: bool = False,
) -> Truth:
    truth = Truth(path.name)
    options = X264 | {"g": str(round(key_seconds * fps))}
    if kilobits:
        options |= {"b": f"{kilobits}k", "maxrate": f"{kilobits}k", "bufsize": f"{kilobits}k"}
    if variable_rate:
        options["bf"] = "0"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=fps, options=options)
        for picture, frames in _on_frames(shots, truth, fps, seconds):
            if frames.start == 0:
                stream.codec_context.width, stream.codec_context.height = picture.size
            frame = av.VideoFrame.from_image(picture).reformat(format="yuv420p")
            frame.time_base = Fraction(1, fps)
            indices = list(frames)
            if variable_rate:
                # A phone writes a frame only when the screen changes, and one at the very end.
                last = round(seconds * fps) - 1
                indices = [index for index in frames if index in (frames.start, last)]
            for index in indices:
                frame.pts = index
                container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return truth


def write_gif(path: Path, shots: Iterable[Shot], seconds: float) -> Truth:
    truth, fps = Truth(path.name), 10
    pictures, milliseconds = [], []
    for picture, frames in _on_frames(shots, truth, fps, seconds):
        pictures.append(picture.quantize(64, dither=Image.Dither.NONE))
        milliseconds.append(len(frames) * 1000 // fps)
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=milliseconds, loop=0)
    return truth


def ffmpeg(*words: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, words)], check=True)


def write_filtered(path: Path, *words: object, key_frames: int) -> None:
    """Encodes what ffmpeg makes of the inputs and filters in `words`."""
    options = [word for name, value in X264.items() for word in (f"-{name}", value)]
    ffmpeg(*words, "-c:v", "libx264", *options, "-g", key_frames, "-pix_fmt", "yuv420p", path)


def join(path: Path, pieces: list[Truth], folder: Path) -> Truth:
    """Joins files of `folder` without encoding them again. A repeat decodes at full cost."""
    truth, listing = Truth(path.name), folder / "pieces.txt"
    listing.write_text("".join(f"file {each.file}\nduration {each.seconds}\n" for each in pieces))
    ffmpeg("-f", "concat", "-i", listing, "-c", "copy", path)
    for piece in pieces:
        truth.append(piece)
    return truth

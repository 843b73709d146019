"""The recordings to tune on, and the writing of a set."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.recordings import browser, camera, phone, slides, terminal, xterm
from benchmarks.recordings.style import Style, Words
from benchmarks.recordings.truth import Truth

# It is given the file to write, its words, its style and a scratch folder.
Maker = Callable[[Path, Words, Style, Path], Truth]
Recordings = dict[str, tuple[Maker, Style]]

HD, FULL_HD, RETINA = (1280, 720), (1920, 1080), (2880, 1800)
MONO = "DejaVu Sans Mono"
TUNE: Recordings = {
    "terminal.mp4": (terminal.terminal, Style(FULL_HD, 180, MONO, 18, dark=True)),
    "gif.gif": (terminal.gif, Style((860, 500), 30, MONO, 15, dark=True, pace=1.5)),
    "phone.mp4": (phone.phone, Style((1170, 2532), 60, text=48, pace=1.4)),
    "talk.mp4": (slides.talk, Style(FULL_HD, 2700, text=38)),
    "meeting.mp4": (slides.meeting, Style(HD, 150, text=26, pace=1.8)),
    "slides.mp4": (slides.builds, Style(FULL_HD, 600, text=36)),
    "xterm.mp4": (xterm.shell, Style(HD, 60, MONO, 15)),
    "editor.mp4": (xterm.editor, Style(FULL_HD, 60, MONO, 16, dark=True)),
    "browser.mp4": (browser.browser, Style(RETINA, 60, text=32, scale=2)),
    "camera.mp4": (camera.pan, Style(FULL_HD, 60)),
    "head.mp4": (camera.head, Style(FULL_HD, 60)),
    "two-hours.mp4": (terminal.hours, Style(FULL_HD, 7200, MONO, 18, dark=True)),
}


def make(folder: Path, recordings: Recordings, names: list[str], *, seed: str) -> None:
    """Writes the named recordings, or else those that the folder lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    unknown = set(names) - {Path(file).stem for file in recordings}
    if unknown:
        raise SystemExit(f"This set has no {', '.join(sorted(unknown))}.")
    for file, (maker, style) in recordings.items():
        path = folder / file
        truth_path = path.with_suffix(".json")
        wanted = path.stem in names if names else not truth_path.exists()
        if not wanted:
            continue
        # The truth is written last, so that it marks a whole recording.
        truth_path.unlink(missing_ok=True)
        with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
            truth = maker(path, Words(f"{seed} {file}"), style, Path(scratch))
        truth.save(truth_path)
        size = f"{path.stat().st_size / 1e6:.1f} MB"
        print(f"{file}: {truth.seconds:.0f} s, {size}, {len(truth.counted())} numbers", flush=True)

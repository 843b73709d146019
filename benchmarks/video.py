"""A video's way to the model through `minichat ask`, beside ffmpeg's time to convert it.

python -m benchmarks.video [minute ten-minutes two-hours] [--key-seconds 2] [--keep FOLDER]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.rig.table import markdown_table
from minichat.demo.server import serve
from tests.support.gateway import Gateway

PIECE_SECONDS = 20
# Fine detail that pans, with grain: at 5.5 Mbit/s it decodes and converts as a phone's does.
SCENE = (
    "mandelbrot=s=2560x1440:r=30:start_scale=0.02,trim=end_frame=1,loop=-1:1,setpts=N/30/TB,"
    "crop=1920:1080:30*t:15*t,noise=alls=9:allf=t"
)
RIVAL = "-an -vf fps=3,scale=672:-2 -c:v libx264 -preset veryfast"


class Case(NamedTuple):
    seconds: int
    flags: tuple[str, ...]
    most_ratio: float
    most_body_mb: float = 64
    most_memory_mb: float = float("inf")


CASES = {
    "minute": Case(60, (), 0.8, most_body_mb=6),
    "ten-minutes": Case(600, ("--fps", "0.25"), 0.33, most_body_mb=18),
    "two-hours": Case(7200, (), 0.25, most_memory_mb=250),
}


def ffmpeg(*words: object) -> list[str]:
    return ["ffmpeg", "-v", "error", "-y", *map(str, words)]


def write_video(folder: Path, seconds: int, key_seconds: float) -> Path:
    """One piece is encoded and repeated, which decodes at full cost."""
    piece, whole = folder / f"piece-{key_seconds}.mp4", folder / f"{seconds}-{key_seconds}.mp4"
    if not piece.exists():
        inputs = ["-f", "lavfi", "-i", SCENE, "-f", "lavfi", "-i", "sine", "-t", PIECE_SECONDS]
        coding = f"-c:v libx264 -preset veryfast -g {30 * key_seconds:.0f} -b:v 5500k".split()
        subprocess.run(ffmpeg(*inputs, *coding, "-pix_fmt", "yuv420p", piece), check=True)
    if not whole.exists():
        repeats = seconds // PIECE_SECONDS - 1
        subprocess.run(
            ffmpeg("-stream_loop", repeats, "-i", piece, "-c", "copy", whole), check=True
        )
    return whole


def timed(command: list[str], **env: str) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes."""
    began = time.monotonic()
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=os.environ | env, **quiet)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed")
    return time.monotonic() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1000


def measure(name: str, video: Path) -> list[str]:
    case, gateway = CASES[name], Gateway()
    with tempfile.TemporaryDirectory() as home, serve(gateway) as url:
        # This provider has no File API, so all of the video is in the request.
        ask = ["ask", "--provider", "modelsite", "--base-url", url, *case.flags, "-a", str(video)]
        env = {"MINICHAT_HOME": home, "MINICHAT_API_KEY": "benchmark"}
        ours, cpu, memory = timed([sys.executable, "-m", "minichat", *ask, "What happens?"], **env)
        theirs, their_cpu, _ = timed(ffmpeg("-i", video, *RIVAL.split(), Path(home, "out.mp4")))
    body, ratio = len(gateway.requests[-1].raw) / 1e6, ours / theirs
    met = ratio <= case.most_ratio and body < case.most_body_mb and memory < case.most_memory_mb
    times = [f"{ours:.1f} ({cpu:.1f})", f"{theirs:.1f} ({their_cpu:.1f})", f"{ratio:.2f}"]
    return [name, *times, f"{body:.1f}", f"{memory:.0f}", "met" if met else "missed"]


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.video", description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE")
    parser.add_argument("--key-seconds", type=float, default=2, help="between key frames")
    parser.add_argument("--keep", type=Path, help="keep the videos in this folder between runs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        rows = [
            measure(name, write_video(folder, CASES[name].seconds, args.key_seconds))
            for name in args.cases
        ]
    head = ["video", "minichat s (CPU)", "ffmpeg s (CPU)", "ratio", "body MB", "peak MB", "target"]
    print(markdown_table([head, *rows]))
    return int(any(row[-1] != "met" for row in rows))


if __name__ == "__main__":
    sys.exit(main())

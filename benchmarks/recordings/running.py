"""Runs minichat and ffmpeg, and measures them."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

RIVAL = "-an -vf fps=3,scale=672:-2 -c:v libx264 -preset veryfast"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


class Failed(Exception):
    pass


def _tree_mb(pid: int) -> float:
    """The sum of its processes' memory now, or the highest that one of them has reached."""
    total = highest = 0
    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        with suppress(OSError):
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("VmRSS:"):
                    total += int(line.split()[1])
                elif line.startswith("VmHWM:"):
                    highest = max(highest, int(line.split()[1]))
    return max(total, highest) * 1024 / 1e6


def _measure(command: list[str], scratch: Path, **env: str) -> Cost:
    """Leaves the command's output in the files `out` and `err`."""
    began, peak = time.monotonic(), 0.0
    with (scratch / "out").open("wb") as out, (scratch / "err").open("wb") as err:
        streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
        process = subprocess.Popen(command, env=os.environ | env, cwd=scratch, **streams)
    # wait4's own peak is no use: a child inherits that of this process, which holds pictures.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, _tree_mb(process.pid))
        time.sleep(0.05)
    _, process.returncode, used = ended
    if process.returncode:
        raise Failed((scratch / "err").read_text().strip())
    return Cost(time.monotonic() - began, used.ru_utime + used.ru_stime, peak)


def dry_run(recording: Path, flags: list[str]) -> tuple[dict[str, Any], str, Cost]:
    """The request's body, what the user was told, and the cost."""
    program = os.environ.get("MINICHAT_BIN") or str(Path(sys.executable).with_name("minichat"))
    with tempfile.TemporaryDirectory(prefix="bench-") as name, socket.socket() as port:
        scratch = Path(name)
        # A dry run sends nothing. If it did, this port is ours and refuses.
        port.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{port.getsockname()[1]}"
        ask = ["ask", "--dry-run", *flags, "--provider", "minimax", "--base-url", url]
        ask += ["--protocol", "messages", "-a", str(recording.resolve()), "q"]
        cost = _measure([program, *ask], scratch, MINICHAT_HOME=str(scratch / "home"))
        return json.loads((scratch / "out").read_bytes()), (scratch / "err").read_text(), cost


def rival(recording: Path) -> Cost:
    command = ["ffmpeg", "-v", "error", "-i", str(recording.resolve()), *RIVAL.split(), "out.mp4"]
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        return _measure(command, Path(scratch))

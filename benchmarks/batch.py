"""`ask --each` beside aichat under `xargs -P`, on small files and a loopback server."""

import argparse
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.rig.clients import CLIENTS
from benchmarks.rig.server import Handler, Reply, Server

SENTINEL = "ZZEND"
REPLY = Reply("chat", "A short answer about the file. " * 4, SENTINEL)


class SameAnswer(Handler):
    def answer(self, request: dict[str, Any]) -> None:
        assert request["stream"] and "Notes of day" in str(request["messages"])
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"".join(REPLY.deltas) + REPLY.tail)


def measure(name: str, origin: str, files: int, jobs: int) -> tuple[float, float]:
    """Wall and CPU seconds, in a new home."""
    with tempfile.TemporaryDirectory() as folder:
        home, client = Path(folder), CLIENTS[name]
        env = client.configure(home, origin)
        (home / "notes").mkdir()
        names = [f"notes/{number}.txt" for number in range(files)]
        for number, file in enumerate(names):
            (home / file).write_text(f"Notes of day {number}.\n" + "Nothing happened.\n" * 50)
        command = client.argv(client.one_shot, home, origin)
        if name == "minichat":
            command += ["--each", "notes/*.txt", "--jobs", str(jobs)]
            piped = ""
        else:
            command = ["xargs", "-P", str(jobs), "-I", "{}", *command, "-f", "{}", "--"]
            piped = "\n".join(names)
        before, began = _cpu_of_children(), time.perf_counter()
        done = subprocess.run(
            [*command, "Sum it up"], cwd=home, env=env, input=piped, text=True, capture_output=True
        )
        figures = time.perf_counter() - began, _cpu_of_children() - before
    if done.returncode or done.stdout.count(SENTINEL) != files:
        raise SystemExit(f"{name} did not answer for every file:\n{done.stderr[-2000:]}")
    return figures


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("-r", "--repeats", type=int, default=5)
    options = parser.parse_args()
    server = Server(SameAnswer)
    runs: dict[str, list[tuple[float, float]]] = {"minichat": [], "aichat": []}
    for _ in range(options.repeats):
        for name, figures in runs.items():
            figures.append(measure(name, server.origin, options.files, options.jobs))
    walls = {}
    for name, figures in runs.items():
        walls[name], cpu = map(statistics.median, zip(*figures, strict=True))
        print(f"{name:9} wall {walls[name]:.2f} s, CPU {cpu:.2f} s")
    ratio = walls["minichat"] / walls["aichat"]
    print(f"{ratio:.2f} × aichat's wall time; the target is at most 1")
    return int(ratio > 1)


if __name__ == "__main__":
    raise SystemExit(main())

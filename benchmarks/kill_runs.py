"""Kill `minichat ask` at random moments, and measure what the history lost.

    python benchmarks/kill_runs.py --runs 200 --seed 1

The reply is a row of numbered words, one to a delta, so a loss is the difference between the last
number that the gateway wrote to the socket and the last one in the history.
"""

import argparse
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from minichat.core.params import PROTOCOLS, Protocol
from minichat.core.turns import Turn
from minichat.demo.delivery import HttpResponse
from minichat.demo.gateway import HttpRequest
from minichat.demo.script import Answer, Say, Think
from minichat.demo.server import serve
from minichat.store import conversations, history
from minichat.store.database import Database
from tests.support.gateway import Gateway

RATE = 100  # deltas a second
WORDS = [f"w{number:03};" for number in range(1, 201)]
THOUGHT = 80  # of the words are reasoning
RUNS_A_HOME = 5  # so that kills meet both first starts and the remains of earlier kills


@dataclass
class Run:
    requested: bool  # whether the gateway had the prompt
    sent: int
    kept: int
    faults: list[str]

    @property
    def lost(self) -> int:
        return max(self.sent - self.kept, 0)


class CountingGateway(Gateway):
    sent = 0

    def handle(self, request: HttpRequest) -> HttpResponse:
        response = super().handle(request)
        response.writes = self._counted(response.writes)
        return response

    def _counted(self, writes: Iterable[tuple[float, bytes]]) -> Iterator[tuple[float, bytes]]:
        for due, data in writes:
            yield due, data
            self.sent = max([self.sent, *map(int, re.findall(rb"w(\d{3});", data))])


def kill_runs(folder: Path, runs: int, seed: int) -> Iterator[Run]:
    chance = random.Random(seed)
    for number in range(runs):
        home = folder / f"home{number // RUNS_A_HOME}"
        # A quarter of the kills aim at start-up; the rest count from the request.
        early = chance.random() < 0.25
        delay = chance.uniform(0, 0.5 if early else len(WORDS) / RATE + 0.1)
        yield kill_once(home, f"prompt {number}", PROTOCOLS[number % 3], delay, early)


def kill_once(home: Path, prompt: str, protocol: Protocol, delay: float, early: bool) -> Run:
    gateway = CountingGateway()
    steps = Think("".join(WORDS[:THOUGHT])), Say("".join(WORDS[THOUGHT:]))
    gateway.script(Answer(*steps, rate=RATE, piece=len(WORDS[0])))
    environment = os.environ | {"MINICHAT_HOME": str(home), "MINICHAT_API_KEY": "unchecked"}
    with serve(gateway) as url:
        command = [sys.executable, "-m", "minichat", "ask", prompt, "--protocol", protocol]
        command += ["--provider", "minimax", "--base-url", url]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, env=environment, stdin=quiet, stdout=quiet) as process:
            while not (early or gateway.requests) and process.poll() is None:
                time.sleep(0.005)
            time.sleep(delay)
            status = process.poll()  # on Windows a kill looks like a failure afterwards
            process.kill()
            sent = gateway.sent
    faults = [f"ask exited with {status}"] if status else []
    turns = stored_turns(home / "history.db", prompt)
    if gateway.requests and not turns:
        faults.append("the prompt was sent but not saved")
    kept = "".join(turn.reasoning + turn.text for turn in turns[1:])
    if not "".join(WORDS).startswith(kept):
        faults.append("the saved reply is not the start of what was sent")
    for turn in turns[1:]:
        if turn.status != "interrupted" and (turn.status, kept) != ("complete", "".join(WORDS)):
            faults.append(f"a cut reply is marked {turn.status}")
    if (verdict := integrity(home / "history.db")) != "ok":
        faults.append(f"integrity_check: {verdict}")
    return Run(bool(gateway.requests), sent, kept.count(";"), faults)


def stored_turns(path: Path, title: str) -> list[Turn]:
    with closing(Database(path, save=path.exists())) as database:
        for entry in history.newest(database):
            if entry.title == title:
                conversation = conversations.load(database, entry.id)
                return conversation.branch(conversation.tip)
    return []


def integrity(path: Path) -> str:
    if not path.exists():
        return "ok"
    with closing(sqlite3.connect(path)) as db:
        return str(db.execute("PRAGMA integrity_check").fetchone()[0])


def main() -> int:
    parser = argparse.ArgumentParser(description="Kill `minichat ask` at random moments.")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = list(kill_runs(Path(folder), arguments.runs, arguments.seed))
    faults = [f"run {number}: {fault}" for number, run in enumerate(runs) for fault in run.faults]
    losses = sorted(run.lost / RATE for run in runs if run.sent) or [0.0]
    print(f"{len(runs)} runs, {sum(run.requested for run in runs)} killed after the request")
    print(f"reply lost: median {losses[len(losses) // 2]:.2f} s, worst {losses[-1]:.2f} s")
    print("\n".join(faults) or "no prompt lost, and every database intact")
    return int(bool(faults) or losses[-1] > 1)


if __name__ == "__main__":
    sys.exit(main())

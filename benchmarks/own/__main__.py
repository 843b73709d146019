"""Measures minichat against its own targets. See benchmarks/README.md."""

import argparse
import gc
import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from benchmarks.own import (
    attachments,
    blocks,
    browsing,
    chats,
    commands,
    composer,
    documents,
    folders,
    long_chat,
    pictures,
    projects,
    workers,
)
from benchmarks.own.figures import Outcome, row
from benchmarks.own.server import Handler
from benchmarks.own.trial import Trial
from benchmarks.rig.run import Failed
from benchmarks.rig.server import Server
from benchmarks.rig.table import markdown_table
from minichat.core.params import PROTOCOLS, Protocol

WORKLOADS = {
    name: workload
    for group in (
        long_chat,
        blocks,
        composer,
        attachments,
        documents,
        folders,
        browsing,
        chats,
        pictures,
        commands,
        projects,
        workers,
    )
    for name, workload in group.WORKLOADS.items()
}


def measure(name: str, protocol: Protocol, args: argparse.Namespace, fixtures: Path) -> Outcome:
    failure = ""
    with (
        Server(Handler) as server,
        tempfile.TemporaryDirectory(prefix="bench-") as home,
        closing(Trial(server, Path(home), args.seed, protocol, fixtures)) as trial,
    ):
        gc.collect()
        gc.disable()  # a collection here would be counted as the chat's latency
        try:
            WORKLOADS[name].job(trial)
        except (Failed, OSError, subprocess.TimeoutExpired) as error:
            failure = " ".join(str(error).split())
        finally:
            gc.enable()
        if args.screens and trial.term:
            args.screens.mkdir(parents=True, exist_ok=True)
            (args.screens / f"{name}-{protocol}.txt").write_text(trial.term.screen() + "\n")
        server.shutdown()
    return Outcome(trial.figures, failure)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.own", description=__doc__)
    add = parser.add_argument
    add("-w", "--workloads", nargs="+", choices=list(WORKLOADS), default=list(WORKLOADS))
    add("-p", "--protocols", nargs="+", choices=PROTOCOLS, default=PROTOCOLS)
    add("-r", "--repeats", type=int, default=1, help="the table shows the median")
    add("--seed", type=int, default=1, help="changes the replies, histories and media")
    add("--json", type=Path, help="write every repeat's figures to this file")
    add("--keep", type=Path, help="keep the big fixtures in this folder between runs")
    add("--screens", type=Path, help="write each run's last screen into this folder")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    return args


def main() -> int:
    args, rows, results = parse_arguments(), [], {}
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
        fixtures = (args.keep or Path(scratch)).resolve()
        fixtures.mkdir(parents=True, exist_ok=True)
        for name in args.workloads:
            workload = WORKLOADS[name]
            for protocol in args.protocols if workload.streams else ["chat"]:
                label, began = (
                    f"{name} ({protocol})" if workload.streams else name,
                    time.monotonic(),
                )
                outcomes = [measure(name, protocol, args, fixtures) for _ in range(args.repeats)]
                print(f"{label}: {time.monotonic() - began:.0f} s", file=sys.stderr)
                rows += [[label, *row(figure, outcomes)] for figure in workload.figures]
                results[label] = [asdict(outcome) for outcome in outcomes]
                if args.json:
                    report = {"seed": args.seed, "results": results}
                    args.json.write_text(json.dumps(report, indent=1) + "\n")
    print(markdown_table([["workload", "figure", "value", "target", "verdict"], *rows]))
    return int(any(verdict not in ("", "met") for *_, verdict in rows))


if __name__ == "__main__":
    sys.exit(main())

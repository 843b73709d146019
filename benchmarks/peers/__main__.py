"""Black-box benchmark of terminal chat clients. See benchmarks/README.md."""

import argparse
import json
import os
import statistics
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.peers.workloads import WORKLOADS
from benchmarks.rig.clients import CLIENTS, extra
from benchmarks.rig.run import Failed, Run
from benchmarks.rig.server import Server
from benchmarks.rig.table import markdown_table

Figures = dict[str, float | str]


def measure(name: str, workload: str, args: argparse.Namespace) -> Figures:
    job, metrics = WORKLOADS[workload]
    server, missing = Server(), "n/a"
    with (
        server,
        tempfile.TemporaryDirectory(prefix="bench-") as home,
        closing(Run(CLIENTS[name], server, Path(home), args.seed, args.cap)) as run,
    ):
        try:
            job(run)
        except Failed as failure:
            missing = str(failure)
        if args.screens and run.term:
            args.screens.mkdir(parents=True, exist_ok=True)
            (args.screens / f"{name}-{workload}.txt").write_text(run.term.screen() + "\n")
        server.shutdown()
    figures = {metric: run.figures.get(metric, missing) for metric in metrics}
    return figures | {"scrolled": run.scrolled}


def cell(runs: list[Figures], metric: str) -> str:
    """The median; a failure in any repeat is shown instead."""
    values = [run[metric] for run in runs]
    if failures := [value for value in values if isinstance(value, str)]:
        return failures[0]
    median = statistics.median(map(float, values))
    text = f"{median:.0f}" if median >= 100 else f"{round(median, 3):.3g}"
    return text + ("*" if any(run["scrolled"] for run in runs) else "")


def table(results: dict[str, dict[str, list[Figures]]], workloads: list[str]) -> str:
    rows = [["", *(name + ("" if CLIENTS[name].markdown else " (plain)") for name in results)]]
    for workload in workloads:
        for metric in WORKLOADS[workload][1]:
            cells = [cell(runs[workload], metric) for runs in results.values()]
            rows.append([f"{workload}: {metric}", *cells])
    return markdown_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.peers", description=__doc__)
    add = parser.add_argument
    add("-c", "--clients", nargs="+", choices=[*CLIENTS, "extra"], help="default: all installed")
    add("-w", "--workloads", nargs="+", choices=list(WORKLOADS), default=list(WORKLOADS))
    add("-r", "--repeats", type=int, default=1)
    add("--seed", type=int, default=1, help="changes the text of the replies")
    add("--cap", type=float, default=60, help="seconds allowed to each run")
    add("--extra", default=os.environ.get("BENCH_EXTRA"), help="one more command line to drive")
    add("--json", type=Path, help="write every repeat's figures to this file")
    add("--screens", type=Path, help="write each run's last screen into this folder")
    args = parser.parse_args()
    if args.extra:
        CLIENTS["extra"] = extra(args.extra)
    elif "extra" in (args.clients or []):
        parser.error("the client 'extra' needs --extra or BENCH_EXTRA")

    results: dict[str, dict[str, list[Figures]]] = {}
    for name in args.clients or CLIENTS:
        try:
            CLIENTS[name].argv(CLIENTS[name].chat, Path(), "")
        except FileNotFoundError as error:
            print(f"{name}: skipped, {error} is not installed", file=sys.stderr)
            continue
        results[name] = {}
        for workload in args.workloads:
            metrics, smaller = WORKLOADS[workload][1], results[name].get("burst20k", [])
            if workload == "burst200k" and any(isinstance(run["CPU s"], str) for run in smaller):
                runs: list[Figures] = [dict.fromkeys(metrics, "skipped")]
            else:
                runs = [measure(name, workload, args) for _ in range(args.repeats)]
            results[name][workload] = runs
            print(name, workload, {m: cell(runs, m) for m in metrics}, file=sys.stderr)
            if args.json:
                report = {"seed": args.seed, "cap": args.cap, "results": results}
                args.json.write_text(json.dumps(report, indent=1) + "\n")
    print(table(results, args.workloads))


if __name__ == "__main__":
    main()

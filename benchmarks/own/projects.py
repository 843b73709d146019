"""A second chat in a project of 500 files and a 300-page PDF, beside a plain start."""

import json
import statistics
from functools import partial

from benchmarks.own.documents import write_book
from benchmarks.own.figures import Figure, Workload
from benchmarks.own.fixtures import fixture
from benchmarks.own.folders import tree
from benchmarks.own.trial import Trial, require
from benchmarks.rig.run import PROBE

READY = "500 files"  # on the start screen, once the project's files are chips


def project(trial: Trial) -> None:
    files = [tree(trial, 500, True), fixture(trial, "300-pages.pdf", partial(write_book, 300))]
    home = trial.use_home("project")
    home.projects.mkdir()
    (home.projects / "work.toml").write_text(f"files = {json.dumps(list(map(str, files)))}")
    term = trial.launch("--project", "work", watch=[READY])
    first = trial.wait_for(term, READY) - term.began
    script, _ = trial.exchange(term)
    require(script.request.count(b"<file name=") == 502, "not every file was sent")

    plain, echoes, ready = [], [], []
    for _ in range(5):
        plain.append(trial.start_seconds())
        ready.append(trial.start_seconds("--project", "work", showing=READY))
        echoes.append(trial.term.seen[PROBE] - trial.term.began)
    start = statistics.median(plain)
    trial.figures["first chat to ready s"] = first
    trial.figures["second chat to echo, × a plain start"] = statistics.median(echoes) / start
    trial.figures["second chat to ready, s more"] = statistics.median(ready) - start


WORKLOADS = {
    "project": Workload(
        project,
        [
            Figure("first chat to ready s"),
            Figure("second chat to echo, × a plain start", at_most=1.05),
            Figure("second chat to ready, s more", at_most=0.5),
        ],
    ),
}

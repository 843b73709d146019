"""A huge paste, and doing nothing."""

import threading
import time

from benchmarks.own.figures import Figure, Workload
from benchmarks.own.trial import Trial, cpu, pasted, require
from benchmarks.rig.corpus import markdown

CHIP, IDLE_SECONDS = "Pasted text", 5


def paste(trial: Trial) -> None:
    text = markdown(trial.rng, 250_000)
    term = trial.launch()
    term.watched.add(CHIP)
    keys = pasted(text.replace("\n", "\r"))  # as terminals send it
    began = time.monotonic()
    # The write blocks for as long as the chat doesn't read.
    threading.Thread(target=term.send, args=(keys,), daemon=True).start()
    trial.figures["1 MB to its chip ms"] = (trial.wait_for(term, CHIP, 60) - began) * 1000
    script, _ = trial.exchange(term)
    require(len(script.request) > len(text), "the paste was not sent whole")


def idle(trial: Trial) -> None:
    term = trial.warm()
    trial.pause(term, 1)  # the draft is saved a moment after the last key
    before, drawn = cpu(term), len(term.raw)
    trial.pause(term, IDLE_SECONDS)
    trial.figures["CPU ms in 5 s"] = (cpu(term) - before) * 1000
    trial.figures["bytes drawn"] = len(term.raw) - drawn


WORKLOADS = {
    "paste": Workload(paste, [Figure("1 MB to its chip ms", under=200)]),
    "idle": Workload(idle, [Figure("CPU ms in 5 s", under=1), Figure("bytes drawn", at_most=0)]),
}

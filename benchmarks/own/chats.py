"""Several chats at once: keys while eight stream, the cost of a hidden one, and switching."""

from benchmarks.own.figures import Figure, Workload
from benchmarks.own.histories import LAST, long_conversation
from benchmarks.own.server import Script, Stage
from benchmarks.own.trial import Trial, cpu, require
from benchmarks.own.typist import Typist, p95
from benchmarks.rig import corpus
from benchmarks.rig.playback import Playback
from benchmarks.rig.terminal import Terminal

CTRL_N, RATE, SECONDS, CHATS = "\x0e", 200, 6, 8


def held_stream(trial: Trial, term: Terminal) -> Script:
    """A reply that has begun, and streams on once its second stage is let go."""
    text = ""
    while len(text) < 4 * RATE * SECONDS:
        text += corpus.paragraph(trial.rng) + "\n\n"
    script = trial.script(Stage("Well. "), Stage(text, RATE))
    script.stages[-1].go.set()
    trial.submit(term, script)
    while not script.request:
        trial.pause(term, 0.02)
    return script


def new_chat(trial: Trial, term: Terminal) -> None:
    term.send(CTRL_N)
    trial.settle(term)


def eight(trial: Trial) -> None:
    term, scripts = trial.warm(), []
    for _ in range(CHATS):
        new_chat(trial, term)
        scripts.append(held_stream(trial, term))
    for script in scripts:
        script.stages[1].go.set()
    trial.figures["key p95 ms"] = p95(Typist(trial, term).until(scripts[-1].sentinel, gap=0.05))


def hidden(trial: Trial) -> None:
    term, costs = trial.warm(), []
    for hide in (False, True):
        script = held_stream(trial, term)
        if hide:
            new_chat(trial, term)
        trial.settle(term)
        before = cpu(term)
        script.stages[1].go.set()
        trial.pause(term, SECONDS - 0.5)
        costs.append(cpu(term) - before)
        trial.pause(term, 1.5)
        require((script.sentinel in term.seen) != hide, "the wrong chat was shown")
    trial.figures |= {"shown, CPU s": costs[0], "hidden, × shown": costs[1] / costs[0]}


def switch(trial: Trial) -> None:
    term = trial.launch("--resume", long_conversation(trial))
    new_chat(trial, term)
    playback, to_long, to_new = Playback(term), [], []
    for _ in range(3):
        to_long.append(trial.latency(playback, "\x1b1", lambda screen: LAST in screen))
        to_new.append(trial.latency(playback, "\x1b2", lambda screen: "on your mind" in screen))
    trial.figures |= {"to 1M tokens ms": max(to_long), "to an empty chat ms": max(to_new)}


WORKLOADS = {
    "eight-chats": Workload(eight, [Figure("key p95 ms", under=16)]),
    "hidden-chat": Workload(
        hidden, [Figure("shown, CPU s"), Figure("hidden, × shown", at_most=0.5)]
    ),
    "switch-chat": Workload(
        switch, [Figure("to 1M tokens ms", under=50), Figure("to an empty chat ms", under=50)]
    ),
}

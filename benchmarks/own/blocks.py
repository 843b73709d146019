"""One huge block against an ordinary reply of the same size.

A reply has four stages: the bulk at once, a paced tail, a paced tail under typing, and the end.
The unpaced cost is that of the bulk and the end, where the turn is saved.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from random import Random

from benchmarks.own.figures import Figure, Workload
from benchmarks.own.server import Stage
from benchmarks.own.trial import CAP, Trial, cpu, peak_mb
from benchmarks.own.typist import Typist, p95
from benchmarks.rig.corpus import WORDS, markdown, phrase, sentence
from benchmarks.rig.run import PROMPT

RATE, TAIL_TOKENS = 200, 300


@dataclass(frozen=True)
class Shape:
    piece: Callable[[Random], str]
    count: int
    marked: str  # a piece that holds a marker
    opening: str = ""
    closing: str = ""
    reasoning: bool = False


def code_line(rng: Random) -> str:
    return f'row_{rng.randrange(99)} = rows.get("{rng.choice(WORDS)}", {rng.randrange(999)})\n'


def table_row(rng: Random) -> str:
    return f"| {phrase(rng, 1, 2)} | {rng.randint(1, 9999)} | {phrase(rng, 2, 5)} |\n"


SHAPES = {
    "fence": Shape(code_line, 10_000, "# {}\n", "```python\n", "\n```"),
    "list": Shape(lambda rng: f"- {sentence(rng)}\n", 2_000, "- {}\n"),
    "table": Shape(table_row, 2_000, "| a | 1 | {} |\n", "| Name | Count | Note |\n|-|-:|-|\n"),
    "line": Shape(lambda rng: phrase(rng, 50, 50)[:99] + " ", 2_000, "{} "),
    "reasoning": Shape(
        lambda rng: markdown(rng, 256, prose=True)[:-2] + "\n\n", 2_048, "{}\n\n", reasoning=True
    ),
}


@dataclass
class Cost:
    unpaced: float  # microseconds of CPU a token
    paced: float
    unpaced_echoes: list[float]
    paced_echoes: list[float]
    peak_mb: float


def stream(trial: Trial, stages: list[Stage], markers: list[str], closing: str = "") -> Cost:
    script = trial.script(*stages, ending=closing)
    bulk, tail, *typing, end = script.stages
    trial.use_home(script.sentinel)
    term = trial.warm()
    term.watched.update(markers)
    typist = Typist(trial, term)

    def spent_since(before: float) -> float:
        trial.settle(term)
        return (cpu(term) - before) * 1e6

    trial.server.reply = script
    term.watched.add(script.sentinel)
    term.send(PROMPT)
    trial.settle(term)
    before = cpu(term)
    term.send("\r")
    unpaced_echoes = typist.until(markers[0], gap=0.1)
    unpaced = spent_since(before)

    before = cpu(term)
    tail.go.set()
    trial.wait_for(term, markers[1], CAP)
    paced = spent_since(before)

    paced_echoes = []
    for stage in typing:
        stage.go.set()
        paced_echoes = typist.until(markers[2], gap=0.04)
        trial.settle(term)

    before = cpu(term)
    end.go.set()
    trial.wait_for(term, script.sentinel, CAP)
    unpaced += spent_since(before)
    unpaced /= bulk.tokens + end.tokens
    return Cost(unpaced, paced / tail.tokens, unpaced_echoes, paced_echoes, peak_mb(term))


def huge(shape: Shape, trial: Trial) -> None:
    rng, markers = trial.rng, [trial.marker() for _ in range(3)]
    texts = [shape.opening + "".join(shape.piece(rng) for _ in range(shape.count)), "", ""]
    for n in (1, 2):
        while len(texts[n]) < TAIL_TOKENS * 4:
            texts[n] += shape.piece(rng)
    stages = [
        marked(text, shape.marked, marker, rate, shape.reasoning)
        for text, marker, rate in zip(texts, markers, (0, RATE, RATE), strict=True)
    ]
    plain = [
        marked(markdown(rng, stage.tokens), "\n\n{}\n\n", marker, stage.rate)
        for stage, marker in zip(stages[:2], markers, strict=False)
    ]
    ordinary = stream(trial, plain, markers)
    block = stream(trial, stages, markers, shape.closing)
    trial.figures |= {
        "unpaced CPU, µs a token": block.unpaced,
        "unpaced CPU, × ordinary": block.unpaced / ordinary.unpaced,
        "unpaced, slowest key ms": max(block.unpaced_echoes),
        "paced CPU, µs a token": block.paced,
        "paced CPU, × ordinary": block.paced / ordinary.paced,
        "paced, key p95 ms": p95(block.paced_echoes),
        "peak MB": block.peak_mb,
    }


def marked(text: str, form: str, marker: str, rate: float, reasoning: bool = False) -> Stage:
    """The marker is lengthened to end on a whole token: spaces would indent the next stage."""
    padding = "x" * (-len(text + form.format(marker)) % 4)
    return Stage(text + form.format(marker + padding), rate, reasoning)


FIGURES = [
    Figure("unpaced CPU, µs a token"),
    Figure("unpaced CPU, × ordinary", at_most=2),
    Figure("unpaced, slowest key ms", under=50),
    Figure("paced CPU, µs a token"),
    Figure("paced CPU, × ordinary", at_most=2),
    Figure("paced, key p95 ms", at_most=16),
    Figure("peak MB"),
]
WORKLOADS = {
    name: Workload(partial(huge, shape), FIGURES, streams=True) for name, shape in SHAPES.items()
}

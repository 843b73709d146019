import random

import pytest

from minichat.core.loops import LoopWatch, without_loop
from minichat.core.parts import Text
from minichat.core.problems import Problem
from minichat.core.turns import Turn

pick = random.Random(1).choices
DOZEN = [f"Let me check step {letter} again. " for letter in "abcdefghijkl"]
SPAM = ["Not spam.\n", "Is spam.\n"]
START = "Here is the plan.\n\n```\ncode\n```\n\n"
LOOPS = {
    "a dozen sentences": "".join(DOZEN * 40),
    "in any order": "".join(pick(DOZEN, k=500)),
    "in paragraphs": "\n\n".join(DOZEN * 40),
    "with numbers and signs": "Wait, so x=1,000 (or |y|). Let me redo it. " * 400,
    "in Chinese": "让我再想想。好的。再检查一遍。" * 200,
    "a word": "wait " * 1000,
    "a word a line": "wait\n" * 3000,
    "lines without end": "\n".join(DOZEN * 250),
    "after a list": "Not spam.\n" * 300 + "".join(DOZEN * 40),
    "an emoji": "🙂" * 3000,
}
NOT_LOOPS = {
    "a table": "| It is so. | It is not. |\n" * 1000,
    "CSV": "north,none,none\n" * 1000,
    "fenced code": "```\n" + "Say it again.\n" * 1000,
    "a nested fence": "````md\n```\n" + "Say it again.\n" * 1000,
    "indented code": "    pass\n" * 1000,
    "bare code": "step();\n" * 1000,
    "a log": "2026-01-02 10:00:00 The line is down.\n" * 1000,
    "a log by level": "WARN The line is down.\n" * 1000,
    "labels": "".join(pick(["positive\n", "negative\n", "Yes.\n"], k=2000)),
    "labels that are sentences": "".join(pick(SPAM, k=300)),
    "labels in turn": "".join(SPAM * 150),
    "one label throughout": SPAM[0] * 1000,
    "one word throughout": "negative\n" * 1000,
    "labels as paragraphs": "\n".join(pick(SPAM, k=300)),
    "longer labels": "".join(pick(["- This one is not spam.\n", "- This one is spam.\n"], k=600)),
    "Chinese labels": "".join(pick(["不是垃圾邮件。\n", "是垃圾邮件。\n"], k=600)),
    "labels and a summary": "".join(SPAM * 150) + "\nThat is all of them, " + "a, b, " * 200,
    "JSON": "[" + "null, " * 2000,
    "numbers": "0, " * 3000,
    "base64": "A" * 9000,
    "a rule": "─" * 9000,
    "a refrain": "".join(f"Verse {n} is new. And so it goes.\n" for n in range(1000)),
    "a hundred lines": "I will not repeat myself.\n" * 100,
}


def loops(text, size):
    watch = LoopWatch()
    return any(watch.looping(text[n : n + size]) for n in range(0, len(text), size))


@pytest.mark.parametrize("size", [7, 100_000])
@pytest.mark.parametrize("name", LOOPS | NOT_LOOPS)
def test_only_prose_that_repeats_is_a_loop(name, size):
    assert loops(START + (LOOPS | NOT_LOOPS)[name], size) == (name in LOOPS)


@pytest.mark.parametrize("name", [name for name in LOOPS if name != "after a list"])
def test_a_loop_goes_back_to_the_model_once(name):
    turn = Turn("assistant", (Text(START + LOOPS[name][:-3]),), problem=Problem("loop"))
    text = without_loop(turn).text
    assert text.startswith(START + LOOPS[name][:1]) and len(text) < 600

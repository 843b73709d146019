import pytest
from hypothesis import given
from hypothesis import strategies as st

from minichat.core.parts import Reasoning, Text
from minichat.core.think_tags import LeakSplitter, split_leak
from minichat.core.turns import Turn

PIECES = ["<think>", "</think>", "<mm:think>", "</mm:think>", "<", "</", "think>", " ", "\n", "a"]


@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("<think>a < b</think>\n\nYes", "a < b", "Yes"),
        ("\n<mm:think>Hm</mm:think>Yes", "Hm", "Yes"),
        ("</think>\nYes", "", "Yes"),
        ("</mm:think>Yes", "", "Yes"),
        ("<think>never closed </thi", "never closed </thi", ""),
        ("<think>a</think>Use <think>b</think>", "a", "Use <think>b</think>"),
    ],
)
def test_a_leak_at_the_start_is_split_off(text, reasoning, answer):
    assert split_leak(text) == (reasoning, answer)


@pytest.mark.parametrize("text", ["Use <think>x</think>", "`</think>`", "<thi", "<thinker>", "  a"])
def test_any_other_answer_is_left_alone(text):
    assert split_leak(text) == ("", text)


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.integers(1, 9))
def test_the_split_is_the_same_in_deltas_of_any_size(text, size):
    splitter = LeakSplitter()
    told = [splitter.feed(text[n : n + size]) for n in range(0, len(text), size)]
    assert tuple(map("".join, zip(*told, splitter.flush(), strict=True))) == split_leak(text)


def test_reasoning_that_also_leaked_is_shown_once():
    assert Turn("assistant", (Reasoning("Hm"), Text("<think>Hm\n</think>Yes"))).reasoning == "Hm"


def test_a_prompt_keeps_its_tags():
    assert Turn("user", (Text("<think>a</think>"),)).text == "<think>a</think>"

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minichat.core.params import Params
from minichat.core.parts import Reasoning, Text
from minichat.core.think_tags import LeakSplitter, split_leak
from minichat.core.turns import Turn

PIECES = ["<think>", "</think>", "<mm:think>", "</mm:think>", "<", "</", "think>"]
PIECES += ["<thinking>", "</thinking>", " ", "\n", "a", ".", ":", "`", "```"]


@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("<think>a < b</think>\n\nYes", "a < b", "Yes"),
        ("\n<mm:think>Hm</mm:think>Yes", "Hm", "Yes"),
        ("</think>\nYes", "", "Yes"),
        ("</mm:think>Yes", "", "Yes"),
        ("</thinking>\n\nGreen.", "", "Green."),
        ("<think>Pick one.</thinking>Green.", "Pick one.", "Green."),
        ("Pick one.\n</thinking>\n\nGreen.", "Pick one.", "Green."),
        ("<think>Use <thinking></thinking></think>Yes", "Use <thinking></thinking>", "Yes"),
        ("<think>never closed </thi", "never closed </thi", ""),
        ("<think>a</think>Use <think>b</think>", "a", "Use <think>b</think>"),
        ("<think>Pick one.</mm:think>\n\nGreen.", "Pick one.", "Green."),
        ("<mm:think>Pick one.</think>Green.", "Pick one.", "Green."),
        ("Pick one.\n</think>\n\nGreen.", "Pick one.", "Green."),
        ("Pick one\r\n</think>\r\nGreen.", "Pick one", "Green."),
        ("Pick one.</mm:think>Green.", "Pick one.", "Green."),
        ("选一个。</think>绿色。", "选一个。", "绿色。"),
        ("```\nx\n```\n</think>\nYes", "```\nx\n```", "Yes"),
        ("On `<think>`.\n</think>\nIt opens.\n</think>", "On `<think>`.", "It opens.\n</think>"),
    ],
)
def test_a_leak_at_the_start_is_split_off(text, reasoning, answer):
    assert split_leak(text) == (reasoning, answer)


@pytest.mark.parametrize(
    "text",
    [
        "Use <think>x</think>",
        "`</think>`",
        "<thi",
        "<thinker>",
        "<thinking>\nAs the prompt asked.\n</thinking>\nYes",
        "  a",
        "It ends with </think>\nand goes on.",
        "Tags differ.\n</think> is one.",
        "It is:\n\n</think>\n\nSee?",
        "So\n<think>\nHm.\n</think>\nYes",
        "So\n```xml\nHm.\n</think>\n```",
        "````\n```\nHm.\n</think>\n````",
        "Split at `Hm.</think>`",
        "Code\n\n    </think>\n",
        "标签</think>表示结束。",
        "Like ...</think>x",
    ],
)
def test_any_other_answer_is_left_alone(text):
    assert split_leak(text) == ("", text)


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.integers(1, 9))
def test_the_split_is_the_same_in_deltas_of_any_size(text, size):
    splitter = LeakSplitter()
    told = [splitter.feed(text[n : n + size]) for n in range(0, len(text), size)]
    reasoning = answer = ""
    for split in [*told, splitter.feed("", last=True)]:
        reasoning += split.reasoning
        answer = split.answer if split.retracts else answer + split.answer
    assert (reasoning, answer) == split_leak(text)


def test_a_lone_tag_ends_nothing_where_reasoning_came_apart_or_was_off():
    text = Text("Hm.\n</think>\nYes")
    assert Turn("assistant", (text,)).text == "Yes"
    assert Turn("assistant", (Reasoning("So"), text)).text == text.text
    assert Turn("assistant", (text,), params=Params(thinking=False)).text == text.text


@pytest.mark.parametrize("tag", ["</think>", "</mm:think>", "</thinking>"])
def test_a_stray_closing_tag_after_reasoning_in_its_field_is_dropped(tag):
    text = f"{tag}\n\nGreen."
    assert Turn("assistant", (Reasoning("So"), Text(text))).text == "Green."
    for cut in range(len(text)):
        splitter = LeakSplitter(untagged=False)
        first, second = splitter.feed(text[:cut]), splitter.feed(text[cut:], last=True)
        assert first.answer + second.answer == "Green."


def test_reasoning_that_also_leaked_is_shown_once():
    assert Turn("assistant", (Reasoning("Hm"), Text("<think>Hm\n</think>Yes"))).reasoning == "Hm"


def test_a_prompt_keeps_its_tags():
    assert Turn("user", (Text("<think>a</think>"),)).text == "<think>a</think>"

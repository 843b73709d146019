import re
from typing import get_args

import msgspec
import pytest

from minichat.core.conversation import Conversation
from minichat.core.params import Params
from minichat.core.problems import Cause, Culprit, Problem, Reason
from minichat.core.turns import Turn
from minichat.transfer.json_format import without_access
from minichat.wording.problems import explain
from tests.support.systems import WINDOWS

QUOTE = '"' if WINDOWS else "'"

EVERY = [Problem(cause) for cause in get_args(Cause)]
EVERY += [Problem("request", reason=reason) for reason in get_args(Reason)]


@pytest.mark.parametrize("problem", EVERY, ids=lambda problem: problem.reason or problem.cause)
def test_every_problem_has_words_and_a_shell_gets_no_bare_command(problem):
    assert explain(problem).endswith(".")
    assert not re.search(r" /[a-z]+\b(?! in the chat)", explain(problem, "shell"))


def test_a_stored_sentence_shows_as_it_was():
    stored = b'{"cause": "cap", "message": "Cut {here}. Use /continue."}'
    assert explain(msgspec.json.decode(stored, type=Problem)) == "Cut {here}. Use /continue."


def test_a_servers_words_are_never_rewritten():
    assert ": {x} Use /retry." in explain(Problem("server", said="{x} Use /retry"), "shell")


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (Problem("count", kind="video", amount=21, limit=20), "21 videos, over the limit of 20."),
        (
            Problem("context", amount=1_200_000, limit=10**6, items=(Culprit("a.mp4", 900_000),)),
            "about 1.2M tokens, in a window of 1M. The largest items are a.mp4 (900K).",
        ),
        (
            Problem("media", items=(Culprit("my clip.mp4"),)),
            f"--leave-out {QUOTE}my clip.mp4{QUOTE}",
        ),
    ],
)
def test_facts_are_worded(problem, words):
    assert words in explain(problem, "shell")


def test_every_fact_that_can_quote_a_secret_is_censored():
    inner = Problem("key", "secret", said="secret", host="secret", source="secret")
    hidden = Problem("stopped", earlier=inner).censored(lambda text: text.replace("secret", ""))
    assert b"secret" not in msgspec.json.encode(hidden)


def test_an_export_hides_the_address_inside_facts():
    conversation = Conversation(params=Params(base_url="http://box:1/v1", endpoint="tenant7"))
    failure = Problem("server", said="no route to http://box:1/v1/tenant7")
    conversation.add(Turn("assistant", problem=Problem("stopped", earlier=failure)))
    (turn,) = without_access(conversation).turns.values()
    assert turn.problem.earlier.said == "no route to [hidden]/[hidden]"

"""What `ask` makes of the replies of servers that differ from MiniMax's."""

from minichat.demo.script import Answer, Raw, Say
from tests.support.running import configure, run, run_json, saved_branch
from tests.support.wire import M3, chunk, sse


def test_a_pipe_never_gets_reasoning_that_only_a_late_tag_marks(gateway):
    gateway.script(Answer(Say("Pick one, and think well.\n</think>\n\nGreen."), rate=30))
    flags = "--provider", "custom", "--base-url", f"{gateway.url}/v1", "--model", M3
    done = run("ask", "Which?", "--show-reasoning", *flags)
    assert (done.returncode, done.stdout) == (0, "Green.")
    assert done.stderr == "Pick one, and think well.\n"


def test_another_model_is_named_and_priced(gateway):
    configure(gateway)
    usage = {"prompt_tokens": 0, "completion_tokens": 10**6}
    gateway.script(Raw(sse(chunk("stop", content="Hi") | {"model": M3, "usage": usage})))
    status, report = run_json("ask", "Hi", "--protocol", "chat")
    assert (status, report["model"], saved_branch()[-1].cost) == (0, M3, 1.2)

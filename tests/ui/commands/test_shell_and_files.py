"""Commands, /save, /pipe, saved prompts and the web, through the real screen."""

import json

import pytest

from minichat.demo.script import Answer, FoundPage, Say, WebSearch
from tests.conftest import KEY
from tests.support.driving import sent
from tests.support.systems import unix_shell

CODE = "def f():\n\treturn '$(touch made)'\n"
ANSWER = f"Two:\n\n```sh\nls\n```\n\n```python\n{CODE}```"


@pytest.fixture(autouse=True)
def plain_shell(monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/sh")


def last_said(gateway):
    return [block["text"] for block in sent(gateway)[-1].body["messages"][-1]["content"]]


@unix_shell
async def test_a_typed_command_becomes_a_chip_with_no_key_in_it(start, gateway):
    async with start() as user:
        await user.type("!echo $MINICHAT_API_KEY words; exit 4")
        await user.sees("Shell command")
        await user.press("enter")
        await user.sees("exit status 4", "keys", "hidden")
        assert not sent(gateway)
        await user.say("Why?")
    chip, question = last_said(gateway)
    assert ("[hidden] words" in chip, "exit status 4" in chip, question) == (True, True, "Why?")
    assert KEY not in chip


@unix_shell
async def test_esc_stops_a_command(start, tmp_path):
    async with start() as user:
        await user.enter("!touch began; sleep 600")
        await user.until((tmp_path / "began").exists)
        await user.sees("Running the command")
        await user.press("escape")
        await user.misses("Running the command")
        await user.until(lambda: not (user.view.outbox.jobs or user.view.outbox.draft))


@pytest.mark.parametrize("way", ["pasted", "recalled", "undone", "restored", "prefixed"])
async def test_a_bang_that_was_not_typed_first_is_only_text(start, gateway, tmp_path, way):
    if way == "restored":
        async with start() as user:
            await user.type("!touch ran")
    async with start(resume=way == "restored") as user:
        if way == "pasted":
            await user.press("!", "backspace")
            await user.paste("!touch ran")
        elif way == "recalled":
            await user.press(*"!touch ran", "ctrl+c", "up")
        elif way == "undone":
            await user.paste("!touch ran")
            await user.press("ctrl+u", "!", "ctrl+z", "ctrl+z")
        elif way == "prefixed":
            await user.press(*"touch ran", "home", "!")
        await user.sees("!touch ran")
        await user.say("")
    assert last_said(gateway) == ["!touch ran"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("typed", ["!", "/pipe "])
@unix_shell
async def test_a_command_with_pasted_words_runs_only_once_accepted(start, tmp_path, typed):
    async with start() as user:
        await user.say("Hi")
        await user.type(typed)
        await user.paste("touch ran")
        await user.press("enter")
        await user.sees("Run it?")
        await user.press("enter", "y")
        assert not (tmp_path / "ran").exists()
        await user.press("ctrl+y")
        await user.until((tmp_path / "ran").exists)


async def test_save_shows_the_diff_and_replaces_only_once_accepted(start, gateway, tmp_path):
    gateway.script(Answer(Say(ANSWER)))
    path = tmp_path / "net.py"
    path.write_text("def f():\n\tpass\n")
    async with start() as user:
        await user.say("Code?")
        await user.enter("/save 2 net.py")
        await user.sees("Replace", "- pass", "+ return")
        await user.press("escape")
        await user.sees("left as it is")
        assert "pass" in path.read_text()
        await user.enter("/save 2 net.py")
        await user.sees("Replace")
        await user.press("ctrl+y")
        await user.sees("Saved code block 2")
        await user.enter("/save all of it.md")
        await user.sees("Saved the whole answer")
        await user.enter("/save 3 x.py")
        await user.sees("no code block 3")
    assert (path.read_text(), (tmp_path / "all of it.md").read_text()) == (CODE, ANSWER + "\n")


@unix_shell
async def test_pipe_gives_a_block_as_stdin_and_shows_how_it_went(start, gateway, tmp_path):
    gateway.script(Answer(Say(ANSWER)))
    async with start() as user:
        await user.say("Code?")
        await user.enter("/pipe 2 cat > got; echo refused; exit 1")
        await user.sees("exit status 1 · refused")
        await user.enter("/pipe 1 sleep 600")
        await user.sees("Running…")
        await user.press("escape")
        await user.sees("Stopped $ sleep 600")
        await user.enter("/pipe tr a-z A-Z")
        await user.sees("DEF F():")
    assert (tmp_path / "got").read_text() == CODE
    assert not (tmp_path / "made").exists()


async def test_half_a_script_is_not_piped_unasked(start, gateway, tmp_path):
    gateway.script(Answer(Say("```sh\ntouch ran"), finish="length"))
    async with start() as user:
        await user.say("Code?")
        await user.enter("/pipe 1 sh")
        await user.sees("The answer was cut short")
        await user.press("escape")
    assert not (tmp_path / "ran").exists()


async def test_a_saved_prompt_is_a_slash_command(start, gateway, home, tmp_path):
    (home / "prompts").mkdir(parents=True)
    (home / "prompts" / "审阅.md").write_text("Review, unlike @b.txt did: $input\nBe brief.")
    (home / "prompts" / "haiku.md").write_text("A haiku.")
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(f"words of {name}")
    async with start() as user:
        await user.say("/审阅 this @a.txt here")
        file, text = last_said(gateway)
        assert "words of a" in file
        assert text == "Review, unlike @b.txt did: this @a.txt here\nBe brief."
        await user.type("/hai")
        await user.sees("/haiku Your saved prompt")
        await user.press("tab")
        await user.say("On rain")
        assert last_said(gateway) == ["A haiku.\n\nOn rain"]


async def test_queries_show_as_they_run_and_sources_are_links(start, gateway):
    pages = tuple(FoundPage(f"FoundPage {n}", f"https://example.com/{n}") for n in range(7))
    steps = WebSearch("oslo rain", pages), Say("Wet.")
    gateway.script(Answer(*steps, piece=100, stall_after=5), Answer(*steps))
    async with start() as user:
        await user.enter("/web")
        await user.sees("Web search on")
        await user.enter("Weather?")
        await user.sees("Web oslo rain searching…")
        await user.press("escape")
        await user.sees("Web oslo rain ✗ no result")
        await user.say("Again")
        await user.sees("Web oslo rain ✓", "Sources · 5 of 7", "5. FoundPage 4 example.com")
        x, y = await user.place("FoundPage 4")
        assert user.app.screen.get_style_at(x, y).link == "https://example.com/4"
        await user.click("Sources")
        await user.sees("7. FoundPage 6 https://example.com/6")
    assert "server_tool_use" not in json.dumps(sent(gateway)[-1].body)


async def test_the_web_says_why_not(start):
    async with start(protocol="chat") as user:
        await user.click("Tools ")
        await user.sees("Web search not available")
        await user.enter("/web")
        await user.sees("only on the protocols messages, responses")
        assert not user.chat.conversation.params.web

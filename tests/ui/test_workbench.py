import asyncio
import json

from minichat.demo.script import Answer, Call, Say, Think
from minichat.store import history
from minichat.ui.screens import approval
from tests.conftest import KEY
from tests.support.driving import sent


def answers(gateway, *texts):
    gateway.script(*(Answer(Think(f"mull {text}"), Say(text)) for text in texts))


async def test_editing_and_retrying_make_branches_that_keys_move_between(start, gateway):
    answers(gateway, "Alpha", "Beta", "Gamma")
    async with start() as user:
        await user.say("first try")
        await user.say("/retry low chat")
        await user.sees("Beta", "chat · low", "‹ 2/2 ›")
        await user.press("tab", "[")
        await user.sees("Alpha", "‹ 1/2 ›")
        await user.press("e", "ctrl+u")
        await user.say("second try")
        await user.sees("Gamma")
        await user.press("tab", "]")
        await user.sees("first try", "Beta")
    assert b"first try" not in sent(gateway)[2].raw


async def test_compare_streams_side_by_side_and_goes_on_with_the_pick(start, gateway):
    async with start() as user:
        await user.say("hi")
        await user.say("/compare low high chat")
        await user.sees("1 low", "2 high", "3 chat", "First token", "Cost $")
        await user.press("2")
        await user.sees("messages · high", "‹ 3/4 ›")
        assert user.chat.route.params.effort == "high"
    assert sorted(request.protocol for request in sent(gateway)[1:]) == ["chat", *["messages"] * 2]


async def test_history_searches_previews_opens_renames_and_deletes(start, gateway):
    answers(gateway, "filler\n\n" * 80 + "缓存命中 rate\n\n" + "more\n\n" * 80, "Beta")
    async with start() as user:
        await user.say("About c++")
        await user.press("ctrl+n")
        await user.say("Other")
        await user.press("ctrl+r", *"缓存")
        await user.sees("About c++", "缓存命中")
        await user.press("enter")
        await user.sees("minichat · About c++", "缓存命中 rate")
        await user.press("ctrl+r", *"Other", "f2")
        await user.sees("Title")
        await user.enter(" things")
        await user.sees("Other things")
        await user.press("ctrl+d")
        await user.sees("for good")
        await user.press("down", "enter")
        await user.sees("Deleted")
        assert [entry.title for entry in history.newest(user.app.workspace.database)] == [
            "About c++"
        ]


async def test_context_leaves_a_turn_out_and_restores_it(start, gateway):
    answers(gateway, "Alpha", "Beta", "Gamma")
    async with start() as user:
        await user.say("one")
        for _ in range(2):
            await user.enter("/context")
            await user.sees("by the server's count")
            await user.enter("Alpha")
            await user.press("escape")
            await user.say("next")
    assert [b"Alpha" in request.raw for request in sent(gateway)] == [False, False, True]


async def test_compact_makes_a_branch_with_a_summary_and_the_last_exchange(start, gateway):
    answers(gateway, "Alpha", "Beta", "The gist", "Delta")
    async with start() as user:
        for text in ("one", "two", "/compact"):
            await user.say(text)
        await user.sees("Summary", "The gist", "‹ 2/2 ›", "Beta")
        await user.say("three")
    last = sent(gateway)[-1]
    assert last.status == 200
    assert [word in last.raw for word in (b"Alpha", b"The gist", b"mull Beta")] == [
        False,
        True,
        True,
    ]


async def test_the_sidebar_warns_before_the_dearer_tier(start):
    async with start(model="MiniMax-M3") as user:
        await user.paste("word " * 400_000)
        await user.sees("~500K / 1M", "Prices will double above 512K")


async def test_the_inspector_shows_the_request_and_copies_curl_without_the_key(start, copies):
    async with start() as user:
        await user.say("one")
        await user.say("two")
        await user.enter("/inspect")
        await user.sees("200", "Signatures kept: 1")
        await user.press("right")
        await user.sees('"model": "MiniMax-M3.1-Flash"')
        await user.press("right", "c")
        await user.sees("message_start")
        await user.until(lambda: copies)
    assert "curl" in copies[0]
    assert KEY not in copies[0]


async def test_export_writes_a_file_and_never_over_another(start, tmp_path):
    async with start() as user:
        await user.say("one")
        await user.enter("/export chat.json")
        await user.sees("Exported")
        await user.enter("/export chat.json")
        await user.sees("exists")
    assert "one" in json.dumps(json.loads((tmp_path / "chat.json").read_text()))


async def test_a_tool_needs_approval_which_typing_cannot_give(
    start, gateway, tmp_path, monkeypatch
):
    (tmp_path / "notes.txt").write_text("swordfish")
    call = Call("read_file", {"path": "notes.txt"})
    gateway.script(
        Answer(Think("look first"), call), Answer(call), Answer(Think("now I know"), Say("Done"))
    )
    monkeypatch.setattr(approval, "TYPING_PAUSE", 1000)
    async with start(tools=True) as user:
        await user.enter("go")
        await user.sees("Run read_file?", '"path": "notes.txt"')
        await asyncio.sleep(approval.SHOWN_FOR)
        await user.type("yay")
        assert (user.view.composer.text, len(sent(gateway))) == ("yay", 1)
        monkeypatch.setattr(approval, "TYPING_PAUSE", 0)
        await user.press("a")
        await user.sees("Done", "▸ read_file", "✓", "Round 3", "now I know")
        await user.click("▸ read_file")
        await user.sees("swordfish")


async def test_a_declined_call_takes_a_note_to_the_model(start, gateway, monkeypatch):
    gateway.script(Answer(Call("list_files", {})), Answer(Say("Fine")))
    monkeypatch.setattr(approval, "TYPING_PAUSE", 0)
    monkeypatch.setattr(approval, "SHOWN_FOR", 0)
    async with start() as user:
        await user.enter("/tools")
        await user.sees("[ ] File tools")
        await user.press("enter", "down", "enter")
        await user.sees("[ ] read_file", "[x] list_files")
        await user.press("escape")
        await user.enter("go")
        await user.sees("Run list_files?")
        await user.press("m")
        await user.sees("A note")
        await user.enter("not there")
        await user.sees("declined", "Fine")
    assert [tool["name"] for tool in sent(gateway)[0].body["tools"]] == [
        "list_files",
        "search_files",
    ]
    assert b"not there" in sent(gateway)[1].raw

import asyncio

from minichat.demo.script import Answer, Call, Say, Think
from minichat.ui.dialogs import approval
from tests.support.driving import sent


async def test_typing_in_another_dialog_cannot_approve_a_tool(start, gateway, monkeypatch):
    gateway.script(Answer(Think("wait " * 8), Call("list_files", {}), rate=20))
    monkeypatch.setattr(approval, "TYPING_PAUSE", 1000)
    monkeypatch.setattr(approval, "SHOWN_FOR", 0)
    async with start(tools=True) as user:
        await user.paste("go")
        await user.press("enter", "ctrl+r", "b")
        await user.sees("list the files in this folder?")
        await user.press("a")
        assert not user.chat.conversation.approvals
        user.app.last_typed -= 2000
        await user.press("a")
        assert user.chat.conversation.approvals


async def test_a_tool_needs_approval_which_typing_cannot_give(
    start, gateway, tmp_path, monkeypatch
):
    (tmp_path / "notes.txt").write_text("swordfish")
    call = Call("read_file", {"path": "notes.txt"})
    gateway.script(
        Answer(Think("look first"), call), Answer(call), Answer(Think("now I know"), Say("Done"))
    )
    monkeypatch.setattr(approval, "TYPING_PAUSE", 1000)
    async with start(size=(120, 40), tools=True) as user:
        await user.enter("go")
        await user.sees("Let the model read “notes.txt”?")
        await asyncio.sleep(approval.SHOWN_FOR)
        await user.type("yay")
        assert (user.view.panes.composer.text, len(sent(gateway))) == ("yay", 1)
        monkeypatch.setattr(approval, "TYPING_PAUSE", 0)
        await user.press("a")
        await user.sees("Done")
        await user.press("ctrl+t")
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
        await user.sees("list the files in this folder?")
        await user.press("m")
        await user.sees("A note")
        await user.enter("not there")
        await user.sees("declined", "Fine")
    assert [tool["name"] for tool in sent(gateway)[0].body["tools"]] == [
        "list_files",
        "search_files",
    ]
    assert b"not there" in sent(gateway)[1].raw


async def test_a_button_answers_once_the_question_has_been_seen(start, gateway, monkeypatch):
    call = Call("search_files", {"pattern": "a\nb", "glob": "*.py"})
    gateway.script(Answer(call), Answer(Say("Done")))
    monkeypatch.setattr(approval, "TYPING_PAUSE", 1000)
    monkeypatch.setattr(approval, "SHOWN_FOR", 1000)
    async with start(size=(80, 24), tools=True) as user:
        await user.enter("go")
        await user.sees("Let the model run search_files?", "pattern a b glob *.py")
        await user.click("y Yes")
        assert user.chat.approvals.waiting
        monkeypatch.setattr(approval, "SHOWN_FOR", 0)
        await user.click("y Yes")
        await user.sees("Done")
        assert not user.chat.conversation.approvals

from minichat.store import erasing, history
from tests.support import samples
from tests.support.driving import answers, sent


async def test_deleting_a_chat_spares_the_drafts_file(start, gateway, tmp_path):
    samples.png(tmp_path / "a.png")
    async with start() as user:
        await user.say("hi")
        await user.enter("/attach a.png")
        await user.sees("64×48")
        await user.enter("/delete")
        await user.enter("for good")
        await user.sees("Deleted")
        await user.say("look")
    assert b"image/png" in sent(gateway)[1].raw


async def test_a_chat_deleted_elsewhere_is_not_revived_by_a_key(start):
    async with start() as user:
        await user.say("hi")
        workspace = user.app.workspace
        await workspace.stored(erasing.delete, workspace.blobs, user.chat.conversation.id)
        await user.press("shift+tab")
        assert await workspace.stored(history.newest) == []


async def test_history_searches_previews_opens_renames_and_deletes(start, gateway):
    answers(gateway, "filler\n\n" * 80 + "缓存命中 rate\n\n" + "more\n\n" * 80, "Beta")
    async with start() as user:
        await user.say("About c++")
        await user.press("ctrl+n")
        await user.say("Other")
        await user.press("ctrl+r", *"缓存")
        await user.sees("About c++", "缓存命中")
        await user.press("enter")
        await user.sees("▎1 About c++", "缓存命中 rate")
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

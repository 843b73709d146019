"""The question before a dear message, and the offer to compact."""

import pytest

from minichat.chat import cost_check
from tests.support.driving import running, sent
from tests.support.running import configure

ASKED = "This costs about"


@pytest.fixture
def book(gateway, tmp_path):
    """About 20K tokens: $0.003 on Flash, a tenth of that from the cache, and more on M3."""
    configure(gateway, confirm_above=0.002)
    (tmp_path / "book.txt").write_text("All work and no play. " * 3400)
    return tmp_path


async def accept(user, *words):
    await user.sees(ASKED, *words)
    await user.press("ctrl+y")
    await user.idle()


async def test_it_asks_before_a_dear_message_and_when_the_cache_is_lost(gateway, book):
    async with running(book, gateway) as user:
        await user.enter("Read @book.txt ")
        await user.sees(f"{ASKED} $0.003")
        await user.press("escape")
        await user.idle()
        assert not sent(gateway) and not user.chat.branch
        assert user.view.outbox.draft.text == "Read @book.txt "
        await user.press("enter")
        await accept(user)
        await user.say("Cached, so cheap")
        assert len(sent(gateway)) == 2

        await user.enter("/model m3")
        await user.enter("Two words")
        await accept(user, "The change of model has lost the cache.")
        await user.enter("/model m3.1-flash")
        await user.say("Back in its cache")
        assert len(sent(gateway)) == 4

        for command in ("/retry chat", "/compare responses chat"):
            await user.enter(command)
            await user.sees(ASKED, "The change of protocol has lost the cache.")
            await user.press("escape")
            await user.idle()
        await user.enter("/system Be brief")
        await user.enter("/compact")
        await user.press("enter")
        await user.sees(ASKED)
        assert len(sent(gateway)) == 4


async def test_it_does_not_ask_again_at_the_cost_that_was_accepted(gateway, book, monkeypatch):
    monkeypatch.setattr(cost_check, "_CACHE_SECONDS", -1)
    async with running(book, gateway) as user:
        await user.enter("Read @book.txt ")
        await accept(user)
        await user.say("Again")
        await user.say("And again")
    async with running(book, gateway, resume=True) as user:
        await user.enter("Next day")
        await accept(user, "The cache has probably expired.")
    assert len(sent(gateway)) == 4


async def test_compacting_is_offered_before_the_window_is_full(gateway, tmp_path):
    configure(gateway, providers={"minimax": {"base_url": gateway.url, "context": 20_000}})
    async with running(tmp_path, gateway) as user:
        await user.say("Hello")
        assert "compact" not in user.words
        await user.paste("All work and no play. " * 3000)
        await user.say("Read it")
        await user.sees("compact the earlier turns: the context is 8")
        await user.press("ctrl+y")
        await user.sees("Compacted.")

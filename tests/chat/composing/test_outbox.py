"""No draft, chip or message is lost, doubled or sent unasked, in whatever order things end."""

import asyncio

import pytest
from PIL import Image

from minichat.attach.sources.paths import dropped
from minichat.chat.composing.attaching import Attaching
from minichat.core.draft import Draft
from minichat.core.errors import AttachmentError, UsageError
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment
from minichat.demo.script import Answer, Say
from minichat.store import drafts
from tests.support.running import chatting, configure, notices, say, send
from tests.support.tools import until


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


def converting(outbox, name, in_place_of=None):
    """A conversion that ends when the test settles the future that this returns."""
    outcome = asyncio.get_running_loop().create_future()

    async def convert():
        return await outcome

    outbox.expect(asyncio.create_task(convert(), name=name), in_place_of)
    return outcome


def chip(name):
    return Attachment("image", name, url=f"https://example.com/{name}")


async def test_each_file_that_failed_in_the_queue_is_named_when_its_message_returns(gateway):
    gateway.script(Answer(Say("word " * 50), piece=5, stall_after=3))
    async with chatting() as chat:
        send(chat, "First")
        await until(lambda: gateway.requests)
        files = {name: converting(chat.outbox, name) for name in ("a.pdf", "b.pdf")}
        send(chat, "Second")
        for name, outcome in files.items():
            outcome.set_exception(AttachmentError(f"{name} is damaged."))
        await asyncio.wait(chat.outbox.queue[0].jobs)
        chat.outbox.stop()
        await chat.outbox.idle()
        assert chat.outbox.draft.text == "Second"
        assert notices(chat) == ["a.pdf is damaged.", "b.pdf is damaged."]


async def test_a_removed_chip_stays_away_though_its_new_form_was_ready():
    async with chatting() as chat:
        outbox, old = chat.outbox, chip("old.png")
        outbox.put(Draft(attachments=(old,)))
        slow = converting(outbox, "slow.png")
        converting(outbox, "old.png", old).set_result(chip("new.png"))
        await asyncio.wait(outbox.jobs[1:])
        outbox.remove(old)
        slow.set_result(chip("slow.png"))
        await until(lambda: not outbox.jobs)
        assert outbox.draft.attachments == (chip("slow.png"),)


async def test_two_changes_to_a_chip_never_make_two_chips(tmp_path):
    Image.effect_noise((1600, 1200), 60).save(tmp_path / "a.png")
    async with chatting(tmp_path) as chat:
        outbox = chat.outbox
        outbox.attach(dropped(str(tmp_path / "a.png"), tmp_path))
        await until(lambda: not outbox.jobs)
        (first,) = outbox.draft.attachments
        outbox.set_options(first, MediaOptions("low"))
        for _ in ("while it runs", "after it has ended"):
            with pytest.raises(UsageError, match=r"Another change to .* came first"):
                outbox.set_options(first, MediaOptions("high"))
            await until(lambda: not outbox.jobs)
        assert len(outbox.draft.attachments) == 1


async def test_what_an_edit_sets_aside_is_on_disk_and_keeps_its_files():
    async with chatting() as chat:
        outbox = chat.outbox
        await say(chat, "Old")
        outbox.put(Draft("New thought"))
        file = converting(outbox, "a.png")
        jobs = list(outbox.jobs)
        outbox.edit(chat.branch[0])
        file.set_result(chip("a.png"))
        await asyncio.wait(jobs)
        assert (outbox.draft.text, outbox.draft.attachments) == ("Old", ())
        outbox.save()
        await chat.flush()
        with chat.workspace.database.reading() as db:
            (kept,) = drafts.read(db, "owner IS NOT NULL")
        assert (kept.draft.text, kept.draft.chips) == ("Old\n\nNew thought", [chip("a.png")])
        outbox.clear()
        assert outbox.unsent == outbox.draft == Draft("New thought", (chip("a.png"),))


@pytest.mark.parametrize("give_up", [lambda o: o.clear(), lambda o: o.type("", 0)])
async def test_picking_a_private_file_counts_only_for_that_draft(tmp_path, give_up):
    (tmp_path / ".env").write_text("PASSWORD=1")
    async with chatting(tmp_path) as chat:
        attaching = Attaching(chat.outbox)
        chat.outbox.put(Draft("@.env", mentions=(0,)))
        attaching.picked("@.env")
        give_up(chat.outbox)
        attaching.paste(str(tmp_path / ".env"))
        assert attaching.offer and not chat.outbox.files


async def test_a_queued_message_follows_the_answer_that_it_waited_for():
    async with chatting() as chat:
        elsewhere = await say(chat, "Old")
        go_on = asyncio.Event()
        usual = chat.answer

        async def held(*arguments):
            await go_on.wait()
            return await usual(*arguments)

        chat.answer = held
        chat.outbox.put(Draft("Edited", replaces=elsewhere.parent))
        chat.outbox.send()
        await until(lambda: chat.branch[0].text == "Edited")
        send(chat, "Queued")
        chat.go_to(elsewhere.id)
        go_on.set()
        await chat.outbox.idle()
        assert [turn.text for turn in chat.branch[::2]] == ["Edited", "Queued"]


async def test_work_waits_for_all_that_was_stopped_before_it():
    order, may_end = [], asyncio.Event()

    async def slow_to_end():
        try:
            await asyncio.Future()
        finally:
            await may_end.wait()
            order.append("first")

    async def note(name):
        order.append(name)

    async with chatting() as chat:
        for work in (slow_to_end(), note("replaced"), note("last")):
            chat.start(work)
            for _ in range(5):
                await asyncio.sleep(0)
        may_end.set()
        await chat.idle()
    assert order == ["first", "last"]

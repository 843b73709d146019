"""Thinking that was cut short goes back to the model as notes."""

import asyncio

import pytest

from minichat.chat.chat import ANSWER_NOW, CONTINUE
from minichat.demo.script import Answer, Say, Think
from tests.support.running import chatting, configure, say, send

THOUGHT = "First this.\nThen that. " + "and so on " * 20


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


async def thinking(chat):
    send(chat, "Hard question")
    while not any(getattr(event, "reasoning", "") for event in chat.events):
        await asyncio.sleep(0.01)


def history(request):
    return request.body.get("messages") or request.body["input"]


async def test_an_edit_of_the_prompt_that_resumed_keeps_the_notes(gateway):
    gateway.script(Answer(Think(THOUGHT), piece=40, stall_after=6))
    async with chatting() as chat:
        await thinking(chat)
        chat.answer_now()
        await chat.outbox.idle()
        chat.outbox.edit(chat.branch[-2])
        chat.outbox.set_text("Answer in French")
        chat.outbox.send()
        await chat.outbox.idle()
    text = gateway.requests[-1].raw.decode()
    assert "> First this." in text and "in French" in text and ANSWER_NOW not in text


@pytest.mark.parametrize("now", [False, True])
async def test_the_model_gets_its_notes_once_and_the_prefix_holds(gateway, protocol, now):
    gateway.script(Answer(Think(THOUGHT), piece=40, stall_after=6))
    async with chatting(protocol=protocol) as chat:
        await thinking(chat)
        if now:
            chat.answer_now()
            await chat.outbox.idle()
    async with chatting(resume=True) as chat:
        if not now:
            chat.carry_on()
            await chat.idle()
        assert chat.branch[-1].status == "complete"
        assert chat.branch[-1].params.effort == ("low" if now else "max")
        await say(chat, "Thanks")
    _, resumed, later = gateway.requests
    text = resumed.raw.decode()
    assert "> First this.\\n> Then that." in text and text.count("First this") == 1
    assert (ANSWER_NOW if now else CONTINUE) in text
    assert history(later)[: len(history(resumed))] == history(resumed)


async def test_a_cut_answer_keeps_its_text_and_its_thinking(gateway):
    gateway.script(Answer(Think("Plan A."), Say("It begins"), finish="length"))
    async with chatting() as chat:
        await say(chat, "Go")
        chat.carry_on()
        await chat.idle()
    _, answer, prompt = history(gateway.requests[-1])
    assert [block["text"] for block in answer["content"]] == ["It begins"]
    assert "> Plan A." in prompt["content"][0]["text"]

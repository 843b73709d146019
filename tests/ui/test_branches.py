from minichat.demo.script import Answer, Say
from tests.support.driving import answers, sent, texts


async def test_a_queued_message_follows_the_answer_that_it_waited_for(start, gateway):
    gateway.script(Answer(Say("old")), Answer(Say("new " * 10), rate=20), Answer(Say("end")))
    async with start() as user:
        await user.say("q")
        await user.press(*"/retry", "enter")
        await user.sees("new")
        await user.press(*"more", "enter", "tab", "[")
        await user.idle()
        assert texts(user) == ["q", "new " * 10, "more", "end"]


async def test_leaving_a_comparison_returns_to_the_earlier_answer(start, gateway):
    gateway.script(Answer(Say("good")), *[Answer(Say("half " * 20), stall_after=6)] * 2)
    async with start() as user:
        await user.say("q")
        await user.enter("/compare low max")
        await user.sees("half")
        await user.press("escape")
        await user.idle()
        assert texts(user) == ["q", "good"]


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

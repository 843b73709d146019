import pytest

from minichat.chat.chat import ANSWER_NOW
from minichat.demo.script import Answer, Refuse, Say, Think
from tests.support.driving import configure, sent


async def test_a_turn_shows_its_answer_reasoning_origin_and_usage(start, gateway, protocol):
    gateway.script(Answer(Think("weigh the digits"), Say("**9.9** is bigger")))
    async with start(size=(120, 40), protocol=protocol) as user:
        await user.say("Which?")
        await user.click("▸ Thought")
        await user.sees(
            "9.9 is bigger", "weigh the digits", "tokens", f"M3.1-Flash · {protocol} · max"
        )
        await user.sees("Which? +", "Last turn", "Cost")
        await user.press("ctrl+t")
        await user.misses("weigh the digits")
        await user.sees("Ctrl+T reasoning")


async def test_keys_switch_protocol_and_effort_and_a_restart_keeps_the_signature(start, gateway):
    async with start() as user:
        await user.say("one")
        await user.press("ctrl+o", "shift+tab")
        await user.say("two")
        await user.press("f2", "shift+tab")
        await user.say("three")
    async with start(resume=True) as user:
        await user.sees("responses · medium")
        await user.press("ctrl+o")
        await user.say("four")
    first, second, third, fourth = sent(gateway)
    assert (first.protocol, first.body["output_config"]["effort"]) == ("messages", "max")
    assert (second.protocol, second.body["reasoning_effort"]) == ("chat", "low")
    assert (third.protocol, third.body["reasoning"]["effort"]) == ("responses", "medium")
    thinking = [m["content"][0] for m in fourth.body["messages"] if m["role"] == "assistant"]
    assert ["signature" in block for block in thinking] == [True, False, False]


async def test_a_value_that_a_protocol_refuses_gives_way_and_comes_back(start, gateway):
    async with start(protocol="chat", temperature=1.7) as user:
        await user.press("ctrl+o")
        await user.sees("Temperature 1 (limit)")
        await user.say("hi")
        await user.press("ctrl+o")
        await user.sees("Temperature 1.7")
    assert sent(gateway)[0].body["temperature"] == 1


async def test_on_m3_the_effort_key_switches_thinking_and_the_effort_returns(start, gateway):
    async with start(effort="high") as user:
        await user.press("ctrl+l")
        await user.enter("MiniMax · M3 ")
        await user.until(lambda: user.chat.route.params.model == "MiniMax-M3")
        await user.press("shift+tab")
        await user.sees("thinking off")
        await user.enter("/effort low")
        await user.sees("M3 has no effort levels")
        await user.press("ctrl+c")
        await user.say("hi")
        await user.enter("/model flash")
        await user.sees(" · high ─")
    assert sent(gateway)[0].body["thinking"] == {"type": "disabled"}


async def test_the_sidebar_works_by_mouse_and_by_keys(start):
    async with start() as user:
        await user.click("medium")
        await user.click("responses")
        await user.press("ctrl+s", "ctrl+s", "down", "right", "down", "enter")
        await user.enter("7")
        await user.sees("outside the range")
        await user.press("backspace", *"0.4", "enter")
        await user.sees("Temperature 0.4", "responses · high")


async def test_a_narrow_terminal_hides_the_sidebar_but_names_protocol_and_effort(start):
    async with start(size=(80, 24)) as user:
        await user.sees("M3.1-Flash · messages · max", "Drop in a picture")
        assert "Protocol" not in user.screen
        await user.pilot.resize_terminal(140, 30)
        await user.sees("Protocol")


async def test_esc_stops_closes_the_connection_and_keeps_what_came(start, gateway, protocol):
    gateway.script(Answer(Say("kept words " * 30), stall_after=20))
    async with start(protocol=protocol) as user:
        await user.enter("go")
        await user.sees("kept words")
        await user.press("escape")
        await user.sees("Interrupted", "Ctrl+Y continue")
        await user.until(sent(gateway)[0].closed_early.is_set)
        await user.press("ctrl+y")
        await user.idle()
    assert b"kept words" in sent(gateway)[1].raw


async def test_messages_queue_during_a_reply_and_can_be_taken_back(start, gateway):
    gateway.script(Answer(Say("slow " * 20), stall_after=6))
    async with start() as user:
        await user.enter("first")
        await user.sees("slow")
        await user.enter("second")
        await user.enter("third")
        await user.sees("Queued second", "Queued third")
        await user.press("up")
        assert user.view.panes.composer.text == "third"
        await user.press("ctrl+b")
        await user.idle()
        assert [turn.text for turn in user.chat.branch if turn.role == "user"] == [
            "first",
            ANSWER_NOW,
            "second",
        ]
    assert [r.body["output_config"]["effort"] for r in sent(gateway)] == ["max", "low", "max"]


async def test_a_stop_returns_the_queue_to_the_composer(start, gateway):
    gateway.script(Answer(Say("slow " * 20), stall_after=6))
    async with start() as user:
        await user.enter("first")
        await user.sees("slow")
        await user.enter("second")
        await user.press("escape")
        await user.until(lambda: user.view.panes.composer.text == "second")
    assert len(sent(gateway)) == 1


async def test_a_retry_counts_down_and_esc_cancels_it(start, gateway):
    gateway.script(Refuse(429, headers={"retry-after": "60"}))
    async with start() as user:
        await user.enter("go")
        await user.sees("Retry 1 of 3", "Esc cancel")
        await user.press("escape")
        await user.sees("Interrupted", "ask again")


async def test_one_key_gives_more_room_when_thinking_took_it_all(start, gateway):
    gateway.script(Answer(Think("on and on"), finish="length"))
    async with start(max_tokens=50) as user:
        await user.say("go")
        await user.sees("Thinking used the whole output cap", "room for 131K")
        await user.press("ctrl+y")
        await user.idle()
    assert sent(gateway)[1].body["max_tokens"] == 131_072 and b"> on and on" in sent(gateway)[1].raw


async def test_a_blocked_prompt_can_be_left_out_and_reworded(start, gateway):
    gateway.script(Refuse(500, 1026, "sensitive"))
    async with start() as user:
        await user.say("forbidden")
        await user.sees("Moderation", "leave this prompt out")
        await user.press("ctrl+y")
        assert user.view.panes.composer.text == "forbidden"
        await user.press("ctrl+u")
        await user.say("allowed")
    assert b"forbidden" not in sent(gateway)[1].raw


async def test_fast_typing_keeps_its_order_and_all_ways_make_a_new_line(start):
    async with start() as user:
        await user.press(
            *"abc", "backspace", "d", "ctrl+j", "e", "\\", "enter", "shift+enter", "中"
        )
        assert user.view.panes.composer.text == "abd\ne\n\n中"


async def test_ctrl_c_clears_then_quits_and_up_recalls(start):
    async with start() as user:
        await user.say("sent")
        await user.press(*"unsent", "ctrl+c")
        assert user.view.panes.composer.text == ""
        await user.press("up")
        assert user.view.panes.composer.text == "unsent"
        await user.press("up")
        assert user.view.panes.composer.text == "sent"
        await user.press("down", "down", "ctrl+c")
        await user.sees("again to quit")


async def test_commands_complete_and_slips_are_not_sent(start, gateway):
    async with start() as user:
        await user.type("/prot")
        await user.sees("Next protocol")
        await user.press("tab", "r", "tab", "enter")
        await user.sees("· responses ·")
        await user.enter("/efort low")
        await user.sees("Did you mean /effort?")
        await user.press("ctrl+u")
        await user.say("/usr/nowhere is missing")
    assert len(sent(gateway)) == 1


@pytest.mark.parametrize("text", ["[/x] a[i] [b]c[/b]", "\x1b]52;c;aGk=\x07 \x9b2J end"])
async def test_foreign_text_stays_text_everywhere(start, gateway, text):
    gateway.script(Answer(Think(text), Say(text)), Refuse(400, 2013, text))
    async with start(system=text) as user:
        await user.paste(text)
        await user.say("")
        await user.say("again")
        for key in ("ctrl+t", "ctrl+r", "escape"):
            await user.sees(text[-4:])
            assert not set(user.screen) & {"\x1b", "\x9b", "\x07"}
            await user.press(key)
        assert user.chat.branch[0].text == user.chat.branch[1].text == text


async def test_a_history_that_cannot_be_written_keeps_the_message_unsent(start, gateway, home):
    configure(home, "")
    (home / "history.db").write_text("not a database, " * 100)
    async with start() as user:
        await user.say("precious")
        await user.sees("is damaged")
        assert user.view.panes.composer.text == "precious"
    assert not sent(gateway)


async def test_no_save_writes_nothing(start, home):
    async with start(save=False) as user:
        await user.say("secret")
        await user.sees("not saved", "scripted")
        await user.press("up", "ctrl+r")
        await user.sees("History")
    assert not home.exists()

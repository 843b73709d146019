import msgspec
import pytest

from minichat.chat.opening import latest_id, open_conversation
from minichat.transfer.json_format import without_access
from tests.support.driving import configure
from tests.support.running import chatting, say


@pytest.fixture(autouse=True)
def presets(home, gateway):
    configure(
        home,
        f"""
        [providers.minimax]
        base_url = "{gateway.url}"
        [presets.quick]
        effort = "low"
        max_tokens = 4096
        [presets.review]
        system = "Find faults"
        [presets.play]
        provider = "demo"
        """,
    )


def values(params):
    return params.effort, params.max_tokens, params.system


async def test_a_preset_replaces_the_last_is_named_and_can_be_left(start):
    async with start(size=(80, 24), effort="high") as user:
        await user.enter("/preset quick")
        await user.enter("/preset Review")
        assert values(user.chat.conversation.params) == ("high", None, "Find faults")
        await user.say("hi")
        await user.press("ctrl+n")
        await user.sees("2 New chat", "preset review")
        await user.enter("/preset off")
        await user.misses("preset review")
        assert values(user.chat.conversation.params) == ("high", None, "")


async def test_leaving_keeps_what_the_user_changed_and_returns_to_the_host(start, gateway):
    async with start() as user:
        for command in ("/preset quick", "/max-tokens 99", "/preset play", "/preset"):
            await user.enter(command)
        await user.sees("No preset")
        await user.enter("no preset")
        await user.misses("scripted demo")
        params = user.chat.conversation.params
        assert (values(params), params.base_url) == ((None, 99, ""), gateway.url)


async def test_the_flag_replaces_a_stored_preset_which_no_export_holds():
    from minichat.chat.choices import use_preset

    async with chatting() as chat:
        use_preset(chat, "quick")
        await say(chat, "hi")
        await chat.flush()
        assert b"quick" not in msgspec.json.encode(without_access(chat.conversation))
        opened = open_conversation(chat.workspace, latest_id(chat.workspace), {}, "review")
    assert values(opened.params) == (None, None, "Find faults")
    assert opened.params.preset.name == "review"

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minichat.chat.approvals import Verdict
from minichat.chat.chat import Chat
from minichat.core.conversation import FILE_TOOLS, Conversation
from minichat.core.params import Params
from minichat.core.parts import Text
from minichat.demo.script import Answer, Call, Say
from tests.support.running import chatting, configure, say
from tests.support.tools import odd
from tests.support.trees import write

READ = Call("read_file", {"path": "a.txt"})
DONE = Answer(Say("Done."))


@pytest.fixture
def folder(gateway, tmp_path):
    configure(gateway)
    write(tmp_path / "folder", {"a.txt": "apples", ".env": "onions"})
    return tmp_path / "folder"


def answering(approval):
    async def approve(question):
        approve.asked.append(question)
        return Verdict(approval)

    approve.asked = []
    return approve


def offered(request):
    return [tool["name"] for tool in request.body.get("tools", [])]


async def test_one_answer_covers_the_file_tools_but_each_private_read_asks(gateway, folder):
    approve, private = answering("file_tools"), Call("read_file", {"path": ".env"})
    gateway.script(Answer(Call("list_files", {})), Answer(READ, private, private), DONE)
    async with chatting(folder, approve, tools=True) as chat:
        await say(chat, "Read")
    reasons = [question.private and question.private.reason for question in approve.asked]
    assert reasons == [None, "hidden", "hidden"]
    assert b"apples" in gateway.requests[-1].raw and b"onions" in gateway.requests[-1].raw


async def test_chats_that_share_a_toolbox_share_no_approval_or_switch(gateway, folder):
    approve = answering("tool")
    gateway.script(*[Answer(READ), DONE] * 2)
    async with chatting(folder, approve, tools=True) as chat:
        other = Chat(chat.workspace, Conversation(params=chat.conversation.params), approve)
        chat.approvals.switch_tools({"list_files"})
        await say(chat, "Read")
        await other.ask([Text("Read")])
        await other.close()
    assert len(approve.asked) == 2
    assert ["list_files" in offered(gateway.requests[n]) for n in (0, 2)] == [False, True]


async def test_a_tool_switched_off_during_an_answer_does_not_run(gateway, folder):
    async def approve(question):
        chat.approvals.switch_tools({"read_file"})
        return Verdict("once")

    configure(gateway, allow_tools=["read_file"])
    gateway.script(Answer(Call("list_files", {}), READ), DONE)
    async with chatting(folder, approve, tools=True) as chat:
        await say(chat, "Read")
    assert b"switched off" in gateway.requests[1].raw and b"apples" not in gateway.requests[1].raw


async def test_an_approval_is_not_inherited_by_another_servers_tool_of_that_name(gateway, folder):
    approve, server = answering("tool"), odd("look", "--instructions", "Cite pages.")
    for resume, name in ((False, "one"), (True, "two")):
        configure(gateway, mcp={name: {"command": server.command, "args": server.args}})
        gateway.script(Answer(Call("look", {}), Call("look", {})), DONE)
        async with chatting(folder, approve, resume=resume) as chat:
            await say(chat, "Look")
    assert [question.server for question in approve.asked] == ["one", "two"]
    assert b"Cite pages." in gateway.requests[0].raw


TOOLS = st.sets(st.sampled_from([*sorted(FILE_TOOLS), "wiki/search"]), min_size=1)


@given(st.lists(st.tuples(st.sampled_from(["on", "off", "here", "there", "no files"]), TOOLS)))
def test_a_tool_that_is_off_has_no_approval_anywhere(steps):
    conversation, off = Conversation(params=Params(tools=True)), set()
    for step, tools in steps:
        if step in ("on", "off"):
            conversation.switch_tools(tools, on=step == "on")
            off = off - tools if step == "on" else off | tools
        elif step == "no files":
            conversation.set_params(Params(tools=False))
            off |= FILE_TOOLS
        else:
            conversation.approve(tools, step)
        assert off == conversation.tools_off | (set() if conversation.params.tools else FILE_TOOLS)
        assert not any(approved & off for approved in conversation.approvals.values())

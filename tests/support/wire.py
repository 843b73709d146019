"""Streams written by hand, and conversations over real sockets and a real database."""

import json
from pathlib import Path

import msgspec

from minichat.chat.approvals import Verdict
from minichat.chat.chat import Chat
from minichat.chat.opening import open_conversation
from minichat.chat.workspace import Workspace
from minichat.config.home import find_home
from minichat.config.providers_and_models import PROVIDERS
from minichat.config.route import plan
from minichat.config.settings import Settings
from minichat.core.params import Params
from minichat.core.parts import Text
from minichat.core.turns import Recipe, Turn
from minichat.store import conversations
from minichat.store.blobs import Blobs
from minichat.wire.request import CODECS, Request
from minichat.wire.stream import ReplyReader
from tests.support import gateway

FLASH, M3 = "MiniMax-M3.1-Flash", "MiniMax-M3"


def sse(*events):
    texts = (event if isinstance(event, str) else json.dumps(event) for event in events)
    return "".join(f"data: {text}\n\n" for text in texts).encode()


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def block_delta(index, kind, **fields):
    return {"type": "content_block_delta", "index": index, "delta": {"type": kind, **fields}}


def response_event(name, /, **fields):
    return {"type": f"response.{name}", **fields}


def says(protocol, text):
    return {
        "chat": chunk(content=text),
        "responses": response_event("output_text.delta", delta=text),
        "messages": block_delta(1, "text_delta", text=text),
    }[protocol]


def thinks(protocol, text):
    return {
        "chat": chunk(reasoning_content=text),
        "responses": response_event("reasoning_text.delta", delta=text),
        "messages": block_delta(0, "thinking_delta", thinking=text),
    }[protocol]


def stops(protocol):
    return {
        "chat": chunk("stop"),
        "responses": response_event("completed", response={"status": "completed"}),
        "messages": {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
    }[protocol]


def route_for(protocol, provider="minimax", **params):
    return plan(Params(provider, protocol=protocol, **params), PROVIDERS)


def decode(protocol, *chunks):
    reader = ReplyReader(CODECS[protocol])
    for data in chunks:
        reader.feed(data)
        reader.turn.news()
    reader.end()
    reader.close()
    built = reader.turn
    origin, status = route_for(protocol).origin, built.finish or "interrupted"
    turn = Turn("assistant", built.parts(), status=status, origin=origin, usage=built.usage)
    return msgspec.json.decode(msgspec.json.encode(turn), type=Turn)


def user(text="Go on"):
    return Turn("user", (Text(text),))


def encode(branch, route, **recipe):
    return Request(branch, route, Recipe(**recipe), Blobs(Path("unused"), False)).body.folded()


def history(body):
    return body.get("input") or body["messages"]


def handled(route, body, *script, vendor=""):
    """What the strict gateway replies, without a socket. It must accept the request."""
    server = gateway.Gateway()
    server.vendor = vendor
    server.script(*script)
    headers = {"content-type": "application/json", "anthropic-version": "2023-06-01"}
    path = route.url().removeprefix(route.base)
    if route.provider.open_ended:
        path = f"/v1{path}"
    response = server.handle(gateway.HttpRequest("POST", path, headers, body))
    data = b"".join(data for _, data in response.writes)
    assert response.status == 200, data
    return data


def accepted(branch, route, vendor="", **recipe):
    body = encode(branch, route, **recipe)
    handled(route, body, vendor=vendor)
    return history(json.loads(body))


def configure(home, text):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(text, encoding="utf-8")


async def talk(base_url, prompt="Hello", resume=None, **flags):
    """One start of the program: sends a prompt, and gives the conversation as it was stored."""

    async def decline(call):
        return Verdict("no")

    workspace = Workspace(Settings(find_home()))
    try:
        flags = {"provider": "minimax", "base_url": base_url} | flags
        chat = Chat(workspace, open_conversation(workspace, resume and resume.id, flags), decline)
        await chat.ask([Text(prompt)])
        await chat.close()
        return await workspace.stored(conversations.load, chat.conversation.id)
    finally:
        await workspace.close()


async def ask(base_url, **flags):
    conversation = await talk(base_url, **flags)
    return conversation.turns[conversation.tip]

"""Images that Ollama refuses are converted or fetched here, once."""

import io
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from PIL import Image

from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment, Text
from tests.support.running import chatting, notices, say
from tests.support.wire import history


def ollama(gateway, **flags):
    gateway.vendor = "ollama"
    return chatting(provider="ollama", base_url=f"{gateway.url}/v1", **{"model": "llava"} | flags)


@pytest.fixture
def gif(tmp_path):
    red, blue = (Image.new("RGB", (40, 40), colour) for colour in ("red", "blue"))
    red.save(tmp_path / "a.gif", save_all=True, append_images=[blue])
    return tmp_path / "a.gif"


@pytest.fixture
def link(gif):
    handler = partial(SimpleHTTPRequestHandler, directory=gif.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        url = f"http://127.0.0.1:{server.server_port}/a.gif"
        yield Attachment("image", "a.gif", "image/gif", url=url, options=MediaOptions("high"))
        server.shutdown()
        thread.join()


async def test_a_gif_goes_as_its_first_frame_and_both_sides_are_told(gateway, protocol, gif):
    flags = {"model": "minimax-m3:cloud", "detail": "high", "video": "clip"}
    async with ollama(gateway, protocol=protocol, **flags) as chat:
        assert (await say(chat, "What is it?", gif)).status == "complete"
        (copy,) = chat.conversation.stand_ins.values()
        still = Image.open(io.BytesIO(chat.workspace.blobs.read(copy.sha256)))
    assert still.convert("RGB").getpixel((5, 5)) == (255, 0, 0)
    assert "first frame only" in notices(chat)[-1]
    assert b"first frame only" in gateway.requests[-1].raw


async def test_a_linked_image_is_fetched_once(
    gateway, protocol, link, gif, monkeypatch, no_workers
):
    monkeypatch.setattr("minichat.attach.sources.download.is_public", lambda address: True)
    async with ollama(gateway, protocol=protocol) as chat:
        await chat.ask([link, Text("What is it?")])
        gif.unlink()
        assert (await say(chat, "And?")).status == "complete"
    first, second = (history(each.body) for each in gateway.requests if each.protocol)
    assert first[0] == second[0] and "image/png" in str(first)


async def test_a_stored_link_is_not_followed_to_a_local_address(gateway, link):
    async with ollama(gateway) as chat:
        await chat.ask([link, Text("What is it?")])
        assert "/context" in chat.branch[-1].problem.message
    assert not any(request.protocol for request in gateway.requests)

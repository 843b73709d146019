"""What the user wants of an image holds on any server, and a link's login reaches none."""

import base64
import io
import re

import pytest
from PIL import Image

from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment, Text
from tests.support.running import chatting, configure, notices, saved_branch, say


@pytest.fixture(autouse=True)
def configured(gateway):
    configure(gateway)


@pytest.fixture
def photo(tmp_path):
    Image.new("RGB", (900, 600), "red").save(tmp_path / "a.png")
    return tmp_path / "a.png"


def sent_sizes(gateway):
    found = re.findall(rb"(?:iVBORw0KGg|/9j/)[\w+/=]+", gateway.requests[-1].raw)
    return [Image.open(io.BytesIO(base64.b64decode(data))).size for data in found]


@pytest.mark.parametrize("mode", ["RGB", "1"])
async def test_max_side_is_applied_here_for_another_vendors_model(gateway, protocol, photo, mode):
    Image.new(mode, (900, 600)).save(photo)
    flags = {"provider": "custom", "base_url": f"{gateway.url}/v1", "model": "llava"}
    async with chatting(protocol=protocol, max_side=300, **flags) as chat:
        await say(chat, "What is it?", photo)
    assert sent_sizes(gateway) == [(300, 200)]
    assert chat.branch[0].attachments[0].changes == ("scaled from 900×600",)


@pytest.mark.parametrize("change", [{"model": "llava"}, {"protocol": "responses"}])
async def test_max_side_still_holds_once_the_server_has_no_field_for_it(gateway, photo, change):
    async with chatting(provider="minimax", protocol="chat", max_side=336) as chat:
        await say(chat, "What is it?", photo)
        assert sent_sizes(gateway) == [(900, 600)]
        chat.choose(**change)
        for _ in range(2):
            await say(chat, "And now?")
            assert sent_sizes(gateway) == [(336, 224)]
    assert sum("scaled from 900×600" in notice for notice in notices(chat)) == 1


async def test_a_linked_image_is_said_to_go_without_its_max_side(gateway):
    url, options = f"{gateway.url}/a.png", MediaOptions(max_side=300)
    async with chatting(provider="minimax", model="llava") as chat:
        await chat.ask([Attachment("image", "a.png", url=url, options=options), Text("What?")])
    assert any("a.png" in notice and "300" in notice for notice in notices(chat))


@pytest.mark.parametrize(("kind", "name"), [("image", "a.png"), ("video", "a.mp4")])
async def test_the_login_of_a_stored_link_is_not_sent(gateway, protocol, kind, name):
    url = f"{gateway.url}/{name}".replace("//", "//qzxme:qzx@word@")
    parts = (Attachment(kind, name, url=url), Text(f"What is @{url}?"))
    async with chatting(provider="minimax", protocol=protocol) as chat:
        await chat.ask(parts)
        assert (await say(chat, "And?")).status == "complete"
    assert not any(b"qzx" in request.raw for request in gateway.requests)
    assert f"[{name} was left out".encode() in gateway.requests[-1].raw
    assert any(name in notice and "login" in notice for notice in notices(chat))
    assert saved_branch()[0].parts == parts


async def test_an_at_sign_in_the_path_of_a_link_is_no_login(gateway):
    url = f"{gateway.url}/a@2x.png"
    async with chatting(provider="minimax") as chat:
        await chat.ask([Attachment("image", "a@2x.png", url=url), Text("What?")])
    assert url.encode() in gateway.requests[-1].raw

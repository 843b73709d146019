import base64
import threading

import pytest

from minichat.attach import prepare
from minichat.demo.script import Refuse
from tests.support import samples
from tests.support.driving import sent


async def test_a_mention_and_a_drop_go_out_on_each_protocol(start, gateway, protocol, tmp_path):
    picture, clip = samples.png(tmp_path / "chart.png"), samples.mp4(tmp_path / "my clip.mp4")
    async with start(protocol=protocol) as user:
        await user.paste(f"'{clip}'")
        await user.sees("my clip.mp4", "tokens", "▀")
        await user.press(*"see @cha", "tab")
        await user.say("and ask @someone")
        await user.sees("Ctrl+T reasoning")
        await user.press("pageup")
        await user.sees("chart.png · 64×48")
    (request,) = sent(gateway)
    assert request.status == 200
    assert all(base64.b64encode(path.read_bytes()) in request.raw for path in (picture, clip))


async def test_a_missing_or_broken_file_stops_the_send_and_keeps_the_text(start, gateway, tmp_path):
    async with start() as user:
        await user.say("see @shot.png")
        await user.sees("✗", "shot.png")
        (tmp_path / "shot.png").touch()
        await user.say("")
        await user.sees("empty")
        assert user.view.panes.composer.text == "see @shot.png"
    assert not sent(gateway)


async def test_a_path_in_pasted_text_attaches_nothing(start, gateway, tmp_path):
    (tmp_path / "secret.txt").write_text("swordfish")
    async with start() as user:
        await user.paste("read @secret.txt and @gone.png please")
        await user.press("backspace")
        await user.say("")
        await user.press("up", "enter")
        await user.idle()
        await user.paste("@secret.txt\n" * 100_000)
        await user.sees("Pasted text · 100,000 lines")
        await user.say("and this")
    assert [b"swordfish" in request.raw for request in sent(gateway)] == [False] * 3


async def test_chips_can_be_adjusted_and_removed(start, gateway, tmp_path):
    for name in ("a.png", "b.jpg"):
        samples.png(tmp_path / name, (30 + len(name), 20)) if name == "a.png" else samples.jpeg(
            tmp_path / name
        )
    async with start(protocol="chat") as user:
        await user.enter("/attach a.png b.jpg")
        await user.sees("a.png ·", "b.jpg ·")
        await user.click("×  ")
        await user.misses("a.png")
        await user.enter("/chips")
        await user.enter("detail")
        await user.sees("low, default or high")
        await user.enter("High")
        await user.say("look")
    _, image, _ = sent(gateway)[0].body["messages"][0]["content"]
    assert image["image_url"]["detail"] == "high"
    assert image["image_url"]["url"].startswith("data:image/jpeg")


async def test_a_typed_path_attaches_and_the_draft_outlives_the_program(start, gateway, tmp_path):
    picture = samples.png(tmp_path / "shot.png")
    async with start() as user:
        await user.enter(str(picture))
        await user.sees("64×48")
        await user.type("half a thought")
    picture.unlink()
    async with start(resume=True) as user:
        await user.sees("shot.png", "half a thought")
        await user.say("")
    assert b"image/png" in sent(gateway)[0].raw


async def test_one_key_leaves_out_the_file_that_moderation_blocked(start, gateway, tmp_path):
    samples.png(tmp_path / "shot.png")
    gateway.script(Refuse(500, 1026, "sensitive"))
    async with start() as user:
        await user.say("see @shot.png")
        await user.sees("leave “shot.png” out")
        await user.press("ctrl+y")
        await user.idle()
        await user.sees("scripted", "Ctrl+T reasoning")
        await user.press("pageup")
        await user.sees("left out")
    assert [b"image/png" in request.raw for request in sent(gateway)] == [True, False]


async def test_editing_a_paste_arms_none_of_it_and_a_typed_path_still_works(
    start, gateway, tmp_path
):
    (tmp_path / "secret.txt").write_text("swordfish")
    (tmp_path / "open.txt").write_text("marlin")
    async with start() as user:
        await user.paste("A @ B, read @secret.txt.")
        await user.press("backspace")
        await user.say(" and @open.txt")
    assert [word in sent(gateway)[0].raw for word in (b"swordfish", b"marlin")] == [False, True]


@pytest.fixture
def held_files(monkeypatch, tmp_path):
    """Files take until this event is set to convert."""
    samples.png(tmp_path / "a.png")
    release, real = threading.Event(), prepare.prepare
    monkeypatch.setattr(prepare, "prepare", lambda *a, **k: release.wait(20) and real(*a, **k))
    yield release
    release.set()


async def test_a_conversion_goes_on_behind_a_new_chat(start, held_files, gateway):
    async with start() as user:
        await user.enter("zebra @a.png")
        await user.sees("Sending zebra")
        await user.press("ctrl+n")
        await user.sees("▎2 New chat")
        held_files.set()
        await user.sees("zebra @a.png ●")
    assert b"image/png" in sent(gateway)[0].raw


async def test_esc_cancels_a_conversion_and_gives_the_text_back(start, held_files, gateway):
    async with start() as user:
        await user.enter("zebra @a.png")
        await user.sees("Sending zebra")
        await user.press("escape")
        await user.until(lambda: user.view.panes.composer.text == "zebra @a.png")
        assert not (user.view.outbox.jobs or sent(gateway))
        held_files.set()


async def test_an_error_outlives_the_dialog_that_was_open(start, held_files, tmp_path):
    (tmp_path / "b.png").touch()
    async with start() as user:
        await user.enter("/attach b.png")
        await user.press("f1")
        held_files.set()
        await user.sees("empty")
        await user.press("escape")
        await user.sees("Ask anything", "empty")

"""The viewer, times as links, and sharp pictures on a terminal that answers as kitty."""

import signal

from minichat.demo.script import Answer, Call, Say
from minichat.render.pictures.kitty import PLACEHOLDER
from minichat.ui.patches.keys import TerminalReport as TerminalAnswer
from minichat.ui.patches.pastes import PasteParser
from tests.support import graphics, samples, screens
from tests.support.driving import running, sent
from tests.support.running import configure
from tests.support.terminal import terminals

KITTY = "\x1b[6;18;9t\x1bP>|kitty(0.41.1)\x1b\\\x1b[?62;c"


async def test_a_cited_time_leads_to_its_frame_and_into_the_composer(gateway, tmp_path):
    samples.mp4(tmp_path / "a.mp4", seconds=8)
    gateway.script(Answer(Say("See 0:02, `0:03`, 0:05–0:07 or 9:00.")), Answer(Say("Done")))
    async with running(tmp_path, gateway) as user:
        await user.say("When? @a.mp4 ")
        await user.click("9:00")
        await user.click("0:03")
        assert not user.view.dialogs
        await user.click("0:02")
        await user.sees("a.mp4 0:02", "Your file: 160×120", "◆", "▀▀▀")
        await user.press("right", ".", ".", ",")
        await user.sees("a.mp4 0:03.10")
        await user.press("]", "m")
        await user.sees("a.mp4 0:05", "As the model gets it: 160×120, at 1 fps")
        await user.press("escape", "tab", "t", "enter")
        await user.sees("a.mp4 0:02", "Your file")
        await user.press("escape")
        await user.sees("Enter view")
        await user.pilot.pause()
        assert user.view.panes.focus_on is user.view.panes.transcript
        await user.press("t", "enter")
        await user.sees("a.mp4 0:05", "Your file")
        await user.press("s")
        await user.sees("detail high", "0:05–0:07 only")
        await user.enter("/closer 9:00")
        await user.sees("Choose a time within 0:00–0:08")
        await user.press("ctrl+c")
        await user.enter("/closer 0:02")
        await user.sees("a.mp4#0:02 · 160×120")
        await user.say("Read it")
    assert b"One frame of that video, at 0:02" in sent(gateway)[-1].raw


async def test_the_viewer_steps_through_pictures_and_pages(gateway, tmp_path):
    for name in ("a.png", "c.png"):
        samples.png(tmp_path / name)
    samples.pdf(tmp_path / "b.pdf", "One\fTwo")
    async with running(tmp_path, gateway) as user:
        await user.press("f3")
        await user.sees("no picture, PDF or video")
        await user.enter("/attach a.png b.pdf c.png")
        await user.sees("c.png · 64×48")
        await user.click("▀")
        await user.sees("a.png 1 of 3")
        for key, text in [
            ("right", "page 1 of 2"),
            ("right", "page 2 of 2"),
            ("right", "c.png 3 of 3"),
            ("left", "page 2 of 2"),
            ("m", "only its text"),
        ]:
            await user.press(key)
            await user.sees(text)


def test_answers_never_reach_the_composer_however_they_are_split():
    for cut in range(1, len(KITTY)):
        parser = PasteParser()
        found = [*parser.feed(f"a{KITTY[:cut]}"), *parser.feed(f"{KITTY[cut:]}b")]
        texts = [each.text if isinstance(each, TerminalAnswer) else each.key for each in found]
        assert (texts[0], "".join(texts[1:4]), texts[4:]) == ("a", KITTY, ["b"])


def test_kitty_gets_the_picture_keeps_it_under_a_dialog_and_frees_it(gateway, tmp_path):
    configure(gateway)
    path = samples.png(tmp_path / "a.png", (180, 72), noisy=True)
    with terminals() as launch:
        terminal = launch("-a", str(path))

        def output(start=0):
            return terminal.raw[start:].decode(errors="replace")

        terminal.until(lambda: b"\x1b[>0q" in terminal.raw and "▀" in terminal.text)
        terminal.send(KITTY)
        terminal.until(lambda: graphics.held_by_kitty(output()))
        ((image_id, image),) = graphics.held_by_kitty(output()).items()
        assert image.tobytes() == samples.picture((180, 72), noisy=True).tobytes()
        before = len(terminal.raw)
        terminal.send("/chips\r")
        terminal.sees("Open in the system viewer")
        terminal.until(lambda: PLACEHOLDER in output(before))
        assert graphics.placed(output()) == {image_id}
        terminal.process.send_signal(signal.SIGTERM)
        terminal.ends()
        assert not graphics.held_by_kitty(output())


async def test_the_viewer_marks_the_stills_and_a_look_opens_it(gateway, tmp_path):
    screens.slides(tmp_path / "a.mp4", each=50)
    look = Call("look", {"file": "a.mp4", "start": "1:10"})
    gateway.script(Answer(look), Answer(Say("Seen")))
    async with running(tmp_path, gateway) as user:
        await user.enter("/attach a.mp4")
        await user.sees("a.mp4 · 2:30 · 3 stills")
        await user.press("f3")
        await user.sees("p n still")
        await user.press("n")
        await user.sees("a.mp4 0:49.75")
        await user.press("m")
        await user.sees("As the model gets it")
        await user.press("escape")
        await user.say("What is on it?")
        await user.sees("Seen")
        await user.click("a.mp4 · 1:10")
        await user.sees("a.mp4 1:10", "Esc close")

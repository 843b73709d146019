"""A private file goes only when the user chose it."""

import sys

import pytest

from tests.support import samples
from tests.support.driving import sent
from tests.support.running import run, saved
from tests.support.terminal import terminals

SECRET = b"swordfish"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_bytes(SECRET)
    (tmp_path / "notes.txt").write_text("marlin")
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh" / "id_rsa").write_bytes(SECRET)
    return tmp_path


@pytest.fixture
def flags(gateway):
    return "--provider", "minimax", "--base-url", gateway.url


@pytest.mark.parametrize(("key", "goes"), [("ctrl+y", True), ("enter", False)])
async def test_a_mention_asks_first_and_one_key_answers(start, gateway, key, goes):
    async with start() as user:
        await user.say("why does @.env fail")
        await user.sees(".env is hidden. Attach it all the same?")
        assert not sent(gateway)
        await user.press(key)
        await user.until(lambda: sent(gateway))
    assert (SECRET in sent(gateway)[0].raw) == goes and b"does @.env fail" in sent(gateway)[0].raw


@pytest.mark.parametrize("keys", [(*"see @.en", "tab"), (*"/attach .env ", "enter", *"see")])
async def test_choosing_a_private_file_sends_it(start, gateway, keys):
    async with start() as user:
        for key in keys:
            if key == "tab":
                await user.until(lambda: user.view.panes.composer.suggestions)
            await user.press(key)
        await user.say("")
        await user.until(lambda: sent(gateway))
    assert SECRET in sent(gateway)[0].raw


async def test_a_dropped_private_file_is_offered(start, gateway, folder):
    async with start() as user:
        await user.paste(str(folder / ".env"))
        await user.sees("Attach it all the same?")
        await user.press("ctrl+y")
        await user.sees(".env · 9 B")
        assert user.view.panes.composer.text == ""


def test_a_pasted_key_path_stays_in_its_sentence(gateway, folder, flags):
    path = str(folder / ".ssh" / "id_rsa")
    with terminals() as launch:
        terminal = launch(*flags)
        terminal.send(f"Who may read \x1b[200~{path}\x1b[201~")
        terminal.sees("Attach it all the same?")
        terminal.send(" you?\r")
        terminal.until(lambda: sent(gateway))
    assert SECRET not in sent(gateway)[0].raw
    assert next(iter(saved()[0].turns.values())).text == f"Who may read {path} you?"


def test_text_from_the_editor_or_an_unmarked_paste_sends_no_private_file(gateway, folder, flags):
    editor = folder / "editor.py"
    editor.write_text("import sys; open(sys.argv[1], 'w').write('cannot open @.env or @notes.txt')")
    with terminals() as launch:
        terminal = launch(*flags, VISUAL=f"{sys.executable} {editor}")
        terminal.send("\x07")
        terminal.sees("notes.txt · 6 B", "Attach it all the same?")
        terminal.send("\r")
        terminal.sees("scripted")
        terminal.send("CI says: cannot open @.env")
        terminal.sees("CI says")
        terminal.send("\r")
        terminal.until(lambda: len(sent(gateway)) == 2)
    assert b"marlin" in sent(gateway)[0].raw and SECRET not in sent(gateway)[1].raw


@pytest.mark.parametrize(
    "words", [["CI says: cannot open @.env"], ["see @notes.txt now"], ["see", "@.env"]]
)
def test_ask_refuses_a_file_that_its_text_only_names(gateway, flags, words):
    done = run("ask", *flags, *words)
    assert (done.returncode, gateway.requests) == (2, []) and "with -a" in done.stderr


def test_ask_lists_what_it_attaches(gateway, folder, flags):
    samples.png(folder / "shot.png")
    done = run("ask", *flags, "-a", ".env", "@notes.txt", "and @shot.png too")
    assert done.returncode == 0
    assert all(word in sent(gateway)[0].raw for word in (SECRET, b"marlin", b"image/png"))
    lines = done.stderr.splitlines()
    assert [line.split()[2] for line in lines] == [".env", "notes.txt", "shot.png"]
    assert all("tokens · $" in line for line in lines)


def test_a_refused_ask_stores_none_of_its_files(gateway, home, folder, flags):
    (folder / "empty.png").touch()
    assert run("ask", *flags, "-a", "notes.txt", "-a", "empty.png", "Look").returncode == 2
    assert not list((home / "attachments").glob("*"))

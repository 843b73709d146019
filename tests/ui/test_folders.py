"""Folders, and completion across the tree, on the screen."""

import threading

from minichat.files import walk
from tests.support import samples
from tests.support.driving import sent
from tests.support.trees import write

TREE = {"src/retry_policy.py": "RETRIES", "src/tests/a.py": "FIRST", "src/tests/b.py": "SECOND"}


async def test_a_folder_is_one_chip_that_opens_to_leave_files_out(start, gateway, tmp_path):
    write(tmp_path, TREE | {"src/.env": "SECRET"})
    async with start() as user:
        await user.enter("/attach src")
        await user.sees("src/ · 3 files · 1 skipped", "tokens")
        await user.press("alt+a")
        await user.sees("[x] src/retry_policy.py", "src/.env", "skipped: private")
        await user.type("tests/")
        await user.press("enter")
        await user.sees("[ ] src/tests/b.py", "1 of 3 files")
        await user.press("down", "enter")
        await user.sees("[-] src/tests/", "[x] src/tests/a.py")
        await user.press("escape")
        await user.sees("src/ · 2 files · 2 skipped")
        await user.say("Explain")
    (request,) = sent(gateway)
    assert b"RETRIES" in request.raw and b"FIRST" in request.raw
    assert b"SECOND" not in request.raw and b"SECRET" not in request.raw
    assert b"left out by the user (1)" in request.raw


async def test_typing_goes_on_while_the_tree_is_walked(start, gateway, tmp_path, monkeypatch):
    write(tmp_path, TREE)
    go_on, scan = threading.Event(), walk.scan
    monkeypatch.setattr(walk, "scan", lambda *arguments: go_on.wait(30) and scan(*arguments))
    async with start() as user:
        await user.type("See @retpol")
        await user.sees("See @retpol")
        go_on.set()
        await user.sees("› src/retry_policy.py")
        await user.press("tab")
        assert user.view.panes.composer.text == "See @src/retry_policy.py "
        await user.say("")
    assert b"RETRIES" in sent(gateway)[0].raw


async def test_a_tab_that_comes_before_the_list_completes_all_the_same(
    start, tmp_path, monkeypatch
):
    monkeypatch.setattr("minichat.ui.widgets.composer._LONGEST_WAIT", 30)  # for a busy machine
    write(tmp_path, TREE)
    async with start() as user:
        await user.press("@", "s", "r", "tab", "r", "e", "tab")
        assert user.view.panes.composer.text == "@src/retry_policy.py "


async def test_a_wide_at_sign_attaches_and_a_mistyped_path_stops_the_send(start, gateway, tmp_path):
    samples.png(tmp_path / "截图.jpg")
    async with start() as user:
        await user.say("看看＠截图.jpg")
        await user.say("and @src/nett.py")
        await user.sees("Can't find src/nett.py")
    (request,) = sent(gateway)
    assert b"image/png" in request.raw


async def test_two_dropped_files_of_one_name_are_told_apart(start, tmp_path):
    write(tmp_path, {"a/index.ts": "one", "b/index.ts": "two"})
    async with start() as user:
        for folder in "abab":
            await user.paste(str(tmp_path / folder / "index.ts"))
        await user.until(lambda: not user.view.outbox.jobs)
        names = [file.name for file in user.view.outbox.draft.attachments]
        assert names == ["index.ts", "b/index.ts"]

"""What the file tools may send, through real processes."""

import pytest

from minichat.demo.script import Answer, Call, Say
from tests.support.running import configure, run
from tests.support.trees import PRIVATE_KEY, write
from tests.support.typist import typing_at

DONE = Answer(Say("Finished."), piece=99)
ESCAPE = "\x1b[27u"  # a bare ESC would join the next key and be read as Alt


def reading(*paths):
    return Answer(*[Call("read_file", {"path": path}) for path in paths])


@pytest.fixture
def project(gateway, tmp_path):
    configure(gateway)
    write(tmp_path, {"project/a.txt": "apples", "diary": "SECRET", ".ssh/id_rsa": "SECRET"})
    return tmp_path / "project"


def test_an_approval_stays_in_its_folder_and_ends_when_the_tool_is_switched_off(gateway, project):
    gateway.script(reading("a.txt"), DONE)
    with typing_at("--tools", cwd=project) as user:
        user.enter("look around", "Let the model read")
        user.type("a", "Finished.")

    gateway.script(reading(".ssh/id_rsa", "diary"), DONE)
    elsewhere = run("ask", "-c", "go on", cwd=project.parent)
    assert elsewhere.stderr.count("Declined a call") == 2
    assert b"SECRET" not in gateway.requests[-1].raw

    gateway.script(reading("a.txt"), DONE)
    assert "Declined" not in run("ask", "-c", "go on", cwd=project).stderr
    assert gateway.requests[-1].raw.count(b"apples") == 2

    with typing_at("-c", cwd=project) as user:
        user.enter("/tools", "approved")
        user.type("\x1b[B\r", "[ ] read_file")
        user.type(ESCAPE, "Finished.")

    with typing_at("-c", cwd=project) as user:
        user.enter("/tools", "[ ] read_file")
        user.type("\x1b[B\r", "[x] read_file")
        user.type(ESCAPE, "Finished.")
        gateway.script(reading("a.txt"), DONE)
        user.enter("once more", "Let the model read")
        user.type("n", "declined")


def test_no_standing_approval_covers_a_private_file(gateway, project):
    configure(gateway, allow_tools=["list_files", "search_files"])
    private = {".env": "SECRET", ".git/config": "SECRET", "out/log": "SECRET"}
    write(project, private | {"deploy": f"SECRET\n{PRIVATE_KEY}", ".gitignore": "out/"})
    (project / "link").symlink_to(".env")
    scans = Answer(Call("search_files", {"pattern": "."}), Call("list_files", {}))
    gateway.script(reading(*private, "deploy", "link", "a.txt"), scans, DONE)
    done = run("ask", "--tools", "--allow-tool", "read_file", "look", cwd=project)
    assert (done.returncode, done.stdout) == (0, "Finished.")
    for reason in (
        ".env is private: it is hidden.",
        ".git/config is private: it is in a hidden folder.",
        "out/log is private: it is git-ignored.",
        "deploy is private: it is key material.",
        "link, a link to .env, is private: it is hidden.",
    ):
        assert reason in done.stderr
    sent = gateway.requests[-1].raw
    assert b"SECRET" not in sent and sent.count(b"apples") == 2

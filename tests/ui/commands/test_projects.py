"""/project, the offer of an AGENTS.md, and earlier chats as attachments."""

import pytest

from minichat.config.home import find_home
from minichat.config.projects import project_paths, read_project
from minichat.config.settings import Settings
from tests.support.driving import answers, running, sent
from tests.support.running import configure
from tests.support.terminal import terminals


@pytest.fixture
def work(gateway, tmp_path):
    configure(gateway)
    folder = tmp_path / "work"
    folder.mkdir()
    (folder / "notes.md").write_text("The rent is 900.")
    (folder / "role.md").write_text("You are a lawyer.")
    return folder


def stored(name):
    return read_project(Settings(find_home()), name)


async def test_a_project_is_made_from_a_chat_changed_and_left(gateway, work):
    (work / "more.md").write_text("The deposit is 1800.")
    (work / ".env").write_text("TOKEN=hunter2")
    async with running(work, gateway) as user:
        await user.enter("/system @role.md")
        await user.enter("/effort low")
        await user.enter("/attach .env")
        await user.say("Read @notes.md ")
        await user.enter("/project Lease")
        await user.sees("Project lease", "You are a lawyer.", "as private or from no file", ".env")
        assert not project_paths(find_home())
        await user.press("ctrl+y")
        await user.sees("Saved lease")
        made = stored("lease")
        assert (made.instructions, made.files) == ("You are a lawyer.", ("notes.md",))
        assert (made.folder, made.choices["effort"]) == (str(work), "low")

        await user.press("ctrl+n")
        await user.sees(
            "project lease",
            "notes.md · 16 B · ~5 tokens",
            "files go with your first message",
            "notes.md",
        )
        await user.enter("/attach more.md")
        await user.enter("/project")
        await user.press("enter")
        await user.sees("Files notes.md more.md")
        await user.press("ctrl+y")
        await user.sees("Saved lease")
        await user.say("How much?")
        request = sent(gateway)[-1].raw
        assert [request.count(words) for words in (b"is 900", b"is 1800", b"lawyer")] == [1, 1, 1]

        await user.enter("/project")
        await user.enter("take a file")
        await user.sees("more.md")
        await user.enter("notes")
        await user.sees("won't get notes.md")
        assert stored("lease").files == ("more.md",)
        await user.enter("/project off")
        await user.misses("project lease")
        assert not user.chat.conversation.params.system

        await user.press("ctrl+r")
        await user.press("ctrl+f")
        await user.enter("lease project")
        await user.sees("History · project lease", "Read @notes.md")
        await user.misses("How much?")


def test_a_new_chat_in_its_folder_starts_in_it(gateway, work, monkeypatch):
    find_home().projects.mkdir()
    text = f"files = ['notes.md']\nfolder = '{work}'"
    (find_home().projects / "lease.toml").write_text(text)
    (work / "below").mkdir()
    monkeypatch.chdir(work / "below")
    with terminals() as start:
        start().sees("project lease", "notes.md · 16 B · ~5 tokens")


async def test_agents_md_is_offered_once_and_never_used_unasked(gateway, work):
    (work / "AGENTS.md").write_text("# Rules\nAlways answer in Latin.")
    async with running(work, gateway) as user:
        await user.sees("AGENTS.md, which is not sent", "Always answer in Latin.")
        await user.say("Hello")
    async with running(work, gateway) as user:
        await user.say("Hello again")
        await user.press("ctrl+n")
        await user.sees("What's on your mind")
        assert "AGENTS.md" not in user.words
    assert not any(b"Latin" in request.raw for request in sent(gateway))


async def test_agents_md_becomes_a_project_as_it_was_read(gateway, work):
    (work / "AGENTS.md").write_text("Always answer in Latin.")
    async with running(work, gateway) as user:
        await user.sees("start a project with it")
        await user.press("ctrl+y")
        await user.sees("Project work", "Instructions", "Always answer in Latin.")
        (work / "AGENTS.md").write_text("Something else")
        await user.press("ctrl+y")
        await user.sees("Saved work")
        await user.say("Hello")
    assert b"in Latin" in sent(gateway)[-1].raw
    assert stored("work").instructions == "Always answer in Latin."


async def test_an_earlier_chat_or_answer_is_attached_from_the_history(gateway, work):
    answers(gateway, "Paris is it", "Rome is next")
    async with running(work, gateway) as user:
        await user.say("First city?")
        await user.say("Second city?")
        await user.press("ctrl+n", "ctrl+r")
        await user.sees("First city?")
        await user.press("ctrl+t")
        await user.sees("The whole chat")
        await user.press("enter")
        await user.sees("First city? (chat).md")
        await user.say("Sum up")
        whole = sent(gateway)[-1].raw
        assert b"Paris is it" in whole and b"Second city?" in whole and b"mull" not in whole
        await user.press("ctrl+n")
        await user.enter("/history Paris")
        await user.sees("in all lists", "First city?")
        await user.press("ctrl+t")
        await user.sees("Only the answer that was found")
        await user.press("down", "enter")
        await user.sees("(answer).md")
        await user.say("Say more")
    assert b"Paris is it" in sent(gateway)[-1].raw and b"Rome" not in sent(gateway)[-1].raw


async def test_a_draft_comes_back_in_its_own_project_and_defaults_leave_it_out(gateway, work):
    find_home().projects.mkdir()
    for name in ("lease", "other"):
        (find_home().projects / f"{name}.toml").write_text(f"instructions = '{name}'\nweb = true")
    async with running(work, gateway, project="lease") as user:
        await user.enter("/defaults")
        await user.type("Half a thought")
    assert not Settings(find_home()).params({}).web
    async with running(work, gateway, project="other") as user:
        await user.say("Hello")
    async with running(work, gateway, resume=True) as user:
        await user.until(lambda: len(user.app.views) == 2 and user.app.views[1].outbox.draft)
        await user.until(lambda: user.app.views[1].chat.conversation.params.system == "lease")

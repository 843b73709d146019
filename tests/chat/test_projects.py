"""Projects, from their files to the request."""

import json
import os

import docx
import pytest
from msgspec.structs import replace

from minichat.attach import reuse
from minichat.attach.sources.paths import resolve
from minichat.chat.choices import use_preset
from minichat.chat.composing.recall import Recall
from minichat.chat.projects.entering import next_conversation, params_outside
from minichat.chat.projects.making import from_chat
from minichat.config.home import find_home
from minichat.config.projects import project_of_folder, read_project, write_project
from minichat.config.settings import Settings
from minichat.core.draft import Draft
from minichat.core.errors import UsageError
from tests.support import samples
from tests.support.driving import sent
from tests.support.running import (
    chatting,
    configure,
    notices,
    run,
    run_json,
    saved,
    saved_branch,
    say,
)

LEASE = 'instructions = "Answer as a lawyer."\nfiles = ["notes.md", "src/", "deed.pdf#2"]\n'


@pytest.fixture
def work(gateway, tmp_path):
    """The folder of the project `lease`."""
    configure(gateway, system="Be brief.")
    folder = tmp_path / "work"
    (folder / "src").mkdir(parents=True)
    (folder / "notes.md").write_text("The rent is 900.")
    (folder / "src" / "a.py").write_text("deposit = 1800")
    samples.pdf(folder / "deed.pdf", "First page\fSecond page")
    write("lease", f"{LEASE}effort = 'low'\nfolder = {json.dumps(str(folder))}")
    return folder


def write(name, text, **how):
    folder = find_home().projects
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.toml").write_text(text, **how)


@pytest.fixture
def converted(monkeypatch, no_workers):
    """The names of the files that were read."""
    names, prepare = [], reuse.prepare

    def counted(source, conversion):
        names.append(source.name)
        return prepare(source, conversion)

    monkeypatch.setattr(reuse, "prepare", counted)
    return names


async def first_request(gateway, text, *files, **flags):
    async with chatting(project="lease", **flags) as chat:
        assert (await say(chat, text, *files)).status == "complete"
    return sent(gateway)[-1].raw.decode(), chat


async def test_new_chats_share_the_start_of_their_requests(gateway, protocol, work):
    (work / "own.txt").write_text("Only here")
    one, chat = await first_request(gateway, "One?", work / "own.txt", protocol=protocol)
    other, _ = await first_request(gateway, "Two?", protocol=protocol)
    order = ["Be brief.\\n\\nAnswer as a lawyer.", "is 900", "1800", "Second page", "Only here"]
    assert sorted(order, key=one.index) == order and "First page" not in one
    assert one[one.index("Be brief") : one.index("Second page")] in other
    assert chat.route.params.effort == "low" and chat.conversation.title == "One? · own.txt"


async def test_only_changed_files_are_read_again_and_a_chat_keeps_its_own(gateway, work, converted):
    await first_request(gateway, "One?")
    assert converted == ["notes.md", "src/", "deed.pdf"]
    before = (work / "notes.md").stat()
    (work / "notes.md").write_text("The rent is 950.")
    if os.name != "nt":  # Windows keeps no time of a change that a program can't set back
        os.utime(work / "notes.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    async with chatting(resume=True) as chat:
        await say(chat, "Still?")
    assert b"is 900" in sent(gateway)[-1].raw and b"is 950" not in sent(gateway)[-1].raw
    request, _ = await first_request(gateway, "Two?")
    assert "is 950" in request and converted[3:] == ["notes.md"]
    (work / "src" / "b.py").write_text("term = 12")
    request, _ = await first_request(gateway, "Three?")
    assert "term = 12" in request and converted[4:] == ["src/"]


async def test_a_file_that_changes_while_the_user_types_goes_as_it_is_now(gateway, work):
    async with chatting(project="lease") as chat:
        await chat.project_files.ahead_of(())
        (work / "notes.md").write_text("The rent is 975.")
        await say(chat, "Now?")
    assert b"is 975" in sent(gateway)[-1].raw


async def test_deleted_chats_leave_no_copy_and_the_files_are_read_again(gateway, work, converted):
    _, chat = await first_request(gateway, "One?")
    assert run("delete", "--yes", chat.conversation.id).returncode == 0
    assert not list(find_home().attachments.iterdir())
    request, _ = await first_request(gateway, "Two?")
    assert "is 900" in request and len(converted) == 6


async def test_missing_and_private_files_are_said_and_not_sent(gateway, work):
    (work / ".env").write_text("TOKEN=hunter2")
    (work / "src" / ".secret").write_text("hunter2")
    files = json.dumps([str(work / name) for name in ("gone.md", ".env", "src", "notes.md")])
    write("lease", f"files = {files}")
    request, chat = await first_request(gateway, "Well?")
    assert "hunter2" not in request and "is 900" in request and str(work) not in request
    assert "gone.md belongs to this project, but is missing" in request
    assert [notice.split(". ")[0] for notice in notices(chat)] == [
        "The project goes without gone.md",
        "The project goes without .env",
    ]
    exported = run("export", chat.conversation.id, "--format", "json").stdout
    assert str(work) not in exported and "lease" not in exported


async def test_what_has_no_room_is_named(gateway, work):
    configure(gateway, providers={"minimax": {"base_url": gateway.url, "context": 8000}})
    for name in "abc":
        (work / f"{name}.txt").write_text(f"{name}-word " * 1500)
    write("lease", f"files = ['a.txt', 'b.txt', 'c.txt']\nfolder = {json.dumps(str(work))}")
    request, chat = await first_request(gateway, "Well?")
    assert "a-word" in request and "c-word" not in request and "c.txt" in request
    assert chat.branch[0].attachments[-1].incomplete


def test_ask_needs_the_option_and_flags_outrank_the_project(gateway, work):
    run("ask", "--project", "Lease", "--effort", "high", "Rent?")
    assert b"is 900" in sent(gateway)[-1].raw and b'"high"' in sent(gateway)[-1].raw
    assert run("ask", "Later, elsewhere", cwd=work).returncode == 0
    assert b"lawyer" not in sent(gateway)[-1].raw
    assert run("ask", "-c", "--project", "lease", "More?").returncode == 0
    assert sent(gateway)[-1].raw.count(b"is 900") == 1 and b"Rent?" in sent(gateway)[-1].raw
    assert [row["title"] for row in run_json("list", "--project", "lease")[1]] == ["Rent?"]
    outside = next(chat for chat in saved() if not chat.project)
    refused = run("ask", "--resume", outside.id, "--project", "lease", "Hm?")
    assert refused.returncode == 2 and "not in the project" in refused.stderr
    assert "Did you mean 'lease'" in run("ask", "--project", "leese", "Hm?").stderr


async def test_leaving_takes_off_only_what_the_project_set(work):
    async with chatting(project="lease") as chat:
        chat.choose(temperature=0.5)
        params = params_outside(chat.conversation)
        assert (params.system, params.effort, params.temperature) == ("Be brief.", None, 0.5)
        assert (
            next_conversation(chat.workspace, chat.conversation).params == chat.conversation.params
        )
        write("lease", "instructions = 'Answer as a judge.'")
        params = next_conversation(chat.workspace, chat.conversation).params
        assert (params.system, params.effort) == ("Be brief.\n\nAnswer as a judge.", None)


async def test_instructions_outlast_a_preset_and_never_leave_their_project(gateway, work):
    configure(gateway, system="Be brief.", presets={"terse": {"system": "Be terse."}})
    async with chatting(work, project="lease") as chat:
        use_preset(chat, "terse")
        assert chat.conversation.params.system == "Be terse.\n\nAnswer as a lawyer."
        project = read_project(chat.workspace.settings, "lease")
        assert from_chat(chat, project, ()).project.instructions == "Answer as a lawyer."
        chat.choose(system="Answer as a lawyer, in French.")
        assert params_outside(chat.conversation).system == "Be brief."


async def test_a_recalled_prompt_brings_no_projects_files(gateway, work):
    await first_request(gateway, "One?")
    async with chatting() as chat:
        Recall(chat.outbox).step(1)
        assert chat.outbox.draft == Draft("One?", recalled=saved_branch()[0].id)


async def test_a_folder_that_has_moved_is_said_and_followed(gateway, work):
    moved = work.rename(work.with_name("moved"))
    _, chat = await first_request(gateway, "One?", cwd=moved)
    assert f"folder {work} is gone" in notices(chat)[0]
    project = from_chat(chat, read_project(chat.workspace.settings, "lease"), ()).project
    assert (project.folder, project.files[0]) == (str(moved), "notes.md")


def test_the_nearest_folder_wins_and_a_broken_project_is_only_said(work):
    write("inner", f"folder = {json.dumps(str(work / 'src'))}")
    write("broken", "files = [")
    settings = Settings(find_home())
    found = [project_of_folder(settings, str(path)) for path in (work, work / "src" / "deep")]
    assert [project.name for project, _ in found] == ["lease", "inner"]
    assert "broken.toml is not valid TOML" in found[0][1][0]
    assert project_of_folder(settings, f"{work}-other")[0] is None


def test_a_project_file_reads_the_same_however_it_was_saved(work):
    text = 'Instructions = """\nOne\nTwo """\n FILES = " notes.md "\nEffort = "LOW"\n'
    write("My Lease", text, encoding="utf-8-sig", newline="\r\n")
    project = read_project(Settings(find_home()), "my lease")
    assert (project.instructions, project.files) == ("One\nTwo", ("notes.md",))
    assert project.choices == {"effort": "low"}
    write("typo", "file = ['a']")
    with pytest.raises(UsageError, match="Did you mean 'files'"):
        read_project(Settings(find_home()), "typo")


def test_a_system_prompt_comes_from_a_file(gateway, work):
    (work / "my role.md").write_text("You are a notary.\r\n", encoding="utf-8-sig")
    for given, expected in [("@my role.md", "You are a notary."), ("@@team is us", "@team is us")]:
        assert run("ask", "--protocol", "messages", "-s", given, "Hi", cwd=work).returncode == 0
        assert sent(gateway)[-1].body["system"] == expected
    missing = run("ask", "-s", "@gone.md", "Hi", cwd=work)
    assert missing.returncode == 2 and "no file gone.md" in missing.stderr


def test_saving_a_project_keeps_the_comments_of_its_file(work):
    text = '# Due in May\nfiles = [\n  "notes.md",  # the rent\n]\neffort = "low"  # it is cheap\n'
    write("lease", text, encoding="utf-8-sig", newline="\r\n")
    settings = Settings(find_home())
    grown = replace(read_project(settings, "lease"), files=("notes.md", "src/"))
    write_project(settings.home, grown)
    assert read_project(settings, "lease") == grown
    written = (settings.home.projects / "lease.toml").read_text()
    assert all(comment in written for comment in ("# Due in May", "# the rent", "# it is cheap"))


async def test_a_chip_that_was_read_again_can_still_join_a_project(gateway, work):
    letter = docx.Document()
    letter.add_paragraph("Shown").add_run("Unseen" * 50).font.hidden = True
    letter.save(work / "letter.docx")
    async with chatting() as chat:
        (job,) = chat.conversions.of_sources(resolve("letter.docx", work))
        chip = await job
        again = await chat.conversions.with_hidden(chip, [])
    assert again.size > chip.size
    assert again.source == chip.source == str(work / "letter.docx")

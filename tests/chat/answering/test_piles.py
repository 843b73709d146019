"""Documents through the file tools, and what was attached without room, against the gateway."""

import json
import os
import sys

import pytest
from msgspec.structs import replace

from minichat.attach.folders.listing import without
from minichat.attach.prepare import prepare, unsent
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources.paths import resolve
from minichat.attach.target import Target
from minichat.chat import conversions, converting
from minichat.chat.approvals import Verdict
from minichat.chat.unsent import unsent_files
from minichat.config.home import find_home
from minichat.core.work import Work
from minichat.demo.script import Answer, Call, Say
from minichat.store import extracts
from minichat.store.blobs import Blobs
from minichat.tools import readers
from minichat.tools.arguments import ReadArguments, SearchArguments
from minichat.tools.documents import Extractor, ReadOptions
from minichat.tools.outcome import ToolError
from minichat.tools.read import read_file
from minichat.tools.scan import search_files
from minichat.transfer.json_format import without_access
from tests.support import documents, pdfs, samples
from tests.support.driving import sent
from tests.support.running import chatting, configure, notices, say
from tests.support.trees import PRIVATE_KEY, write

PAGES = "\f".join(f"word{n}\n" + "some filling for the page\n" * 20 for n in range(1, 10))


@pytest.fixture
def root(tmp_path):
    (tmp_path / "work").mkdir()
    return (tmp_path / "work").resolve()


@pytest.fixture
def little_room(gateway, monkeypatch):
    configure(gateway)
    for module in (conversions, converting):
        monkeypatch.setattr(module, "room_after", lambda *_: Room(400), raising=False)


async def refuse(question):
    raise AssertionError("it needs no approval")


async def results(chat, gateway, *calls, files=()):
    gateway.script(Answer(*(Call(*call) for call in calls)), Answer(Say("Done")))
    assert (await say(chat, "Find it", *files)).text == "Done", notices(chat)
    return [result.text for result in chat.branch[-2].results]


def conversion(root, tokens=400):
    return Conversion(Target(), Room(tokens), Blobs(root, save=False), Work())


def chip_of(root, written, make=prepare, tokens=400):
    return make(resolve(written, root)[0], conversion(root, tokens))


def found(place, pattern, **options):
    extractor = Extractor(ReadOptions(**options), Work())
    return list(search_files(place, SearchArguments(pattern), extractor))


def read(place, path, **arguments):
    return read_file(place, ReadArguments(path, **arguments), 5)


async def test_the_rest_of_a_range_is_read_unasked_after_a_restart(gateway, little_room, root):
    samples.pdf(root / "a.pdf", PAGES)
    write(root, {"other.txt": "word7"})
    gateway.script(Answer(Say("Yes")))
    async with chatting(root) as chat:
        await say(chat, "Here", "a.pdf#2-7")
    assert b"attached:a.pdf" in sent(gateway)[0].raw and b"word7" not in sent(gateway)[0].raw
    async with chatting(root, approve=refuse, resume=True) as chat:
        search, page, beyond, other = await results(
            chat,
            gateway,
            ("search_files", {"pattern": "word[178]"}),
            ("read_file", {"path": "attached:a.pdf", "pages": "7-9"}),
            ("read_file", {"path": "a.pdf", "pages": 8}),
            ("read_file", {"path": "other.txt"}),
        )
        assert search == "a.pdf:page 7:word7"
        assert "word7" in page and "word8" not in page
        assert "only pages 2 to 7" in beyond and "not among the attached" in other
        conversation = chat.conversation
        assert not unsent_files(without_access(conversation), conversation.tip)
        prompt = chat.branch[0]
        left_out = replace(conversation, left_out=frozenset({prompt.item(prompt.attachments[0])}))
        assert not unsent_files(left_out, conversation.tip)
        cache = find_home().data / "extracts"
        [kept] = cache.iterdir()
        assert sys.platform == "win32" or not (kept.stat().st_mode | cache.stat().st_mode) & 0o77
    async with chatting(root) as chat:
        await chat.workspace.delete_chats([conversation.id])
    assert not cache.exists()


async def test_with_tools_on_only_the_working_folder_is_asked_about(gateway, little_room, root):
    write(root, {"pile/a.txt": "needle\n" * 999, "other.txt": "needle"})
    asked = []

    async def decline(question):
        asked.append(json.loads(question.call.arguments)["path"])
        return Verdict("no")

    async with chatting(root, approve=decline, save=False, tools=True) as chat:
        paths = ("pile/a.txt", "attached:pile/a.txt", "attached:other.txt", "other.txt")
        calls = [("read_file", {"path": path, "end_line": 1}) for path in paths]
        texts = await results(chat, gateway, *calls, files=["pile"])
    assert texts[:2] == ["needle\n"] * 2 and "not among" in texts[2] and asked == ["other.txt"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_folder_gives_only_what_was_there_and_could_have_gone(root):
    long = "needle\n" + "filling\n" * 2000
    names = ("ok", "edited", "swapped", ".env", "ignored", "out/long")
    write(root, {f"p/{name}": long for name in names})
    write(root, {"p/.gitignore": "ignored", "p/key": long + PRIVATE_KEY, "elsewhere": long})
    write(root, {"p/short": "needle", "p/out/short": "needle"})
    (root / "p/link").symlink_to(root / "elsewhere")
    chip = without(chip_of(root, "p"), {"p/out/short"}, conversion(root))
    write(root, {"p/new": long, "p/edited": long + "more"})
    (root / "p/swapped").rename(root / "moved")
    (root / "p/swapped").symlink_to(root / "moved")
    match, skipped = found(chip.on_disk, "needle")
    assert match == "p/ok:1:needle"
    assert skipped.count("has changed") == 2 and "p/key is private" in skipped
    for name in ("new", "link", "key", "swapped", "out/long", "../elsewhere", ".env", "ignored"):
        with pytest.raises(ToolError):
            read(chip.on_disk, f"p/{name}")


@pytest.mark.parametrize("make", [unsent, prepare])
def test_a_chip_without_any_room_is_enough(root, make):
    write(root, {"p/a": "1\n2\n3\n4\n", ".env": "1"})
    assert found(chip_of(root, "p", make, 0).on_disk, "4") == ["p/a:4:4"]
    lines = chip_of(root, "p/a:2-3", make, 0).on_disk
    assert found(lines, ".") == ["p/a:2:2", "p/a:3:3"] and read(lines, "p/a").text == "2\n3\n"
    assert not chip_of(root, ".env", make, 0).on_disk


def test_documents_are_read_as_they_attach_and_the_skipped_are_named(root):
    documents.slides(root / "talk.pptx", hide_second=True)
    documents.web_page(root / "page.html", "<p>Two <b>words</b></p><p hidden>secret</p>")
    pdfs.write(root / "scan.pdf", "q 600 0 0 780 0 0 cm /Photo Do Q")
    samples.pdf(root / "locked.pdf", "secret", password="x")
    (root / "old.txt").write_text("café", "utf-16")
    *matches, unread, in_part = sorted(
        found(root, "secret|café|Slide"), key=lambda line: line[0] == "["
    )
    assert matches == ["old.txt:1:café", "talk.pptx:page 1:## Slide 1"]
    assert "locked.pdf" in unread and "password" in unread
    assert "scan.pdf (page 1 (no text" in in_part and "hidden by its author" in in_part
    assert any("page.html" in line for line in found(root, "secret", with_hidden=True)[:1])
    assert read(root, "talk.pptx", pages="1").text.startswith("## Slide 1")
    assert len(read(root, "scan.pdf").images) == 1
    assert "secret" not in read(root, "page.html").text


def test_a_document_is_read_once_until_it_changes(root, tmp_path, monkeypatch):
    report = samples.pdf(root / "a.pdf", "one")
    cache = extracts.Extracts(tmp_path / "cache")
    assert found(root, "one", cache=replace(cache, save=False)) and not cache.folder.exists()
    first = found(root, "one", cache=cache)
    with monkeypatch.context() as patch:
        patch.delattr(readers, "whole_text")
        assert found(root, "one", cache=cache) == first == ["a.pdf:page 1:one"]
    [old] = cache.folder.iterdir()
    os.utime(old, (0, 0))
    monkeypatch.setattr(extracts, "LIMIT", old.stat().st_size + 10)
    samples.pdf(report, "two too")
    assert found(root, "two", cache=cache) == ["a.pdf:page 1:two too"]
    assert not old.exists() and len(os.listdir(cache.folder)) == 1

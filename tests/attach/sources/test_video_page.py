"""Links to video pages, on loopback. One test runs the real yt-dlp, where there is one."""

import os
import shutil
import sys
from dataclasses import replace

import pytest

from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources import download
from minichat.attach.sources.paths import resolve
from minichat.attach.sources.video_page import is_video_page
from minichat.attach.target import Target
from minichat.core.work import Work
from tests.support import samples
from tests.support.sites import Site
from tests.support.speech import srt

PAGE = b"""<html><head><title>A talk</title><meta property="og:type" content="video.other"></head>
<body><p>Watch it here.</p><video src="/talk.mp4"></video></body></html>"""

# It answers as yt-dlp does, and writes down its arguments.
FAKE = """#!{python}
import json, shutil, sys
print(*sys.argv[1:], file=open({log!r}, "a"))
if {fails}:
    sys.exit("ERROR: Unsupported URL: " + sys.argv[-1])
if "--dump-json" in sys.argv:
    captions = {{"de": [], "fr-FR": []}}
    print(json.dumps({{"title": "A talk", "language": "fr", "subtitles": captions}}))
else:
    print("[download]  50.0% of 1MiB")
    shutil.copy({video!r}, "video.mp4")
    open("video.fr-FR.srt", "w").write({cues!r})
"""


@pytest.fixture
def site(tmp_path):
    with Site() as site:
        site.pages["/watch?key=secret"] = 200, {"content-type": "text/html"}, PAGE
        video = samples.mp4(tmp_path / "talk.mp4", 3).read_bytes()
        site.pages["/talk.mp4"] = 200, {"content-type": "video/mp4"}, video
        yield site


@pytest.fixture
def fetch(site, blobs, tmp_path):
    def fetch(**source):
        [link] = resolve(f"{site.url}/watch?key=secret", tmp_path)
        return prepare(replace(link, **source), Conversion(Target(), Room(), blobs, Work()))

    return fetch


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(fails=False):
        if os.name == "nt":
            pytest.skip("the stand-in for yt-dlp is a script")
        log, program = tmp_path / "arguments", tmp_path / "bin" / "yt-dlp"
        facts = {"log": str(log), "video": str(tmp_path / "talk.mp4"), "fails": fails}
        program.parent.mkdir()
        program.write_text(FAKE.format(python=sys.executable, cues=srt((1, 2, "Salut")), **facts))
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(program.parent))
        return log

    return install


def test_the_video_comes_with_the_captions_of_its_own_language(fetch, install, blobs):
    log = install()
    chip = fetch()
    assert chip.kind == "video" and "A talk" in chip.note and not chip.original
    assert b"Salut" in blobs.read(chip.more[-1].sha256)
    assert "--ignore-config" in log.read_text() and r"--sub-langs fr\-FR" in log.read_text()


@pytest.mark.skipif(not shutil.which("yt-dlp"), reason="yt-dlp is not installed")
def test_the_real_program_fetches_it(fetch):
    chip = fetch()
    assert (chip.kind, round(chip.duration)) == ("video", 3)


def test_without_the_program_the_user_and_the_model_are_told(fetch, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    chip = fetch()
    missing = "its video isn't sent: install yt-dlp to send it"
    assert chip.kind == "text" and missing in chip.changes and missing in chip.note


def test_a_failure_is_said_without_the_address(fetch, install):
    install(fails=True)
    chip = fetch()
    assert "yt-dlp failed" in chip.note and "Unsupported URL" in chip.note
    assert "secret" not in chip.note


def test_a_link_that_the_user_did_not_give_directly_starts_nothing(fetch, install, monkeypatch):
    log = install()
    monkeypatch.setattr(download, "is_public", lambda address: True)
    assert "its video isn't sent" in fetch(public_only=True).note and not log.exists()


@pytest.mark.parametrize(
    ("head", "text_size", "expected"),
    [
        ('<META content="video.other" property="og:type">', 9000, True),
        ('<meta name="twitter:player" content="x">', 9000, True),
        ('<meta property="og:type" content="article"><meta property="og:video">', 9000, False),
        ("<video src=a.mp4>", 50, True),
        ("<video src=a.mp4>", 9000, False),
        ("<p>Hello", 5, False),
    ],
)
def test_an_article_with_a_video_in_it_is_no_video_page(head, text_size, expected):
    assert is_video_page(head.encode(), text_size) == expected

import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest

from minichat.attach.documents.text import TEXT_LIMIT
from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion
from minichat.attach.reconvert import shrink
from minichat.attach.room import Room
from minichat.attach.sources.paths import Source
from minichat.attach.target import Target
from minichat.core.errors import AttachmentError
from minichat.core.work import Cancelled, Work
from minichat.store.blobs import Blobs
from tests.support import samples

REFUSED = {
    "missing": (lambda path: None, "no longer there"),
    "empty": (Path.touch, "is empty"),
    "blank": (lambda path: path.write_bytes(b"\xef\xbb\xbf\r\n"), "is empty"),
    "binary": (lambda path: path.write_bytes(b"\x7fELF\0\0"), "isn't an image"),
    "late binary": (lambda path: path.write_bytes(b"a\n" * 9000 + b"\0"), "byte on line 9001"),
    "docx": (lambda path: path.write_bytes(b"PK\3\4\x14\0"), "broken"),
    "gzip": (lambda path: path.write_bytes(gzip.compress(b"a")), "is an archive"),
    "long": (lambda path: path.write_bytes(b"a" * (TEXT_LIMIT + 1)), "more than 8 MB"),
    "wav": (samples.audio, "is audio"),
    "mp3": (lambda path: samples.audio(path, "mp3", "mp3"), "is audio"),
    "m4a": (lambda path: samples.audio(path, "ipod", "aac"), "is audio"),
    "opus": (lambda path: samples.audio(path, "ogg", "libopus"), "is audio"),
    "locked": (lambda path: samples.pdf(path, "Secret", password="x"), "is encrypted"),
    "cut": (lambda path: path.write_bytes(samples.pdf(path, "a").read_bytes()[:300]), "broken"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, attach, caplog, case):
    make, cause = REFUSED[case]
    make(tmp_path / "thing")
    with pytest.raises(AttachmentError, match=f"^thing .*{cause}"):
        attach(tmp_path / "thing")
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting_for_a_writer(tmp_path, attach):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(AttachmentError, match="device or a pipe"):
        attach(tmp_path / "pipe")


def test_a_photo_has_no_range(tmp_path, attach):
    with pytest.raises(AttachmentError, match="isn't a video"):
        attach(samples.png(tmp_path / "a.png"), clip=(1, 2))


def test_text_is_never_shrunk(tmp_path, attach, blobs):
    attachment, _ = attach(samples.pdf(tmp_path / "a.pdf", "Some words"))
    with pytest.raises(AttachmentError, match="can't be made smaller"):
        shrink(attachment, 3, Conversion(Target(), Room(), blobs, Work()))


@pytest.mark.parametrize(
    ("url", "kind", "media_type"),
    [
        ("https://example.com/a@2x.JPG", "image", "image/jpeg"),
        ("https://example.com/a.mov", "video", "video/mov"),
    ],
)
def test_a_url_is_known_by_its_extension(attach, url, kind, media_type):
    attachment, _ = attach(url, fps=2)
    assert (attachment.kind, attachment.media_type, attachment.url) == (kind, media_type, url)
    assert attachment.options.fps == (2 if kind == "video" else None)


@pytest.mark.skipif(os.name == "nt", reason="an open file can't be deleted")
@pytest.mark.parametrize("make", [samples.png, samples.mp4])
def test_a_file_that_vanishes_once_opened_is_still_stored(tmp_path, make):
    path, blobs = make(tmp_path / "a"), Blobs(tmp_path / "blobs")
    original = path.read_bytes()
    work = Work(lambda label, fraction: path.unlink(missing_ok=True))
    attachment = prepare(Source(path), Conversion(Target(), Room(), blobs, work))
    assert not path.exists()
    assert blobs.read(attachment.sha256) == original


def test_progress_is_throttled_but_a_new_label_and_a_cancel_are_not(monkeypatch):
    monkeypatch.setattr("minichat.core.work._REPORT_SECONDS", 3600)
    seen = []
    work = Work(lambda *report: seen.append(report))
    for report in [("a", -1), ("a", 0.5), ("b", None)]:
        work.report(*report)
    assert seen == [("a", 0), ("b", None)]
    work.cancel()
    with pytest.raises(Cancelled):
        work.report("b", None)


def test_importing_loads_no_media_library():
    code = (
        "import sys, minichat.render.pictures.half_blocks\n"
        "from minichat.attach import describe, prepare\n"
        "from minichat.attach.sources import clipboard, paths\n"
        "heavy = 'PIL pillow_heif av pypdfium2 anydoc chardet bs4 markdownify'.split()\n"
        "print(*sys.modules.keys() & heavy)"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""

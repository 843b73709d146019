import os
import sys
import time
from pathlib import Path

import pytest
from msgspec.structs import replace

from minichat.attach.sources.clipboard import clipboard_content
from minichat.attach.sources.paths import Source
from minichat.attach.viewing.desktop import open_in_viewer
from minichat.core.errors import AttachmentError
from minichat.core.parts import Attachment
from tests.support import samples

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="stands in for a Linux desktop")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A desktop whose only programs are the shell scripts that a test installs."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", "test")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)

    def install(program, script):
        (tmp_path / program).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / program).chmod(0o700)

    return install


def clipboard(offers):
    cases = "".join(f"*{kind}) printf %s '{content}';; " for kind, content in offers.items())
    return f'case "$*" in *TARGETS|*--list-types) echo {" ".join(offers)};; {cases}esac'


@pytest.mark.parametrize("program", ["xclip", "wl-paste"])
def test_an_image_comes_from_the_clipboard(install, monkeypatch, program):
    if program == "wl-paste":
        monkeypatch.setenv("WAYLAND_DISPLAY", "test")
    install(program, clipboard({"text/uri-list": "https://example.com", "image/jpeg": "pixels"}))
    assert clipboard_content() == b"pixels"


def test_copied_files_come_before_their_icon(install, tmp_path):
    paths = [samples.png(tmp_path / name) for name in ("a b.png", "图.png")]
    uris = "".join(f"{path.as_uri()}\r\n" for path in paths)
    install("xclip", clipboard({"image/png": "icon", "text/uri-list": uris}))
    assert clipboard_content() == [Source(path) for path in paths]


def test_each_failure_of_the_clipboard_names_the_next_step(install, monkeypatch):
    with pytest.raises(AttachmentError, match="Install xclip"):
        clipboard_content()
    install("xclip", clipboard({"text/plain": "words"}))
    with pytest.raises(AttachmentError, match="holds no image"):
        clipboard_content()
    monkeypatch.delenv("DISPLAY")
    with pytest.raises(AttachmentError, match="SSH"):
        clipboard_content()
    monkeypatch.setenv("WAYLAND_DISPLAY", "test")
    with pytest.raises(AttachmentError, match="Install wl-clipboard"):
        clipboard_content()


def test_the_viewer_gets_a_private_copy_named_by_type(install, tmp_path, attach, blobs, capfd):
    log = tmp_path / "opened"
    log.touch()
    install("xdg-open", f'echo noise; echo noise >&2; echo "$1" > "{log}"')
    attachment, sent = attach(samples.png(tmp_path / "run.desktop"))
    open_in_viewer(attachment, blobs)
    for _ in range(1000):
        if log.read_text():
            break
        time.sleep(0.01)
    copy = Path(log.read_text().strip())
    assert (copy.suffix, copy.read_bytes()) == (".png", sent)
    assert not (os.stat(copy).st_mode | os.stat(copy.parent).st_mode) & 0o077
    assert capfd.readouterr() == ("", "")
    with pytest.raises(AttachmentError, match="type is unknown"):
        open_in_viewer(replace(attachment, media_type="text/html"), blobs)


@pytest.mark.parametrize("url", ["file:///a.png", "--help", "mm_file://1"])
def test_the_viewer_opens_only_web_urls(install, blobs, url):
    with pytest.raises(AttachmentError, match="isn't an http"):
        open_in_viewer(Attachment("image", "a", url=url), blobs)


def test_a_missing_viewer_is_named(install, blobs):
    with pytest.raises(AttachmentError, match="Install xdg-utils"):
        open_in_viewer(Attachment("image", "a", url="https://example.com/a.png"), blobs)

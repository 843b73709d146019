"""The desktop's clipboard and viewer."""

import atexit
import io
import os
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.parts import Attachment
from minichat.media.formats import EXTENSION_OF_TYPE
from minichat.media.scratch import private_folder
from minichat.media.source import WEB_URL, Source, find
from minichat.store.blobs import Blobs

_CLIPBOARD_SECONDS = 5
_IMAGE_TYPES = ("png", "jpeg", "webp", "gif", "tiff", "bmp", "avif", "heic")
# Finder puts a copied file's icon on the clipboard too, so files are asked for first.
_MAC_FILES = """
ObjC.import("AppKit");
ObjC.unwrap($.NSPasteboard.generalPasteboard.pasteboardItems)
  .map(item => item.stringForType("public.file-url"))
  .filter(url => !url.isNil())
  .map(url => ObjC.unwrap($.NSURL.URLWithString(url).filePathURL.absoluteString))
  .join("\\n");
"""


def clipboard_content() -> bytes | list[Source]:
    """The image on the clipboard, or the files that were copied in a file manager."""
    content = _native_clipboard() if sys.platform in ("darwin", "win32") else _unix_clipboard()
    if not content:
        raise AttachmentError(
            phrase("The clipboard holds no image or file. Copy one, or attach the file with @path.")
        )
    return content


def open_in_viewer(attachment: Attachment, blobs: Blobs) -> None:
    """Show what the model gets. The copy is private, and is removed however minichat ends."""
    name = attachment.name
    # An imported conversation may hold any URL or type, and an opener runs what it is given.
    if attachment.url and not WEB_URL.fullmatch(attachment.url):
        raise AttachmentError(
            phrase("Can't open {name}: it isn't an http or https URL. Attach it again.", name=name)
        )
    try:
        if sys.platform == "win32":
            os.startfile(attachment.url or _private_copy(attachment, blobs))
        else:
            viewer = subprocess.Popen(
                [_opener(name), attachment.url or _private_copy(attachment, blobs)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            threading.Thread(target=viewer.wait, daemon=True).start()
    except (OSError, ValueError) as error:
        raise AttachmentError(
            phrase("Can't open {name}: {reason}. Open the original file.", name=name, reason=error)
        ) from error


def _opener(name: str) -> str:
    if sys.platform == "darwin":
        return "open"
    if shutil.which("wslview"):
        return "wslview"
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise AttachmentError(
            phrase("Can't show {name}: there is no desktop here. Open it on one.", name=name)
        )
    if not shutil.which("xdg-open"):
        raise AttachmentError(
            phrase("Can't show {name} without xdg-open. Install xdg-utils.", name=name)
        )
    return "xdg-open"


def _private_copy(attachment: Attachment, blobs: Blobs) -> str:
    extension = "txt" if attachment.kind == "text" else EXTENSION_OF_TYPE.get(attachment.media_type)
    if not extension:
        raise AttachmentError(
            phrase("Can't open {name}: its type is unknown. Attach it again.", name=attachment.name)
        )
    with blobs.open(attachment.sha256) as blob:
        until_exit = ExitStack()  # an opener returns before the viewer has read the file
        atexit.register(until_exit.close)
        path = until_exit.enter_context(private_folder()) / f"attachment.{extension}"
        path.touch(mode=0o600)
        with path.open("wb") as copy:
            shutil.copyfileobj(blob, copy)
    return str(path)


def _unix_clipboard() -> bytes | list[Source]:
    wayland, x11 = os.environ.get("WAYLAND_DISPLAY"), os.environ.get("DISPLAY")
    if wayland and shutil.which("wl-paste"):
        read = ["wl-paste", "--no-newline", "--type"]
        offered = _output(["wl-paste", "--list-types"]).split()
    elif x11 and shutil.which("xclip"):
        read = ["xclip", "-selection", "clipboard", "-out", "-target"]
        offered = _output([*read, "TARGETS"]).split()
    elif wayland or x11:
        package = "wl-clipboard" if wayland else "xclip"
        raise AttachmentError(
            phrase(
                "Can't read the clipboard. Install {package}, or attach the file with @path.",
                package=package,
            )
        )
    else:
        raise AttachmentError(
            phrase(
                "There is no desktop clipboard here, as over SSH. "
                "Save the image and attach the file with @path."
            )
        )
    if b"text/uri-list" in offered and (files := _files(_output([*read, "text/uri-list"]))):
        return files
    for image_type in _IMAGE_TYPES:
        if f"image/{image_type}".encode() in offered:
            return _output([*read, f"image/{image_type}"])
    return b""


def _native_clipboard() -> bytes | list[Source]:
    from PIL import ImageGrab

    mac = sys.platform == "darwin"
    if mac and (files := _files(_output(["osascript", "-l", "JavaScript", "-e", _MAC_FILES]))):
        return files
    try:
        content = ImageGrab.grabclipboard()
        if content is None or isinstance(content, list):
            return [Source(Path(name)) for name in content or ()]
        png = io.BytesIO()
        content.save(png, "PNG")
    except OSError as error:
        raise AttachmentError(
            phrase("Can't read the clipboard: {reason}. Copy it again.", reason=error)
        ) from error
    return png.getvalue()


def _files(uri_list: bytes) -> list[Source]:
    lines = [os.fsdecode(line) for line in uri_list.splitlines() if line.startswith(b"file:")]
    # One that has gone since it was copied is kept, so that preparing it says so.
    return [find(line, Path()) or Source(Path(line)) for line in lines]


def _output(command: list[str]) -> bytes:
    """Nothing when the command fails, which is how these tools report an empty clipboard."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_CLIPBOARD_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise AttachmentError(
            phrase(
                "{program} didn't answer. Copy the image again, or attach the file with @path.",
                program=command[0],
            )
        ) from error
    return b"" if done.returncode else done.stdout

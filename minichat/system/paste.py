"""Taking an image or some files from the clipboard."""

import io
import os
import shutil
import sys

from minichat.core.errors import AttachmentError
from minichat.system.programs import ProgramFailed, output_of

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


def clipboard_content() -> bytes | list[str]:
    """The image on the clipboard, or the paths or URLs of the files that were copied."""
    is_native = sys.platform in ("darwin", "win32")
    content = _native_clipboard() if is_native else _unix_clipboard()
    if not content:
        raise AttachmentError(
            "The clipboard holds no image or file. Copy one, or attach the file with @path."
        )
    return content


def _unix_clipboard() -> bytes | list[str]:
    wayland = os.environ.get("WAYLAND_DISPLAY")
    x11 = os.environ.get("DISPLAY")
    if wayland and shutil.which("wl-paste"):
        read = ["wl-paste", "--no-newline", "--type"]
        offered = _output(["wl-paste", "--list-types"]).split()
    elif x11 and shutil.which("xclip"):
        read = ["xclip", "-selection", "clipboard", "-out", "-target"]
        offered = _output([*read, "TARGETS"]).split()
    elif wayland or x11:
        package = "wl-clipboard" if wayland else "xclip"
        raise AttachmentError(
            "Can't read the clipboard. Install {package}, or attach the file with @path.",
            package=package,
        )
    else:
        raise AttachmentError(
            "There is no desktop clipboard here, as over SSH. "
            "Save the image and attach the file with @path."
        )
    if b"text/uri-list" in offered and (files := _files(_output([*read, "text/uri-list"]))):
        return files
    for image_type in _IMAGE_TYPES:
        if f"image/{image_type}".encode() in offered:
            return _output([*read, f"image/{image_type}"])
    return b""


def _native_clipboard() -> bytes | list[str]:
    from PIL import ImageGrab

    mac = sys.platform == "darwin"
    if mac and (files := _files(_output(["osascript", "-l", "JavaScript", "-e", _MAC_FILES]))):
        return files
    try:
        content = ImageGrab.grabclipboard()
        if content is None or isinstance(content, list):
            return list(content or ())
        png = io.BytesIO()
        content.save(png, "PNG")
    except OSError as error:
        raise AttachmentError(
            "Can't read the clipboard: {reason}. Copy it again.", reason=error
        ) from error
    return png.getvalue()


def _files(uri_list: bytes) -> list[str]:
    return [os.fsdecode(line) for line in uri_list.splitlines() if line.startswith(b"file:")]


def _output(command: list[str]) -> bytes:
    """Nothing when the command fails, which is how these tools report an empty clipboard."""
    try:
        return output_of(command, timeout=_CLIPBOARD_SECONDS)
    except ProgramFailed as error:
        if error.status:
            return b""
        raise AttachmentError(
            "{program} didn't answer. Copy the image again, or attach the file with @path.",
            program=command[0],
        ) from error

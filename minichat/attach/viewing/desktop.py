"""Opening an attachment in the desktop's own viewer."""

import atexit
import os
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack

from minichat.attach.media_types import EXTENSION_OF_TYPE
from minichat.attach.sources.source import WEB_URL
from minichat.core.errors import AttachmentError
from minichat.core.parts import Attachment
from minichat.store.blobs import Blobs
from minichat.system.temporary import private_folder


def open_in_viewer(attachment: Attachment, blobs: Blobs) -> None:
    """Show what the model gets. The copy is private, and is removed however minichat ends."""
    name = attachment.name
    # An imported conversation may hold any URL or type, and an opener runs what it is given.
    if attachment.url and not WEB_URL.fullmatch(attachment.url):
        raise AttachmentError(
            "Can't open {name}: it isn't an http or https URL. Attach it again.", name=name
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
            "Can't open {name}: {reason}. Open the original file.", name=name, reason=error
        ) from error


def _opener(name: str) -> str:
    if sys.platform == "darwin":
        return "open"
    if shutil.which("wslview"):
        return "wslview"
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise AttachmentError(
            "Can't show {name}: there is no desktop here. Open it on one.", name=name
        )
    if not shutil.which("xdg-open"):
        raise AttachmentError("Can't show {name} without xdg-open. Install xdg-utils.", name=name)
    return "xdg-open"


def _private_copy(attachment: Attachment, blobs: Blobs) -> str:
    extension = "txt" if attachment.kind == "text" else EXTENSION_OF_TYPE.get(attachment.media_type)
    if not extension:
        raise AttachmentError(
            "Can't open {name}: its type is unknown. Attach it again.", name=attachment.name
        )
    with blobs.open(attachment.sha256) as blob:
        until_exit = ExitStack()  # an opener returns before the viewer has read the file
        atexit.register(until_exit.close)
        path = until_exit.enter_context(private_folder()) / f"attachment.{extension}"
        path.touch(mode=0o600)
        with path.open("wb") as copy:
            shutil.copyfileobj(blob, copy)
    return str(path)

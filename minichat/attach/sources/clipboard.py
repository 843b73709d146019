"""What the clipboard holds, as something to attach."""

from pathlib import Path

from minichat.attach.sources.source import Source, find
from minichat.system import paste


def clipboard_content() -> bytes | list[Source]:
    """The image on the clipboard, or the files that were copied in a file manager."""
    content = paste.clipboard_content()
    if isinstance(content, bytes):
        return content
    # One that has gone since it was copied is kept, so that preparing it says so.
    return [find(name, Path()) or Source(Path(name)) for name in content]

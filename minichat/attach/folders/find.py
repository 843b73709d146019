"""Finding the files of a folder or a glob. None is read here."""

import os
import stat
from collections import defaultdict
from pathlib import Path
from typing import Literal, NamedTuple

from minichat.attach.kinds import IMAGE_EXTENSIONS, extensions_of
from minichat.attach.sources.source import Source, display_name
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.parts import SkipCause, Skipped
from minichat.core.work import Work
from minichat.files.patterns import Pattern
from minichat.files.walk import Entry, leads_inside, scan

MOST_FILES = 50_000
_NAMED = 200  # of the files that are skipped for one cause

Sort = Literal["text", "document", "image", "video", "audio"]
_DOCUMENTS = extensions_of("office", "pdf", "notebook", "page", "mail") | {"doc", "html", "htm"}
_SORTS: dict[str, Sort] = {
    **dict.fromkeys(_DOCUMENTS, "document"),
    **dict.fromkeys(IMAGE_EXTENSIONS - {"svg"}, "image"),
    **dict.fromkeys(extensions_of("video"), "video"),
    **dict.fromkeys(extensions_of("audio"), "audio"),
}


class FolderFile(NamedTuple):
    name: str  # its path, as the user and the model see it
    entry: Entry
    size: int
    sort: Sort  # by its extension. This sets its turn; its content decides how it is read


class Skips:
    """Owns the list of what isn't sent, by cause."""

    def __init__(self) -> None:
        self._paths: dict[SkipCause, list[str]] = defaultdict(list)

    def add(self, cause: SkipCause, path: str) -> None:
        self._paths[cause].append(path)

    def groups(self) -> tuple[Skipped, ...]:
        return tuple(
            Skipped(cause, len(paths), tuple(paths[:_NAMED]))
            for cause, paths in self._paths.items()
        )


def find_files(source: Source, root: Path, skips: Skips, work: Work) -> list[FolderFile]:
    """The files of a folder or a glob, whose real folder is `root`."""
    name, prefix = source.name, source.prefix
    wanted, files = Pattern(source.pattern or "**"), []
    for path, entry, private in scan(root, root, wanted.matches):
        work.report(phrase("Listing {name}", name=name), None)
        is_link = entry.is_symlink()
        if is_link and os.path.isdir(entry):
            path += "/"
        if not wanted.matches(path):
            continue
        shown = display_name(prefix + path)
        if private:
            skips.add("ignored" if private == "ignored" else "private", shown)
        elif is_link and (path.endswith("/") or not leads_inside(root, Path(entry.path))):
            skips.add("link", shown)
        elif (size := _size(entry)) is None:
            skips.add("unreadable", shown)
        else:
            sort = _SORTS.get(entry.name.rpartition(".")[2].lower(), "text")
            files.append(FolderFile(shown, entry, size, sort))
        if len(files) > MOST_FILES:
            raise AttachmentError(
                "{name} has more than {count:,} files. "
                "Attach a folder inside it, or a narrower pattern such as src/**/*.py.",
                name=name,
                count=MOST_FILES,
            )
    return files


def _size(entry: Entry) -> int | None:
    """None for a pipe, a device, or a folder that couldn't be listed."""
    try:
        facts = entry.stat()
    except OSError:
        return None
    return facts.st_size if stat.S_ISREG(facts.st_mode) else None

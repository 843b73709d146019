"""What a folder's chip holds and what it skipped, for the model and for the user."""

import io
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from minichat.attach.describe import changes_line
from minichat.attach.on_disk import how_to_read
from minichat.attach.phrases import NO_ROOM, UNREADABLE, with_reason
from minichat.core.errors import AttachmentError
from minichat.core.language import joined, phrase
from minichat.core.parts import Attachment, DiskFile, SkipCause, Skipped
from minichat.core.text import one_line
from minichat.store.blobs import Blobs

if TYPE_CHECKING:
    from minichat.attach.reading import Conversion

_MOST_LISTED = 300  # files by name; beyond that, folders with their counts
_MOST_FOLDERS = 100
_NAMED_TO_MODEL = 30

# In the order in which they matter to the user.
CAUSES: dict[SkipCause, str] = {
    "room": NO_ROOM,
    "unreadable": UNREADABLE,
    "sound": phrase("audio, which needs --speech or /speech on"),
    "user": phrase("left out by the user"),
    "media": phrase("media among text"),
    "private": phrase("private"),
    "ignored": phrase("git-ignored"),
    "binary": phrase("binary"),
    "link": phrase("link not followed"),
    "empty": phrase("empty"),
}
_UNNAMED = {"private", "ignored", "user"}  # a name alone can give something away


def folder_chip(
    name: str,
    parts: Iterable[Attachment],
    skipped: Iterable[Skipped],
    blobs: Blobs,
    on_disk: Iterable[DiskFile] = (),
) -> Attachment:
    """One attachment of these parts, headed by a listing."""
    order = list(CAUSES)
    groups = tuple(sorted(skipped, key=lambda group: order.index(group.cause)))
    chip = Attachment("text", name, "text/plain", note="listing", skipped=groups, more=tuple(parts))
    chip = replace(chip, on_disk=tuple(on_disk))
    if not (chip.more or chip.on_disk):
        raise _nothing_in(chip)
    sha256, size = blobs.put(io.BytesIO(_listing(chip).encode()))
    return replace(chip, sha256=sha256, size=size)


def files_in(chip: Attachment) -> list[Attachment]:
    """Each file of a folder, as it would be if it were attached alone."""
    by_name: dict[str, list[Attachment]] = defaultdict(list)
    for part in chip.more:
        by_name[part.name].append(part)
    return [replace(first, more=tuple(more)) for first, *more in by_name.values()]


def without(chip: Attachment, names: Collection[str], conversion: "Conversion") -> Attachment:
    """The folder without the files of these names. At least one must stay."""
    gone = tuple(file.name for file in files_in(chip) if file.name in names)
    if not gone:
        return chip
    groups = {group.cause: group for group in chip.skipped or ()}
    earlier = groups.get("user", Skipped("user", 0))
    groups["user"] = Skipped("user", earlier.count + len(gone), earlier.paths + gone)
    kept = [part for part in chip.more if part.name not in names]
    # A folder that was taken out takes with it the files that had no room, which no list showed.
    emptied = tuple(_folders_of(gone) - _folders_of(part.name for part in kept))
    on_disk = (f for f in chip.on_disk if f.name not in names and not f.name.startswith(emptied))
    return folder_chip(chip.name, kept, groups.values(), conversion.blobs, on_disk)


def _folders_of(names: Iterable[str]) -> set[str]:
    return {name[: at + 1] for name in names for at, letter in enumerate(name) if letter == "/"}


def remarks(chip: Attachment, most: int = 10) -> list[str]:
    """Lines for the user that name what was skipped, and what was changed in the rest."""
    lines: list[str] = [
        phrase("Skipped, {files}", files=_named(group, most)) for group in chip.skipped or ()
    ]
    changed = [file for file in files_in(chip) if file.changes] if chip.skipped is not None else []
    changed.sort(key=lambda file: not file.incomplete)
    lines += [_labelled(one_line(file.name, 255), changes_line(file)) for file in changed[:most]]
    if len(changed) > most:
        lines.append(
            phrase("Other files that were converted or cut: {count:,}", count=len(changed) - most)
        )
    return lines


def _listing(chip: Attachment) -> str:
    names = list(dict.fromkeys(part.name for part in chip.more))
    by_folder: dict[str, list[str]] = defaultdict(list)
    for name in names:
        folder, slash, last = name.rpartition("/")
        by_folder[folder + slash or "./"].append(last)
    lines = [f"Files that follow, each named by its path: {len(names)}"]
    for folder, files in list(by_folder.items())[:_MOST_FOLDERS]:
        shown = ", ".join(files) if len(names) <= _MOST_LISTED else f"({len(files)})"
        lines.append(f"{folder} {shown}")
    if len(by_folder) > _MOST_FOLDERS:
        lines.append(f"and {len(by_folder) - _MOST_FOLDERS} more folders")
    if chip.skipped:
        lines += ["", "Files and folders that were skipped, so you can't see them:"]
    for group in chip.skipped or ():
        lines.append(_named(group, 0 if group.cause in _UNNAMED else _NAMED_TO_MODEL))
    readable = sum(not file.was_sent for file in chip.on_disk)
    if readable:
        lines.append(
            f"\nYou can still read {readable:,} of the files that had no room or were cut: "
            f"{how_to_read('')} for all of them, or with a file's or a folder's path after it. "
            "list_files names them."
        )
    return "\n".join(lines)


def _named(group: Skipped, most: int) -> str:
    head, paths = with_reason(CAUSES[group.cause], f"{group.count:,}"), group.paths[:most]
    if not paths:
        return head
    return _labelled(head, ", ".join(paths) + (", …" if len(paths) < group.count else ""))


def _labelled(label: str, text: str) -> str:
    return phrase("{label}: {text}", label=label, text=text)


def _nothing_in(chip: Attachment) -> AttachmentError:
    if not chip.skipped:
        return AttachmentError("There are no files in {name}. Check the path.", name=chip.name)
    skipped = joined("; ", (_named(group, 3) for group in chip.skipped))
    return AttachmentError(
        "Nothing in {name} can be sent. Skipped: {skipped}. Attach a file by its own name.",
        name=chip.name,
        skipped=skipped,
    )

"""A folder's files, without the private ones."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

from minichat.files.ignore import ignored, rules_above, rules_in
from minichat.files.key_material import SEARCHED, is_key_material
from minichat.files.private import APP_DATA, Reason, is_app_data, is_hidden, why_private
from minichat.files.regular import real_inside

Entry = os.DirEntry[str]


def walk(
    start: Path,
    root: Path | None = None,
    *,
    depth: int | None = None,
    wanted: Callable[[Path], bool] = lambda path: True,
    on_private: Callable[[Path, Reason], None] = lambda path, reason: None,
    searched: int = SEARCHED,
) -> Iterator[Path]:
    """What is below the folder `start`, nearest first. Whether `start` is private is not asked.

    `start` and `root` are real paths. A folder is yielded only when it is not entered: at `depth`,
    unreadable, or behind a link. A link must lead to somewhere in `root`, by default `start`.
    Only `wanted` files are opened, to look for a key in their first `searched` bytes.
    """
    root = root or start
    for _, entry, reason in scan(start, root, lambda name: name.count("/") != depth):
        child = Path(entry.path)
        if not reason:
            if not wanted(child) or (entry.is_symlink() and not leads_inside(root, child)):
                continue
            reason = why_private_inside(entry, root, searched)
        if reason:
            on_private(child, reason)
        else:
            yield child


def scan(
    start: Path, root: Path, enters: Callable[[str], bool]
) -> Iterator[tuple[str, Entry, Reason | None]]:
    """Each entry that isn't entered, nearest first, and whether it is hidden or git-ignored.

    It comes with its path from `start`, which for a folder ends in a slash. `enters` is asked
    about the other folders. No file is opened and no link is followed, so before an entry is
    sent, ask `why_private_inside`.
    """
    base = start.as_posix().rstrip("/") + "/"
    unlisted: deque[tuple[str, Entry | None]] = deque([("", None)])
    inherited = {"": rules_above(start, root)}
    while unlisted:
        folder, own_entry = unlisted.popleft()
        rules = inherited.pop(folder)
        try:
            entries = {entry.name: entry for entry in os.scandir(own_entry or start)}
        except OSError:
            if not own_entry:
                raise
            yield folder, own_entry, None
            continue
        if any(name.startswith(".git") for name in entries):
            rules = rules + rules_in(start / folder)
        for name in sorted(entries):
            entry = entries[name]
            is_folder = entry.is_dir(follow_symlinks=False)
            path = folder + name + ("/" if is_folder else "")
            if is_hidden(name) or (name.lower() in APP_DATA and is_app_data(start / path, start)):
                yield path, entry, "hidden"
            elif ignored(rules, base + folder + name, is_folder=is_folder):
                yield path, entry, "ignored"
            elif is_folder and enters(path):
                unlisted.append((path, entry))
                inherited[path] = rules
            else:
                yield path, entry, None


def why_private_inside(entry: Entry, root: Path, searched: int = SEARCHED) -> Reason | None:
    """What `scan` can't see from a name: where a link leads, and a key in a file."""
    if entry.is_symlink():
        return why_private(Path(entry.path), root, gitignore=True)
    return "key" if is_key_material(Path(entry.path), searched) else None


def leads_inside(root: Path, link: Path) -> bool:
    return real_inside(root, link) is not None and os.path.exists(link)

"""A folder's files, without the private ones."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

from minichat.files.ignore import Rule, ignored, rules_above, rules_in
from minichat.files.key_material import SEARCHED, is_key_material
from minichat.files.private import Reason, is_hidden, why_private
from minichat.files.regular import real_inside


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
    queue = deque([(start, rules_above(start, root), 1)])
    while queue:
        folder, rules, level = queue.popleft()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            if folder == start:
                raise
            if wanted(folder):
                yield folder
            continue
        rules = rules + rules_in(folder)
        for entry in entries:
            child = folder / entry.name
            is_folder = entry.is_dir(follow_symlinks=False)
            reason = _by_name(rules, child, is_folder)
            if not reason:
                if is_folder and level != depth:
                    queue.append((child, rules, level + 1))
                    continue
                if not wanted(child) or (entry.is_symlink() and not _leads_inside(root, child)):
                    continue
                if entry.is_symlink():
                    reason = why_private(child, root, gitignore=True)
                elif is_key_material(child, searched):
                    reason = "key"
            if reason:
                on_private(child, reason)
            else:
                yield child


def _leads_inside(root: Path, link: Path) -> bool:
    return real_inside(root, link) is not None and os.path.exists(link)


def _by_name(rules: list[Rule], path: Path, is_folder: bool) -> Reason | None:
    if is_hidden(path.name):
        return "hidden"
    return "ignored" if ignored(rules, path, is_folder) else None

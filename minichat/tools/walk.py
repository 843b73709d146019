"""The files that listing and searching may see."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from minichat.tools.ignore import Rule, ignored, rules_above, rules_in
from minichat.tools.outcome import ToolError
from minichat.tools.paths import confine


def walk(root: Path, path: str, depth: int | None = None) -> Iterator[Path]:
    """Visible entries, nearest first. A folder is yielded only when it is not entered."""
    start = confine(root, path)
    rules = _rules_for(root, start, path)
    if not start.is_dir():
        yield start
        return
    queue = deque([(start, rules, 1)])
    while queue:
        folder, rules, level = queue.popleft()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            if folder == start:
                raise
            yield folder
            continue
        rules = rules + rules_in(folder)
        for entry in entries:
            child = folder / entry.name
            is_folder = entry.is_dir(follow_symlinks=False)
            if _skipped(rules, child, is_folder):
                continue
            if is_folder and level != depth:
                queue.append((child, rules, level + 1))
            elif not entry.is_symlink() or _leads_inside(root, child):
                yield child


def _rules_for(root: Path, start: Path, path: str) -> list[Rule]:
    """Descend to `start`, so that naming a skipped place does not open it up."""
    rules, place = rules_above(root), root
    for name in start.relative_to(root).parts:
        rules += rules_in(place)
        place /= name
        if _skipped(rules, place, place.is_dir()):
            raise ToolError(
                f"{path} is hidden or git-ignored, so it is not listed or searched. "
                "Choose another path."
            )
    return rules


def _skipped(rules: list[Rule], path: Path, is_folder: bool) -> bool:
    return path.name.startswith(".") or ignored(rules, path, is_folder)


def _leads_inside(root: Path, link: Path) -> bool:
    try:
        confine(root, str(link))
    except (ToolError, OSError):
        return False
    return True

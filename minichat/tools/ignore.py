"""Git's ignore rules, as gitignore(5) describes them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from minichat.tools.paths import open_regular

_FILE_LIMIT = 1_000_000


class Rule(NamedTuple):
    base: str  # the folder that the pattern is relative to, with a closing slash
    regex: re.Pattern[str]
    folders_only: bool
    ignores: bool


def ignored(rules: list[Rule], path: Path, is_folder: bool) -> bool:
    """Judge one entry of a folder that is not itself ignored. The last rule that fits wins."""
    name = path.as_posix()
    for rule in reversed(rules):
        if is_folder or not rule.folders_only:
            match = rule.regex.search(name[len(rule.base) :])
            # pathspec sets this group when only a parent matched, and parents are settled.
            if match and not match.groupdict().get("ps_d"):
                return rule.ignores
    return False


def rules_above(root: Path) -> list[Rule]:
    """The rules that reach `root` from its parent folders in the same repository."""
    folders = [root, *root.parents]
    top = next((at for at, folder in enumerate(folders) if os.path.exists(folder / ".git")), 0)
    return [rule for folder in folders[top:0:-1] for rule in rules_in(folder)]


def rules_in(folder: Path) -> list[Rule]:
    lines = [*_excludes(folder).split("\n"), *_text(folder / ".gitignore").split("\n")]
    base = folder.as_posix().rstrip("/") + "/"
    return [rule for line in lines if (rule := _rule(base, line.removesuffix("\r")))]


def _rule(base: str, line: str) -> Rule | None:
    folders_only = line.rstrip(" ").endswith("/")
    try:
        spec = GitIgnoreSpec.from_lines([line.rstrip(" ")[:-1] if folders_only else line])
    except (ValueError, re.error):
        return None  # git skips a malformed pattern too
    for pattern in spec.patterns:
        if pattern.include is not None and pattern.regex is not None:
            return Rule(base, pattern.regex, folders_only, pattern.include)
    return None


def _excludes(folder: Path) -> str:
    git = folder / ".git"
    if not os.path.exists(git):
        return ""
    # In a worktree or submodule `.git` is a file that points to the real folder.
    if pointer := _text(git).removeprefix("gitdir:").strip():
        git = folder / pointer
        git /= _text(git / "commondir").strip()
    return _text(git / "info" / "exclude")


def _text(path: Path) -> str:
    try:
        with open_regular(Path(os.path.realpath(path))) as file:
            return file.read(_FILE_LIMIT).decode("utf-8-sig", "surrogateescape")
    except (OSError, ValueError):
        return ""

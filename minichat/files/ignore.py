"""Git's ignore rules, as gitignore(5) describes them."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from minichat.files.regular import open_regular

_FILE_LIMIT = 1_000_000


class Rule(NamedTuple):
    base: str  # the folder that the pattern is relative to, with a closing slash
    regex: re.Pattern[str]
    folders_only: bool
    ignores: bool
    literal: str  # is in every path that matches, and is far quicker to look for


def ignored(rules: list[Rule], path: str, is_folder: bool) -> bool:
    """Judge one entry of a folder that is not itself ignored. The last rule that fits wins.

    The path is absolute, with forward slashes.
    """
    for rule in reversed(rules):
        if rule.literal in path and (is_folder or not rule.folders_only):
            match = rule.regex.search(path[len(rule.base) :])
            # pathspec sets this group when only a parent matched, and parents are settled.
            if match and not match.groupdict().get("ps_d"):
                return rule.ignores
    return False


def is_ignored(path: Path, cwd: Path) -> bool:
    """Whether git ignores `path` or a folder above it. The working folder itself is not judged."""
    place = cwd if path.is_relative_to(cwd) else _repository(path.parent) or path.parent
    rules = rules_above(place, place)
    for name in path.relative_to(place).parts:
        rules += rules_in(place)
        place /= name
        if ignored(rules, place.as_posix(), os.path.isdir(place)):
            return True
    return False


def rules_above(folder: Path, root: Path) -> list[Rule]:
    """The rules that reach `folder` from its parents, up to `root` or the repository around it."""
    top = _repository(root) or root
    parents = [parent for parent in reversed(folder.parents) if parent.is_relative_to(top)]
    return [rule for parent in parents for rule in rules_in(parent)]


def rules_in(folder: Path) -> list[Rule]:
    lines = [*_excludes(folder).split("\n"), *_text(folder / ".gitignore").split("\n")]
    base = folder.as_posix().rstrip("/") + "/"
    return [rule for line in lines if line and (rule := _rule(base, line.removesuffix("\r")))]


def _repository(folder: Path) -> Path | None:
    return next((one for one in (folder, *folder.parents) if os.path.exists(one / ".git")), None)


@lru_cache(4096)
def _rule(base: str, line: str) -> Rule | None:
    folders_only = line.rstrip(" ").endswith("/")
    try:
        spec = GitIgnoreSpec.from_lines([line.rstrip(" ")[:-1] if folders_only else line])
    except (ValueError, re.error):
        return None  # git skips a malformed pattern too
    for pattern in spec.patterns:
        if pattern.include is not None and pattern.regex is not None:
            return Rule(base, pattern.regex, folders_only, pattern.include, _literal(line))
    return None


def _literal(line: str) -> str:
    """The longest stretch of a pattern that stands for itself."""
    without_sets = re.sub(r"\[.*\]", "?", line)
    return max(re.split(r"[*?!/\\\s]", without_sets), key=len)


def _excludes(folder: Path) -> str:
    git = folder / ".git"
    if not os.path.exists(git):
        return ""
    # In a worktree or submodule `.git` is a file that points to the real folder.
    pointer = _text(git).removeprefix("gitdir:").strip()
    if pointer:
        git = folder / pointer
        git /= _text(git / "commondir").strip()
    return _text(_users_excludes(git)) + "\n" + _text(git / "info" / "exclude")


def _users_excludes(git: Path) -> Path:
    """The file that `core.excludesFile` names, or git's default for it."""
    home = Path(os.path.expanduser("~"))
    shared = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "git"
    configs = "\n".join(map(_text, [shared / "config", home / ".gitconfig", git / "config"]))
    named = re.findall(r'(?im)^\s*excludesfile *= *"?([^"#;\r\n]*)', configs)
    return Path(os.path.expanduser(named[-1].strip())) if named else shared / "ignore"


def _text(path: Path) -> str:
    try:
        with open_regular(Path(os.path.realpath(path))) as file:
            return file.read(_FILE_LIMIT).decode("utf-8-sig", "surrogateescape")
    except (OSError, ValueError):
        return ""

"""Git's ignore rules, as gitignore(5) describes them."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from pathspec import GitIgnoreSpec

from minichat.files.git_settings import git_settings
from minichat.files.regular import small_text


class IgnoreRule(NamedTuple):
    base: str  # the folder that the pattern is relative to, with a closing slash
    regex: re.Pattern[str]
    folders_only: bool
    ignores: bool
    literal: str  # is in every casefolded path that matches, and is far quicker to look for


def ignored(rules: list[IgnoreRule], path: str, *, is_folder: bool) -> bool:
    """Judge one entry of a folder that is not itself ignored. The last rule that fits wins.

    The path is absolute, with forward slashes.
    """
    path = normalize("NFC", path)  # as git does on macOS
    folded = path.casefold()
    for rule in reversed(rules):
        if rule.literal in folded and (is_folder or not rule.folders_only):
            match = rule.regex.search(path[len(rule.base) :])
            # pathspec sets this group when only a parent matched, and parents are settled.
            if match and not match.groupdict().get("ps_d"):
                return rule.ignores
    return False


def is_ignored(path: Path, cwd: Path) -> bool:
    """Whether git ignores `path` or a folder above it. The working folder itself is not judged."""
    place = cwd
    if not path.is_relative_to(cwd):
        place = _repository(path.parent) or path.parent
    rules = rules_above(place, place)
    for name in path.relative_to(place).parts:
        rules += rules_in(place)
        place /= name
        if ignored(rules, place.as_posix(), is_folder=os.path.isdir(place)):
            return True
    return False


def rules_above(folder: Path, root: Path) -> list[IgnoreRule]:
    """The rules that reach `folder` from its parents, up to `root` or the repository around it."""
    top = _repository(root) or root
    parents = [parent for parent in reversed(folder.parents) if parent.is_relative_to(top)]
    return [rule for parent in parents for rule in rules_in(parent)]


def rules_in(folder: Path) -> list[IgnoreRule]:
    files = [folder / ".gitignore"]
    top = _repository(folder)
    if top:
        settings = git_settings(top)
        ignores_case = settings.ignores_case
        if top == folder:
            files = [*settings.excludes, *files]
    else:
        # Outside a repository, case is ignored if the disk ignores it, as `git init` would decide.
        ignores_case = os.path.exists(folder / ".GITIGNORE")
    lines = normalize("NFC", "\n".join(map(small_text, files))).replace("\r\n", "\n").split("\n")
    base = normalize("NFC", folder.as_posix()).rstrip("/") + "/"
    rules = (_rule(base, line, ignores_case=ignores_case) for line in lines if line)
    return [rule for rule in rules if rule]


def _repository(folder: Path) -> Path | None:
    return next((one for one in (folder, *folder.parents) if os.path.exists(one / ".git")), None)


@lru_cache(4096)
def _rule(base: str, line: str, *, ignores_case: bool) -> IgnoreRule | None:
    folders_only = line.rstrip(" ").endswith("/")
    try:
        spec = GitIgnoreSpec.from_lines([line.rstrip(" ")[:-1] if folders_only else line])
    except (ValueError, re.error):
        return None  # git skips a malformed pattern too
    for pattern in spec.patterns:
        if pattern.include is not None and pattern.regex is not None:
            regex = re.compile(pattern.regex.pattern, re.IGNORECASE if ignores_case else 0)
            return IgnoreRule(base, regex, folders_only, pattern.include, _literal(line).casefold())
    return None


def _literal(line: str) -> str:
    """The longest stretch of a pattern that stands for itself."""
    without_sets = re.sub(r"\[.*\]", "?", line)
    return max(re.split(r"[*?!/\\\s]", without_sets), key=len)

"""The two settings of git that change what it ignores."""

import os
import re
import time
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from minichat.files.regular import small_text
from minichat.system.programs import ProgramFailed, find_program, output_of

_TIME_LIMIT = 5  # seconds


class GitSettings(NamedTuple):
    excludes: tuple[Path, Path]  # the user's ignore file, and the repository's own
    ignores_case: bool


def git_settings(top: Path) -> GitSettings:
    """Of the repository in `top`. A walk asks at each link, so an answer is kept for a second."""
    return _settings(top, int(time.monotonic()))


@lru_cache(64)
def _settings(top: Path, second: int) -> GitSettings:
    """`second` is only part of the cache's key."""
    git = common = top / ".git"
    # In a worktree or submodule `.git` is a file that points to the real folder.
    pointer = small_text(git).removeprefix("gitdir:").strip()
    if pointer:
        git = top / pointer
        common = git / small_text(git / "commondir").strip()
    home = Path(os.path.expanduser("~"))
    shared = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "git"
    values = _read([shared / "config", home / ".gitconfig", common / "config"]) | _ask_git(git)
    users = top / os.path.expanduser(values.get("excludesfile", shared / "ignore"))
    ignores_case = values.get("ignorecase", "").lower() not in ("", "false", "no", "off", "0")
    return GitSettings((users, common / "info" / "exclude"), ignores_case)


def _ask_git(git: Path) -> dict[str, str]:
    """Git knows its includes and its system file. Empty where it isn't installed.

    Only `git config` is run: `check-ignore` and `ls-files` start the program that a downloaded
    repository names as `core.fsmonitor`.
    """
    program = find_program("git")
    if not program:
        return {}
    names = r"^core\.(excludesfile|ignorecase)$"
    command = [program, f"--git-dir={git}", "config", "--null", "--get-regexp", names]
    try:
        output = output_of(command, timeout=_TIME_LIMIT)
    except ProgramFailed:  # also when neither is set
        return {}
    values = {}
    for entry in os.fsdecode(output).split("\0")[:-1]:
        name, has_value, value = entry.partition("\n")
        values[name.removeprefix("core.")] = value if has_value else "true"
    return values


def _read(configs: list[Path]) -> dict[str, str]:
    """Enough for a repository that was copied to a machine without git."""
    text = "\n".join(map(small_text, configs))
    found = re.findall(r'(?im)^\s*(excludesfile|ignorecase) *= *"?([^"#;\r\n]*)', text)
    return {name.lower(): value.strip() for name, value in found}

"""`-a photo*.jpg`, which a shell turns into one -a and then many words."""

import os
import re
from itertools import takewhile
from pathlib import Path

from minichat.core.errors import UsageError

_LOOKS_LIKE_A_PATH = re.compile(r"\w[./\\]|[/\\]\w")  # it has an extension or a slash


def with_each_attached(given: list[str]) -> list[str]:
    """The arguments, with --attach for each path that directly follows the value of an -a."""
    end = given.index("--") if "--" in given else len(given)
    result = list(given)
    for at in range(end):
        if given[at] not in ("-a", "--attach"):
            continue
        paths = list(takewhile(_is_path, given[at + 2 : end]))
        if len(paths) == 1 and not _LOOKS_LIKE_A_PATH.search(paths[0]):
            continue  # in `-a net.py test this`, a folder named test is a coincidence
        for place, path in enumerate(paths, at + 2):
            _refuse_if_private(path)
            result[place] = f"--attach={path}"
    return result


def _is_path(word: str) -> bool:
    return not word.startswith("-") and os.path.exists(word)


def _refuse_if_private(path: str) -> None:
    """The user wrote a pattern, and may not know that it takes in this file."""
    from minichat.files.private import WORDING, why_private

    reason = why_private(Path(path), Path.cwd())
    if reason:
        raise UsageError(
            "Nothing was sent: {path} is {reason}. To send it, give it an -a of its own. "
            "To skip private files, put the pattern in quotes.",
            path=path,
            reason=WORDING[reason],
        )

"""Shell patterns such as **/*.py, matched a folder at a time so that a walk can stop early."""

import os
import re
from fnmatch import fnmatch
from pathlib import Path

from minichat.files.names import as_typed

WILDCARD = re.compile(r"[*?]|\[.+\]")


class Pattern:
    """Judges paths with forward slashes, from the folder where the pattern starts."""

    def __init__(self, pattern: str) -> None:
        self._steps = [step for step in as_typed(pattern).split("/") if step not in ("", ".")]
        if pattern.endswith("/"):  # "*/" takes each folder whole
            self._steps.append("**")
        if self._steps[-1:] == ["**"]:  # it needs a file to end in
            self._steps.append("*")
        self._open = {"": self._with_skips({0})}  # by folder: the steps that its entries may take

    def matches(self, path: str) -> bool:
        """For a folder, whose path ends in a slash: whether something in it could match."""
        path = as_typed(path)
        if path.endswith("/"):
            return any(step < len(self._steps) for step in self._open_in(path))
        return len(self._steps) in self._after(path)

    def could_match_in(self, folder: Path) -> bool:
        """Looks at this folder alone, however deep the pattern goes."""
        try:
            with os.scandir(folder) as entries:
                paths = (entry.name + "/" if entry.is_dir() else entry.name for entry in entries)
                return any(map(self.matches, paths))
        except (OSError, ValueError):
            return False

    def _open_in(self, folder: str) -> set[int]:
        if folder not in self._open:
            self._open[folder] = self._after(folder[:-1])
        return self._open[folder]

    def _after(self, path: str) -> set[int]:
        """The steps that may come next. One past the last means that the whole pattern matched."""
        folder, slash, name = path.rpartition("/")
        reached = set()
        for index in self._open_in(folder + slash) - {len(self._steps)}:
            step = self._steps[index]
            if step == "**":
                reached.add(index)
            elif name == step or fnmatch(name, step):
                reached.add(index + 1)
        return self._with_skips(reached)

    def _with_skips(self, reached: set[int]) -> set[int]:
        """A ** also stands for no folder at all."""
        for index, step in enumerate(self._steps):
            if step == "**" and index in reached:
                reached.add(index + 1)
        return reached

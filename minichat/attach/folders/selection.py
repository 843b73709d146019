"""Choosing which of a folder's files to leave out."""

from collections import Counter, defaultdict

from minichat.attach.describe import estimate_tokens
from minichat.attach.folders.listing import files_in
from minichat.config.vision import Vision
from minichat.core.parts import Attachment


class FileChoice:
    """Owns the names that are left out. A path is a file's, a folder's with its slash, or "" for
    all the files."""

    def __init__(self, chip: Attachment, vision: Vision | None) -> None:
        self.left_out: set[str] = set()
        self.tokens: Counter[str] = Counter()  # by path, each folder ahead of its files
        self.changes: dict[str, tuple[str, ...]] = {}
        self._files: dict[str, set[str]] = defaultdict(set)
        for file in files_in(chip):
            tokens, self.changes[file.name] = estimate_tokens(file, vision), file.worded_changes
            folders = [file.name[: at + 1] for at, letter in enumerate(file.name) if letter == "/"]
            for path in ("", *folders, file.name):
                self.tokens[path] += tokens
                self._files[path].add(file.name)
        for path in list(self.tokens):
            if path.endswith("/") and self.count(path) == self.count(""):
                del self.tokens[path]  # it would only repeat the row of all the files

    @property
    def kept_tokens(self) -> int:
        return self.tokens[""] - sum(self.tokens[name] for name in self.left_out)

    def count(self, path: str) -> int:
        return len(self._files[path])

    def kept(self, path: str) -> int:
        return len(self._files[path] - self.left_out)

    def toggle(self, path: str) -> None:
        """Leave out what is there, or put all of it back if any was left out."""
        if self.kept(path) == self.count(path):
            self.left_out |= self._files[path]
        else:
            self.left_out -= self._files[path]

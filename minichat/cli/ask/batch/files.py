"""Which files `--each` means. As in an attached folder, the private ones are skipped."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from minichat.attach.folders.find import MOST_FILES, Skips
from minichat.attach.sources.paths import resolve
from minichat.attach.sources.source import Source, display_name
from minichat.core.errors import UsageError
from minichat.core.parts import SkipCause
from minichat.files.patterns import Pattern
from minichat.files.walk import Entry, leads_inside, scan, why_private_inside


class MatchedFile(NamedTuple):
    name: str  # its path as matched, for its line
    source: Source
    size: int


class _Search(NamedTuple):
    folder: Path
    matches: Callable[[str], bool]  # as `Pattern.matches`
    is_relative: bool  # as the user wrote it


class Matches:
    """Owns the files that were found, by name, and the list of what was skipped."""

    def __init__(self, words: Sequence[str], cwd: Path) -> None:
        self.files: dict[str, MatchedFile] = {}
        self.skips = Skips()
        self.folders: list[str] = []  # that a shell's `*` took in, and ours would not have
        self._cwd = cwd
        self._real_paths: set[Path] = set()
        for search in self._searches(words):
            try:
                self._add(search)
            except OSError as error:
                raise UsageError(
                    "Can't list {folder}: {cause}. Check its permissions.",
                    folder=search.folder,
                    cause=error.strerror,
                ) from None

    def _searches(self, words: Sequence[str]) -> Iterator[_Search]:
        """Plain paths may be a glob that the shell expanded, so they are judged as its matches."""
        paths = []
        for word in words:
            is_relative = not os.path.isabs(os.path.expanduser(word))
            if os.path.isdir(word) and len(words) > 1 and not word.endswith(("/", os.sep)):
                self.folders.append(display_name(word))
            elif os.path.lexists(word) and not os.path.isdir(word):
                paths.append(Path(word))
            else:
                for source in resolve(word, self._cwd):
                    location = _location(source)
                    if location.is_dir():
                        yield _Search(
                            location, Pattern(source.pattern or "**").matches, is_relative
                        )
                    else:
                        paths.append(self._as_written(location, is_relative=is_relative))
        yield from _searches_for(paths, self._cwd)

    def _add(self, search: _Search) -> None:
        root = Path(os.path.realpath(search.folder))
        start = self._as_written(search.folder, is_relative=search.is_relative)
        for path, entry, private in scan(root, root, search.matches):
            if entry.is_symlink() and os.path.isdir(entry):
                path += "/"
            if not search.matches(path) or root / path in self._real_paths:
                continue
            self._real_paths.add(root / path)
            # Bytes that aren't UTF-8 are spelled out, so that no two files share a name.
            name = os.fsencode((start / path).as_posix()).decode(errors="backslashreplace")
            cause = _why_skipped(entry, private, root)
            if cause:
                self.skips.add(cause, display_name(name))
                continue
            label = name
            if not search.is_relative:
                label = path  # the model isn't told where on this machine the files are
            self.files[name] = MatchedFile(
                name, Source(root / path, label=label), entry.stat().st_size
            )
            if len(self.files) > MOST_FILES:
                raise UsageError(
                    "--each matches more than {count:,} files. Give a narrower pattern.",
                    count=MOST_FILES,
                )

    def _as_written(self, path: Path, *, is_relative: bool) -> Path:
        if is_relative and path.is_relative_to(self._cwd):
            return path.relative_to(self._cwd)
        return path


def _location(source: Source) -> Path:
    if isinstance(source.location, str) or source.clip or source.lines:
        raise UsageError("--each takes globs, folders and whole files, but no URL or range.")
    return source.location


def _searches_for(paths: Sequence[Path], cwd: Path) -> Iterator[_Search]:
    """From the folder that the paths share, which is where a glob's wildcards would begin."""
    for anchor in dict.fromkeys(path.anchor for path in paths):
        alike = [path for path in paths if path.anchor == anchor]
        folder = Path(os.path.commonpath([path.parent for path in alike]))
        inside = [path.relative_to(folder) for path in alike]
        if any(".." in path.parts for path in inside):  # no one walk reaches them all
            for path in alike:
                yield from _searches_for([path], cwd)
            continue
        wanted = {path.as_posix() for path in inside}
        wanted |= {f"{above.as_posix()}/" for path in inside for above in path.parents}
        yield _Search(cwd / folder, wanted.__contains__, is_relative=not anchor)


def _why_skipped(entry: Entry, private: str | None, root: Path) -> SkipCause | None:
    if private == "ignored":
        return "ignored"
    if private:
        return "private"
    if entry.is_symlink() and (os.path.isdir(entry) or not leads_inside(root, Path(entry.path))):
        return "link"
    if not entry.is_file():  # a pipe, a device, or a folder that can't be listed
        return "unreadable"
    if why_private_inside(entry, root):
        return "private"
    return None

"""The one definition of a private file: one that is never sent unless the user chose it."""

import os
from pathlib import Path
from typing import Literal

from minichat.core.language import phrase
from minichat.files.key_material import is_key_material

Reason = Literal["key", "hidden", "hidden_folder", "ignored"]

# Each completes "The file is …".
WORDING: dict[Reason, str] = {
    "key": phrase("key material"),
    "hidden": phrase("hidden"),
    "hidden_folder": phrase("in a hidden folder"),
    "ignored": phrase("git-ignored"),
}

_PROJECT_MARKS = (
    *(".git", ".hg", ".jj", ".svn", "Makefile", "CMakeLists.txt"),
    *("pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod", "pom.xml"),
)
# Where macOS, Windows and Ubuntu let programs keep their data: by its name in lower case, the
# folder in the home folder, and the folders in it that give it away anywhere else.
APP_DATA = {
    "library": ("Library", ("Application Support", "Keychains")),
    "appdata": ("AppData", ("Roaming", "LocalLow")),
    "snap": ("snap", ()),
}
# In there, but the user's own files: iCloud Drive, other cloud drives, and the /tmp of Windows.
_USERS_OWN = ("mobile documents/", "cloudstorage/", "local/temp/")


def why_private(path: Path, cwd: Path, *, gitignore: bool = False) -> Reason | None:
    """Why a file or folder is private, or None. A relative path starts at the working folder.

    A link is private if its own name or its target is. With `gitignore`, so is what git ignores.
    This reads the file, so call it off the event loop.
    """
    real_cwd = Path(os.path.realpath(cwd))
    written = Path(os.path.abspath(cwd / path))
    if written.is_relative_to(cwd):
        written = real_cwd / written.relative_to(cwd)
    places = dict.fromkeys([written, Path(os.path.realpath(cwd / path))])
    if any(is_key_material(place) for place in places):
        return "key"
    for place in places:
        if is_app_data(place, real_cwd):
            return "hidden_folder"
        names = _names_that_count(place, real_cwd)
        if any(is_hidden(name) for name in names):
            return "hidden" if is_hidden(names[-1]) else "hidden_folder"
    if gitignore:
        from minichat.files.ignore import is_ignored  # pathspec is slow to load

        if any(is_ignored(place, real_cwd) for place in places):
            return "ignored"
    return None


def is_hidden(name: str) -> bool:
    return name.startswith(".")


def is_project_top(folder: Path) -> bool:
    return any(os.path.exists(folder / mark) for mark in _PROJECT_MARKS)


def is_app_data(path: Path, cwd: Path) -> bool:
    """Whether it is in a folder that holds what ~/.config holds, though its name has no dot."""
    for depth, name in enumerate(path.parts, 1):
        if name.lower() not in APP_DATA:
            continue
        folder = Path(*path.parts[:depth])
        inside = "/".join(path.parts[depth:]) + "/"
        if not _holds_app_data(folder) or inside.lower().startswith(_USERS_OWN):
            continue
        # A project that is being worked in is the user's own, even in there.
        projects = (each for each in (cwd, *cwd.parents) if folder in each.parents)
        if not any(path.is_relative_to(each) and is_project_top(each) for each in projects):
            return True
    return False


def _holds_app_data(folder: Path) -> bool:
    """It is the user's own, or looks like one, as in a backup or on a Windows drive under WSL."""
    name, marks = APP_DATA[folder.name.lower()]
    if any(os.path.isdir(folder / mark) for mark in marks):
        return True
    own = Path(os.path.realpath(os.path.expanduser("~"))) / name
    try:
        return folder == own or folder.samefile(own)  # the disk may ignore letter case
    except OSError:
        return False


def _names_that_count(path: Path, cwd: Path) -> tuple[str, ...]:
    """The path's names below the project being worked in, or else below the home folder."""
    for base in (_project_around(cwd), Path(os.path.realpath(os.path.expanduser("~")))):
        if base and path.is_relative_to(base):
            return path.relative_to(base).parts
    return path.parts


def _project_around(cwd: Path) -> Path | None:
    """The top of the project that holds `cwd`, with no hidden folder from there down to `cwd`.

    A project in ~/.local/src/app is ordinary. Working in ~/.ssh or ~/.config/gh opens up nothing.
    """
    top = None
    for folder in (cwd, *cwd.parents):
        if is_hidden(folder.name):
            return top
        if is_project_top(folder):
            top = folder
    return None  # no hidden folder is above `cwd`, so there is none to excuse

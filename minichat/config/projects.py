"""Projects: the files `projects/NAME.toml` in the config folder."""

import os
import re
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from minichat.config.home import Home, read_toml, write_toml
from minichat.config.settings import Choices, Settings
from minichat.config.values import not_one_of, read_params, read_value, tidy_name
from minichat.core.errors import UsageError
from minichat.core.params import Params

NO_PROJECT = ("off", "none")  # the words for leaving one

_OWN_KEYS = {"instructions": str, "files": tuple[str, ...], "folder": str}
_NAME = re.compile(r"\w[\w.-]{0,59}")


class Project(Struct, frozen=True):
    name: str
    instructions: str = ""
    files: tuple[str, ...] = ()  # as they would be typed after -a
    folder: str = ""  # in or below which a new chat starts in it
    choices: Choices = {}

    def instructing(self, params: Params) -> Params:
        """Its instructions follow any system prompt that the user has."""
        return replace(params, system="\n\n".join(filter(None, (params.system, self.instructions))))

    def base(self, home: Home) -> Path:
        """Where relative paths start. It is never the working folder."""
        return Path(os.path.realpath(home.projects / os.path.expanduser(self.folder)))


def tidy_project_name(typed: str) -> str:
    return "-".join(typed.lower().split()).removesuffix(".toml")


def is_project_name(name: str) -> bool:
    return name not in NO_PROJECT and bool(_NAME.fullmatch(name))


def new_project_name(home: Home, typed: str) -> str:
    name = tidy_project_name(typed)
    if not is_project_name(name):
        raise UsageError(
            "A project can't be called {name!r}. Use up to 60 letters, digits and dashes.",
            name=typed,
        )
    if name in project_paths(home):
        raise UsageError("There is a project {name} already. Choose another name.", name=name)
    return name


def project_paths(home: Home) -> dict[str, Path]:
    try:
        paths = sorted(home.projects.iterdir())
    except OSError:
        return {}
    return {
        tidy_project_name(path.name): path
        for path in paths
        if path.suffix.lower() == ".toml" and not path.name.startswith(".")
    }


def read_project(settings: Settings, typed: str) -> Project:
    name, paths = tidy_project_name(typed), project_paths(settings.home)
    if not paths:
        raise UsageError("There are no projects yet. Make one in the chat, with /project.")
    if name not in paths:
        raise UsageError("Unknown project: {wrong}", wrong=not_one_of(typed, paths))
    table, where = read_toml(paths[name]), f"{paths[name]}: "
    choices = settings.checked_choices(read_params(table, where, _OWN_KEYS), where)
    own = {
        key: read_value(value, _OWN_KEYS[key], key, where + key)
        for written, value in table.items()
        if (key := tidy_name(written)) in _OWN_KEYS
    }
    return Project(
        name,
        instructions=own.get("instructions", "").replace("\r\n", "\n").strip(),
        files=tuple(file.strip() for file in own.get("files", ()) if file.strip()),
        folder=own.get("folder", "").strip(),
        choices=choices,
    )


def project_of_folder(settings: Settings, folder: str) -> tuple[Project | None, list[str]]:
    """The one whose folder is nearest above this real path, and why any could not be read."""
    found, problems = [], []
    for name in project_paths(settings.home):
        try:
            project = read_project(settings, name)
        except UsageError as error:
            problems.append(error.args[0])
            continue
        if project.folder and Path(folder).is_relative_to(project.base(settings.home)):
            found.append(project)
    nearest = max(found, key=lambda each: len(each.base(settings.home).parts), default=None)
    return nearest, problems


def write_project(home: Home, project: Project) -> None:
    path = project_paths(home).get(project.name, home.projects / f"{project.name}.toml")
    table = {
        "instructions": project.instructions,
        "files": list(project.files),
        "folder": project.folder,
    }
    write_toml(path, {key: value for key, value in table.items() if value} | dict(project.choices))


def delete_project(home: Home, name: str) -> None:
    path = project_paths(home).get(name)
    try:
        if path:
            path.unlink()
    except OSError as error:
        raise UsageError(
            "Can't remove {path}: {cause}. Check its permissions.", path=path, cause=error.strerror
        ) from None

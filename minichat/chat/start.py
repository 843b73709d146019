"""What a new chat takes from earlier ones: the latest chats and projects, and the sidebar."""

from contextlib import suppress
from typing import Literal, NamedTuple

from minichat.chat.workspace import Workspace
from minichat.config.home import Home, read_text, write_private
from minichat.config.projects import project_paths
from minichat.core.errors import UsageError
from minichat.store import history
from minichat.store.database import Database

_MOST_RECENT, _MOST_PROJECTS = 5, 2


class Recent(NamedTuple):
    kind: Literal["chat", "project"]
    id: str
    title: str
    updated: float


def recent(database: Database, home: Home) -> list[Recent]:
    """The latest chats, and then the projects that were last chatted in."""
    projects = []
    for name in project_paths(home):
        latest = history.newest(database, 1, history.Only(project=name))
        projects.append(Recent("project", name, name, latest[0].updated if latest else 0))
    projects.sort(key=lambda project: -project.updated)
    del projects[_MOST_PROJECTS:]
    entries = history.newest(database, _MOST_RECENT - len(projects), history.CHATS)
    return [Recent("chat", each.id, each.title, each.updated) for each in entries] + projects


def sidebar_was_open(home: Home) -> bool | None:
    """None until the user has opened or closed it."""
    try:
        word = read_text(home.sidebar_file, missing_ok=True).strip()
    except UsageError:
        return None
    return {"open": True, "closed": False}.get(word)


def remember_sidebar(workspace: Workspace, *, is_open: bool) -> None:
    def write(_: Database) -> None:
        with suppress(UsageError):  # a full disk is reported where something is lost by it
            write_private(workspace.settings.home.sidebar_file, "open" if is_open else "closed")

    if workspace.save:
        workspace.stored(write)  # on that thread, so that quick toggles are written in order

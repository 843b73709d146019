"""Where files live, and reading and writing the TOML ones."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, cast, get_args

from msgspec import Struct

from minichat.core.errors import UsageError
from minichat.core.language import Language
from minichat.system.atomic import write_atomically


class Home(Struct, frozen=True):
    config: Path
    data: Path

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def saved_file(self) -> Path:
        return self.config / "saved.toml"

    @property
    def keys_file(self) -> Path:
        return self.config / "keys.toml"

    @property
    def themes(self) -> Path:
        return self.config / "themes"

    @property
    def prompts(self) -> Path:
        return self.config / "prompts"

    @property
    def projects(self) -> Path:
        return self.config / "projects"

    @property
    def offered_folders(self) -> Path:
        return self.data / "offered-folders.txt"

    @property
    def sidebar_file(self) -> Path:
        return self.data / "sidebar.txt"

    @property
    def database(self) -> Path:
        return self.data / "history.db"

    @property
    def attachments(self) -> Path:
        return self.data / "attachments"

    @property
    def key_hosts(self) -> Path:
        return self.data / "key-hosts.json"

    @property
    def logs(self) -> Path:
        return self.data / "logs"


def find_home() -> Home:
    folder = os.environ.get("MINICHAT_HOME", "").strip()
    if folder:
        path = Path(folder).expanduser().absolute()
        return Home(path, path)
    import platformdirs

    return Home(
        platformdirs.user_config_path("minichat", appauthor=False),
        platformdirs.user_data_path("minichat", appauthor=False),
    )


def read_text(path: Path, *, missing_ok: bool = False) -> str:
    """A file that the user wrote."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        if missing_ok:
            return ""
        raise UsageError("There is no file {path}. Check the path.", path=path) from None
    except OSError as error:
        raise UsageError(
            "Can't read {path}: {cause}. Check its permissions.", path=path, cause=error.strerror
        ) from None
    except UnicodeDecodeError:
        raise UsageError("{path} is not UTF-8. Save it again as UTF-8.", path=path) from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, missing_ok=True)
    if not text:
        return {}
    import tomllib  # after the read, since most starts find no file

    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise UsageError(
            "{path} is not valid TOML: {error}. Correct that line.", path=path, error=error
        ) from None


def write_toml(path: Path, table: dict[str, Any]) -> None:
    """The user's comments stay in the file, but for one beside a value that goes."""
    import tomlkit

    read_toml(path)  # which says what is wrong with a damaged file
    document = tomlkit.parse(read_text(path, missing_ok=True))
    _update(document, table)
    write_private(path, document.as_string())


def _update(written: Any, table: dict[str, Any]) -> None:
    import tomlkit

    for key in written.keys() - table.keys():
        del written[key]
    for key, value in table.items():
        old = written.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            _update(old, value)
        elif isinstance(old, list) and value[: len(old)] == old:
            old.extend(value[len(old) :])
        elif old == value:
            continue
        elif isinstance(value, str) and "\n" in value.strip() and "\r" not in value:
            written[key] = tomlkit.string(value, multiline=True)
        else:
            written[key] = value


def write_private(path: Path, text: str) -> None:
    """Replace the file in one step, readable by the user alone. A symlink is written through."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, [text.replace("\n", os.linesep).encode()])
    except OSError as error:
        raise UsageError(
            "Can't write {path}: {cause}. Free some space or fix the permissions.",
            path=os.path.realpath(path),
            cause=error.strerror,
        ) from None


def chosen_language() -> Language:
    """Read ahead of the other settings, so that help and their own errors are in it too."""
    with suppress(UsageError):
        for key, value in read_toml(find_home().config_file).items():
            word = str(value).strip().lower()
            if key.strip().lower() == "language" and word in get_args(Language):
                return cast(Language, word)
    return "auto"

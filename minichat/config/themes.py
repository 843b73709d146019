"""Themes: one TOML file each, built in or in the user's folder."""

import re
import tomllib
from pathlib import Path

import msgspec

from minichat.config.values import not_one_of
from minichat.core.errors import UsageError
from minichat.core.language import phrase

DEFAULT_THEME = "minichat-dark"

_HUES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_ANSI_NAMES = ("default", *_HUES, *(f"bright_{hue}" for hue in _HUES))


class Theme(msgspec.Struct, frozen=True):
    """A colour is "#rrggbb", or one of the terminal's own: "default", "blue", "bright_black"."""

    name: str
    dark: bool
    background: str
    surface: str
    foreground: str
    muted: str
    border: str
    accent: str
    success: str
    warning: str
    error: str
    selection: str
    band: str
    selected: str
    keyword: str
    string: str
    number: str
    comment: str
    function: str
    type: str
    code: str
    math: str
    heading: str
    link: str

    @property
    def ansi(self) -> bool:
        """Whether any colour is left to the terminal's palette."""
        return not all(getattr(self, key).startswith("#") for key in COLOURS)


_KEYS = tuple(key for key in Theme.__struct_fields__ if key != "name")  # that a file may have
COLOURS = tuple(key for key in _KEYS if key != "dark")
# The keys that a file may leave out, and the colour that each then takes.
_FALLBACKS = {
    "band": "surface",
    "selected": "accent",
    "keyword": "accent",
    "string": "success",
    "number": "warning",
    "comment": "muted",
    "function": "foreground",
    "type": "foreground",
    "code": "foreground",
    "math": "foreground",
    "heading": "accent",
    "link": "accent",
}


def load_theme(name: str, user_folder: Path) -> Theme:
    """The theme of that name. A user's file hides a built-in one."""
    files = {path.stem.lower(): path for path in _files(user_folder)}
    if name.lower() not in files:
        raise UsageError(
            "The theme {wrong} Your own themes go in {user_folder}.",
            wrong=not_one_of(name, files),
            user_folder=user_folder,
        )
    return _read(files[name.lower()])


def all_themes(user_folder: Path) -> tuple[dict[str, Theme], list[str]]:
    """The good themes by name, and one message for each bad file."""
    themes = {}
    problems = []
    for path in _files(user_folder):
        try:
            theme = _read(path)
        except UsageError as error:
            problems.append(error.args[0])
        else:
            themes[theme.name] = theme
    return dict(sorted(themes.items())), problems


def _files(user_folder: Path) -> list[Path]:
    package = Path(__file__).parent.parent
    # A wheel has the themes inside the package; a checkout has them beside it.
    built_in = package / "themes"
    if not built_in.is_dir():
        built_in = package.parent / "themes"
    return [
        path
        for folder in (built_in, user_folder)
        for path in sorted(folder.glob("[!.]*.[tT][oO][mM][lL]"))
    ]


def _read(path: Path) -> Theme:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(
            "{path}: cannot read this theme: {error}", path=path, error=error
        ) from error
    values = {key.lower(): value for key, value in table.items()}
    for key, value in values.items():
        if key not in _KEYS:
            raise UsageError("{path}: the key {wrong}", path=path, wrong=not_one_of(key, _KEYS))
        if key in COLOURS:
            values[key] = colour = str(value).strip().lower()
            if colour not in _ANSI_NAMES and not re.fullmatch("#[0-9a-f]{6}", colour):
                raise UsageError(
                    "{path}: {key} = {value!r} is not a colour. {advice}",
                    path=path,
                    key=key,
                    value=value,
                    advice=_advice(colour),
                )
    missing = [key for key in _KEYS if key not in values and key not in _FALLBACKS]
    if missing:
        raise UsageError(
            "{path}: add the missing keys: {missing}.", path=path, missing=", ".join(missing)
        )
    if not isinstance(values["dark"], bool):
        raise UsageError(
            "{path}: dark = {dark!r} must be true or false, unquoted.",
            path=path,
            dark=values["dark"],
        )
    fallbacks = {key: values[other] for key, other in _FALLBACKS.items()}
    return Theme(name=path.stem.lower(), **(fallbacks | values))


def _advice(colour: str) -> str:
    if re.fullmatch("#.*|[0-9a-f]*", colour):
        return phrase('Write it as "#rrggbb".')
    return phrase(
        'Write it as "#rrggbb" or as a terminal colour: {wrong}',
        wrong=not_one_of(colour, _ANSI_NAMES),
    )

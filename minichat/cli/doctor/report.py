"""`minichat doctor`: what minichat sees here, and with --live, what the provider does."""

import asyncio
import os
import platform
import shutil
import sqlite3
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from rich.cells import cell_len
from rich.console import Console

from minichat import __version__
from minichat.chat.workspace import Workspace
from minichat.cli.console import is_terminal
from minichat.cli.doctor.settings import Row, key_rows, padded, setting_rows
from minichat.cli.help_layout import wrapped
from minichat.cli.output import write
from minichat.cli.start import resume_collection, start
from minichat.cli.styles import Style, styled
from minichat.config.credentials import check_key, redact
from minichat.config.home import Home, find_home
from minichat.config.known_secrets import learn_keys_in
from minichat.config.themes import all_themes
from minichat.core.errors import MinichatError, StoreError
from minichat.core.language import joined, phrase, tr, translated
from minichat.core.params import Params
from minichat.core.text import printable, short_size
from minichat.store.database import Database
from minichat.system import clipboard
from minichat.tools.server import MISSING_SDK
from minichat.wording.problems import explain

_LABEL_WIDTH = 20
_RESULTS = {
    "ok": phrase("ok"),
    "unclear": phrase("unclear"),
    "FAILED": phrase("FAILED"),
    "skipped": phrase("skipped"),
}
_RESULT_STYLES: dict[str, Style] = {
    "ok": "plain",
    "unclear": "bold",
    "FAILED": "error",
    "skipped": "muted",
}


def run(arguments: Namespace) -> int:
    """Returns 1 if anything is broken. The other parts are shown all the same."""
    resume_collection()
    home = find_home()
    learn_keys_in(home)
    problems: list[str] = []

    def section(title: str, rows: Iterable[Row]) -> None:
        _say()
        _say(title, style="bold")
        try:
            for label, text in rows:
                _row(label, text)
        except MinichatError as error:
            problems.append(explain(error, "shell"))
            _say("  ", phrase("There is a problem here: see below."), style="error")

    python = f"Python {platform.python_version()} · SQLite {sqlite3.sqlite_version}"
    _say(f"minichat {__version__} · {python} · {platform.system()} {platform.machine()}")
    section(phrase("Paths"), _paths(home))
    section(phrase("History"), _history(home))
    workspace = None
    params = Params()
    try:
        workspace, conversation = start(arguments, save=False)
    except MinichatError as error:
        problems.append(explain(error, "shell"))
        section(phrase("Settings"), [])
        _say("  ", phrase("They can't be read: see below."), style="error")
    else:
        params = conversation.params
        section(phrase("Settings"), setting_rows(workspace.settings, conversation, arguments))
        section(phrase("Tools"), _tools(workspace, problems))
    section(phrase("Keys"), key_rows(workspace.settings if workspace else None, params))
    section(phrase("Terminal"), _terminal())
    problems += all_themes(home.themes)[1]
    if workspace:
        problems += asyncio.run(_check_network(workspace, params, live=arguments.live))
    _say()
    if problems:
        _say(phrase("Problems"), style="error")
    else:
        _say(phrase("No problems found."), style="success")
    for problem in dict.fromkeys(problems):
        _hanging("  - ", problem)
    if not arguments.live:
        _say(
            phrase("`minichat doctor --live` also sends a few tiny requests to the provider."),
            style="muted",
        )
    return 1 if problems else 0


def _say(*texts: str, style: Style = "plain") -> None:
    write(sys.stdout, styled(_shown("".join(map(translated, texts))), style) + "\n")


def _shown(text: str) -> str:
    return redact(printable(translated(text)))


def _row(label: str, text: str) -> None:
    """What is unset or a default is faint, so that what differs stands out."""
    lead = "  " + padded(_shown(label), _LABEL_WIDTH)
    is_default = translated(text).endswith(" " + tr("default"))
    if is_default or text == "not set":
        _hanging(lead, text, style="muted")
    else:
        _hanging(lead, text)


def _hanging(
    lead: str, text: str, *, style: Style = "plain", lead_style: Style | None = None
) -> None:
    """On a terminal the text wraps beside the lead. In a file or a pipe, a row stays one line."""
    lines = _shown(text).split("\n")
    indent = cell_len(lead)
    if is_terminal(sys.stdout):
        room = max(shutil.get_terminal_size().columns, 80) - indent
        lines = [piece for line in lines for piece in wrapped(line, room)]
    body = ("\n" + " " * indent).join(lines)
    write(sys.stdout, styled(lead, lead_style or style) + styled(body, style) + "\n")


def _paths(home: Home) -> Iterator[Row]:
    places = {
        phrase("config"): home.config_file,
        phrase("saved defaults"): home.saved_file,
        phrase("keys"): home.keys_file,
        phrase("themes"): home.themes,
        phrase("history"): home.database,
        phrase("attachments"): home.attachments,
        phrase("hosts of keys"): home.key_hosts,
        phrase("logs"): home.logs,
    }
    for label, path in places.items():
        if os.path.exists(path):
            yield label, str(path)
        else:
            yield label, phrase("{path} (none yet)", path=path)
    if os.environ.get("MINICHAT_HOME", "").strip():
        yield phrase("chosen by"), "MINICHAT_HOME"
    keys = home.keys_file
    if os.name == "posix" and os.path.exists(keys) and keys.stat().st_mode & 0o077:
        raise MinichatError("Other users can read {keys}. Run chmod 600 on it.", keys=keys)


def _history(home: Home) -> Iterator[Row]:
    with closing(Database(home.database, save=False)) as database, database.reading() as db:
        (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))
        query = "SELECT count(*), (SELECT count(*) FROM turns) FROM conversations"
        chats, turns = db.execute(query).fetchone()
    yield phrase("conversations"), f"{chats:,}"
    yield phrase("turns"), f"{turns:,}"
    existing = _nearest(home.database)
    if existing == home.database:
        yield (
            phrase("database"),
            phrase("intact, {st_size}", st_size=short_size(existing.stat().st_size)),
        )
    folder = _nearest(home.data)
    if not (folder.is_dir() and all(os.access(path, os.W_OK) for path in (existing, folder))):
        raise StoreError(
            "The history in {data} can't be written. "
            "Fix its permissions, or set MINICHAT_HOME to another folder.",
            data=home.data,
        )
    yield phrase("free space"), short_size(shutil.disk_usage(folder).free)


def _nearest(path: Path) -> Path:
    """The path, or else the closest folder above it that exists."""
    return next(place for place in (path, *path.parents) if os.path.exists(place))


def _tools(workspace: Workspace, problems: list[str]) -> Iterator[Row]:
    """Servers are not started, and their arguments are not shown: those can hold secrets."""
    servers = workspace.settings.preferences.mcp
    has_sdk = bool(find_spec("mcp"))
    yield (
        phrase("approved"),
        ", ".join(sorted(workspace.allowed_tools)) or phrase("none in advance"),
    )
    yield phrase("MCP support"), phrase("installed") if has_sdk else phrase("not installed")
    if servers and not has_sdk:
        problems.append(MISSING_SDK)
    for name, server in servers.items():
        if server.command:
            yield f"mcp.{name}", phrase("runs {command}", command=server.command)
        else:
            yield f"mcp.{name}", phrase("over HTTP")


def _terminal() -> Iterator[Row]:
    variables = ("TERM", "TERM_PROGRAM", "COLORTERM", "NO_COLOR")
    found = [f"{name}={os.environ[name]}" for name in variables if os.environ.get(name)]
    yield phrase("environment"), " ".join(found) or phrase("TERM is not set")
    yield phrase("size"), _terminal_size()
    yield phrase("colours"), _colours()
    yield phrase("copies to"), joined(", ", clipboard.routes())
    yield phrase("pastes images"), _image_pasting()


def _terminal_size() -> str:
    if not is_terminal(sys.stdout):
        return phrase("stdout is not a terminal")
    columns, lines = shutil.get_terminal_size()
    return f"{columns}×{lines}"


def _colours() -> str:
    console = Console(force_terminal=True)
    if console.no_color:
        return phrase("none")
    depths = {"truecolor": phrase("24-bit"), "256": "256", "standard": "16", "windows": "16"}
    return depths.get(console.color_system or "", phrase("none"))


def _image_pasting() -> str:
    if sys.platform in ("darwin", "win32"):
        return phrase("yes")
    for program, display in (("wl-paste", "WAYLAND_DISPLAY"), ("xclip", "DISPLAY")):
        if os.environ.get(display) and shutil.which(program):
            return phrase("with {name}", name=program)
    return phrase("no: that needs a desktop, and wl-clipboard or xclip")


async def _check_network(workspace: Workspace, params: Params, *, live: bool) -> list[str]:
    """The problems with the network. It closes the workspace."""
    try:
        route = workspace.settings.route(params)
        if route.base:
            workspace.client.pool(route)  # finds a bad proxy or CA bundle, and connects to nothing
        if not live:
            return []
        return await _live(workspace, params)
    except MinichatError as error:
        return [explain(error, "shell")]
    finally:
        await workspace.close()


def _cells(protocol: str, check: str, result: str) -> str:
    return "  " + padded(protocol, 11) + padded(check, 20) + padded(result, 9)


async def _live(workspace: Workspace, params: Params) -> list[str]:
    from minichat.cli.doctor.probes import survey

    route = workspace.settings.route(params)
    route.require_complete()
    key = workspace.settings.key(route)
    check_key(route, key)
    _say()
    _say(phrase("Live: {model} at {host}", model=route.params.model, host=route.host), style="bold")
    _say(
        _cells(phrase("protocol"), phrase("check"), phrase("result")),
        phrase("detail"),
        style="muted",
    )
    failed = 0
    async for found in survey(workspace, params, key):
        cells = _cells(found.protocol, found.check, _RESULTS[found.result])
        _hanging(cells, found.detail, lead_style=_RESULT_STYLES[found.result])
        if found.result == "FAILED":
            failed += 1
    if not failed:
        return []
    return [phrase("{failed} of the live checks failed. The table says why.", failed=failed)]

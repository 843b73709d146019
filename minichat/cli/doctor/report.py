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
from rich.text import Text

from minichat import __version__
from minichat.chat.workspace import Workspace
from minichat.cli.console import is_terminal
from minichat.cli.doctor.settings import Row, key_rows, padded, setting_rows
from minichat.cli.output import write_out
from minichat.cli.start import resume_collection, start
from minichat.config.credentials import check_key, redact
from minichat.config.home import Home, find_home
from minichat.config.known_secrets import learn_keys_in
from minichat.config.themes import all_themes
from minichat.core.errors import MinichatError, StoreError
from minichat.core.language import joined, phrase, translated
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


def run(arguments: Namespace) -> int:
    """Returns 1 if anything is broken. A part that is doesn't keep the others from being shown."""
    resume_collection()
    home = find_home()
    learn_keys_in(home)
    problems: list[str] = []

    def section(title: str, rows: Iterable[Row]) -> None:
        _say()
        _say(title)
        try:
            for label, text in rows:
                _say("  ", padded(label, _LABEL_WIDTH), text)
        except MinichatError as error:
            problems.append(explain(error, "shell"))
            _say("  ", phrase("There is a problem here: see below."))

    python = f"Python {platform.python_version()} · SQLite {sqlite3.sqlite_version}"
    _say(f"minichat {__version__} · {python} · {platform.system()} {platform.machine()}")
    section(phrase("Paths"), _paths(home))
    section(phrase("History"), _history(home))
    workspace, params = None, Params()
    try:
        workspace, conversation = start(arguments, save=False)
    except MinichatError as error:
        problems.append(explain(error, "shell"))
        section(phrase("Settings"), [])
        _say("  ", phrase("They can't be read: see below."))
    else:
        params = conversation.params
        section(phrase("Settings"), setting_rows(workspace.settings, conversation, arguments))
        section(phrase("Tools"), _tools(workspace, problems))
    section(phrase("Keys"), key_rows(workspace.settings if workspace else None, params))
    section(phrase("Terminal"), _terminal())
    problems += all_themes(home.themes)[1]
    if workspace:
        problems += asyncio.run(_finish(workspace, params, arguments.live))
    _say()
    _say(phrase("Problems") if problems else phrase("No problems found."))
    for problem in dict.fromkeys(problems):
        _say("  - ", problem)
    if not arguments.live:
        _say(phrase("`minichat doctor --live` also sends a few tiny requests to the provider."))
    return int(bool(problems))


def _say(*texts: str) -> None:
    write_out(redact(printable("".join(map(translated, texts)))) + "\n")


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
        yield label, str(path) if os.path.exists(path) else phrase("{path} (none yet)", path=path)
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
    return next(place for place in (path, *path.parents) if os.path.exists(place))


def _tools(workspace: Workspace, problems: list[str]) -> Iterator[Row]:
    """Servers are not started, and their arguments are not shown: those can hold secrets."""
    servers, has_sdk = workspace.settings.preferences.mcp, bool(find_spec("mcp"))
    yield (
        phrase("approved"),
        ", ".join(sorted(workspace.allowed_tools)) or phrase("none in advance"),
    )
    yield phrase("MCP support"), phrase("installed") if has_sdk else phrase("not installed")
    if servers and not has_sdk:
        problems.append(MISSING_SDK)
    for name, server in servers.items():
        yield (
            f"mcp.{name}",
            phrase("runs {command}", command=server.command)
            if server.command
            else phrase("over HTTP"),
        )


def _terminal() -> Iterator[Row]:
    variables = ("TERM", "TERM_PROGRAM", "COLORTERM", "NO_COLOR")
    found = [f"{name}={os.environ[name]}" for name in variables if os.environ.get(name)]
    yield phrase("environment"), " ".join(found) or phrase("TERM is not set")
    columns, lines = shutil.get_terminal_size()
    yield (
        phrase("size"),
        f"{columns}×{lines}" if is_terminal(sys.stdout) else phrase("stdout is not a terminal"),
    )
    console = Console(force_terminal=True)
    depths = {"truecolor": phrase("24-bit"), "256": "256", "standard": "16", "windows": "16"}
    yield (
        phrase("colours"),
        phrase("none")
        if console.no_color
        else depths.get(console.color_system or "", phrase("none")),
    )
    yield phrase("copies to"), joined(", ", clipboard.routes())
    if sys.platform in ("darwin", "win32"):
        yield phrase("pastes images"), phrase("yes")
    else:
        readers = {"wl-paste": "WAYLAND_DISPLAY", "xclip": "DISPLAY"}
        usable = (name for name in readers if os.environ.get(readers[name]) and shutil.which(name))
        lacking = phrase("no: that needs a desktop, and wl-clipboard or xclip")
        yield (
            phrase("pastes images"),
            next((phrase("with {name}", name=name) for name in usable), lacking),
        )


async def _finish(workspace: Workspace, params: Params, live: bool) -> list[str]:
    try:
        route = workspace.settings.route(params)
        if route.base:
            workspace.client.pool(route)  # finds a bad proxy or CA bundle, and connects to nothing
        return await _live(workspace, params) if live else []
    except MinichatError as error:
        return [explain(error, "shell")]
    finally:
        await workspace.close()


def _cells(protocol: str, check: str, result: str) -> str:
    return "  " + padded(protocol, 11) + padded(check, 20) + padded(result, 9)


async def _live(workspace: Workspace, params: Params) -> list[str]:
    from minichat.accounts.probe import survey

    route = workspace.settings.route(params)
    route.require_complete()
    key = workspace.settings.key(route)
    check_key(route, key)
    _say()
    _say(phrase("Live: {model} at {host}", model=route.params.model, host=route.host))
    _say(_cells(phrase("protocol"), phrase("check"), phrase("result")), phrase("detail"))
    failed = 0
    width = max(shutil.get_terminal_size().columns, 80) if is_terminal(sys.stdout) else 10_000
    async for found in survey(workspace, params, key):
        cells = _cells(found.protocol, found.check, _RESULTS[found.result])
        indent = cell_len(cells)
        detail = Text(redact(translated(found.detail))).wrap(Console(), width - indent)
        _say(cells, ("\n" + " " * indent).join(line.plain.rstrip() for line in detail))
        failed += found.result == "FAILED"
    return (
        [phrase("{failed} of the live checks failed. The table says why.", failed=failed)]
        if failed
        else []
    )

"""`minichat doctor`: what minichat sees here, and with --live, what the provider does."""

import asyncio
import os
import platform
import shutil
import sqlite3
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from minichat import __version__
from minichat.chat import clipboard
from minichat.chat.workspace import Workspace
from minichat.cli.console import is_terminal
from minichat.cli.doctor_settings import Row, key_rows, setting_rows
from minichat.cli.output import write_out
from minichat.cli.start import resume_collection, start
from minichat.config.credentials import check_key, redact
from minichat.config.home import Home, find_home
from minichat.config.known_secrets import learn_keys_in
from minichat.config.themes import all_themes
from minichat.core.errors import MinichatError, StoreError
from minichat.core.params import Params
from minichat.core.text import printable, short_size
from minichat.store.database import Database
from minichat.tools.server import MISSING_SDK
from minichat.wording.problems import explain

_LABEL_WIDTH = 20


def run(arguments: Namespace) -> int:
    """Returns 1 if anything is broken. A part that is doesn't keep the others from being shown."""
    resume_collection()
    home = find_home()
    learn_keys_in(home)
    problems: list[str] = []

    def section(title: str, rows: Iterator[Row]) -> None:
        _say(f"\n{title}")
        try:
            for label, text in rows:
                _say(f"  {label:<{_LABEL_WIDTH - 1}} {text}")
        except MinichatError as error:
            problems.append(str(error))
            _say("  There is a problem here: see below.")

    python = f"Python {platform.python_version()} · SQLite {sqlite3.sqlite_version}"
    _say(f"minichat {__version__} · {python} · {platform.system()} {platform.machine()}")
    section("Paths", _paths(home))
    section("History", _history(home))
    workspace, params = None, Params()
    try:
        workspace, conversation = start(arguments, save=False)
    except MinichatError as error:
        problems.append(str(error))
        _say("\nSettings\n  They can't be read: see below.")
    else:
        params = conversation.params
        section("Settings", setting_rows(workspace.settings, conversation, arguments))
        section("Tools", _tools(workspace, problems))
    section("Keys", key_rows(workspace.settings if workspace else None, params))
    section("Terminal", _terminal())
    problems += all_themes(home.themes)[1]
    if workspace:
        problems += asyncio.run(_finish(workspace, params, arguments.live))
    _say("\nProblems" if problems else "\nNo problems found.")
    for problem in dict.fromkeys(problems):
        _say(f"  - {problem}")
    if not arguments.live:
        _say("`minichat doctor --live` also sends a few tiny requests to the provider.")
    return int(bool(problems))


def _say(line: str) -> None:
    write_out(redact(printable(line)) + "\n")


def _paths(home: Home) -> Iterator[Row]:
    places = {
        "config": home.config_file,
        "saved defaults": home.saved_file,
        "keys": home.keys_file,
        "themes": home.themes,
        "history": home.database,
        "attachments": home.attachments,
        "hosts of keys": home.key_hosts,
        "logs": home.logs,
    }
    for label, path in places.items():
        yield label, f"{path}{'' if os.path.exists(path) else ' (none yet)'}"
    if os.environ.get("MINICHAT_HOME", "").strip():
        yield "chosen by", "MINICHAT_HOME"
    keys = home.keys_file
    if os.name == "posix" and os.path.exists(keys) and keys.stat().st_mode & 0o077:
        raise MinichatError(f"Other users can read {keys}. Run chmod 600 on it.")


def _history(home: Home) -> Iterator[Row]:
    with closing(Database(home.database, save=False)) as database, database.reading() as db:
        if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))
        tables = ("conversations", "turns")
        counts = {name: db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}
    for name, count in counts.items():
        yield name, f"{count:,}"
    existing = _nearest(home.database)
    if existing == home.database:
        yield "database", f"intact, {short_size(existing.stat().st_size)}"
    folder = _nearest(home.data)
    if not (folder.is_dir() and all(os.access(path, os.W_OK) for path in (existing, folder))):
        raise StoreError(
            f"The history in {home.data} can't be written. "
            "Fix its permissions, or set MINICHAT_HOME to another folder."
        )
    yield "free space", short_size(shutil.disk_usage(folder).free)


def _nearest(path: Path) -> Path:
    return next(place for place in (path, *path.parents) if os.path.exists(place))


def _tools(workspace: Workspace, problems: list[str]) -> Iterator[Row]:
    """Servers are not started, and their arguments are not shown: those can hold secrets."""
    servers, has_sdk = workspace.settings.preferences.mcp, bool(find_spec("mcp"))
    yield "approved", ", ".join(sorted(workspace.allowed_tools)) or "none in advance"
    yield "MCP support", "installed" if has_sdk else "not installed"
    if servers and not has_sdk:
        problems.append(MISSING_SDK)
    for name, server in servers.items():
        yield f"mcp.{name}", f"runs {server.command}" if server.command else "over HTTP"


def _terminal() -> Iterator[Row]:
    from rich.console import Console

    variables = ("TERM", "TERM_PROGRAM", "COLORTERM", "NO_COLOR")
    found = [f"{name}={value}" for name in variables if (value := os.environ.get(name))]
    yield "environment", " ".join(found) or "TERM is not set"
    columns, lines = shutil.get_terminal_size()
    yield "size", f"{columns}×{lines}" if is_terminal(sys.stdout) else "stdout is not a terminal"
    console = Console(force_terminal=True)
    depths = {"truecolor": "24-bit", "256": "256", "standard": "16", "windows": "16"}
    yield "colours", "none" if console.no_color else depths.get(console.color_system or "", "none")
    yield "copies to", ", ".join(clipboard.routes())
    if sys.platform in ("darwin", "win32"):
        yield "pastes images", "yes"
    else:
        readers = {"wl-paste": "WAYLAND_DISPLAY", "xclip": "DISPLAY"}
        usable = (name for name in readers if os.environ.get(readers[name]) and shutil.which(name))
        lacking = "no: that needs a desktop, and wl-clipboard or xclip"
        yield "pastes images", next((f"with {name}" for name in usable), lacking)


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


async def _live(workspace: Workspace, params: Params) -> list[str]:
    from minichat.chat.providers.probe import survey

    route = workspace.settings.route(params)
    route.require_complete()
    check_key(route, key := workspace.settings.key(route))
    _say(f"\nLive: {route.params.model} at {route.host}")
    _say(f"  {'protocol':<11}{'check':<20}{'result':<9}detail")
    failed = 0
    width = max(shutil.get_terminal_size().columns, 80) if is_terminal(sys.stdout) else 10_000
    async for found in survey(workspace, params, key):
        cells = f"  {found.protocol:<11}{found.check:<20}{found.result:<9}"
        detail = textwrap.wrap(redact(found.detail), width - len(cells))
        _say(cells + ("\n" + " " * len(cells)).join(detail))
        failed += found.result == "FAILED"
    return [f"{failed} of the live checks failed. The table says why."] if failed else []

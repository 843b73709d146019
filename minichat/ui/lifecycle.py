"""What happens around the first paint, and when the terminal goes away."""

import asyncio
import gc
import os
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from minichat.chat.workspace import Workspace
from minichat.config.route import Route
from minichat.config.settings import Settings
from minichat.config.themes import DEFAULT_THEME, Theme, load_theme
from minichat.core.errors import UsageError
from minichat.store import history
from minichat.system.hang_up import on_hang_up
from minichat.ui.base_app import BaseApp

_WARM_UP_AFTER = 0.15  # the first keys come before anything that can wait
_NEEDED_SOON = (
    "minichat.chat.answering.reply",
    "minichat.wire.client",
    "minichat.attach.sources.paths",
    "minichat.chat.composing.consent",
    "minichat.ui.dialogs.history",
)


def first_theme(settings: Settings, *, many_colours: bool) -> tuple[Theme, list[str]]:
    """Rounded to 16 colours a theme is unreadable, so there the terminal's palette is used."""
    problems = []
    try:
        theme = load_theme(settings.preferences.theme.strip(), settings.home.themes)
        if many_colours or theme.ansi:
            return theme, []
    except UsageError as error:
        problems.append(error.args[0])
    # A file is given as the folder of themes, so that no theme of the user's hides the built-in.
    name = DEFAULT_THEME if many_colours else "terminal"
    return load_theme(name, settings.home.config_file), problems


async def warm_up(workspace: Workspace, route: Route) -> None:
    """Load what the first message will need, while the user is still typing it."""
    await asyncio.sleep(_WARM_UP_AFTER)
    if workspace.settings.preferences.mcp:
        workspace.toolbox.start()
    await asyncio.to_thread(_import_the_rest)
    with suppress(UsageError):  # the first message will meet it too, and report it
        await asyncio.to_thread(workspace.client.pool, route)
    gc.freeze()
    if workspace.save:  # so that trouble with the history shows before a message is typed
        await workspace.stored(history.newest, 1)


def _import_the_rest() -> None:
    for module in _NEEDED_SOON:
        import_module(module)
    with suppress(ImportError):  # a private module, which httpx would load in the first request
        import_module("anyio._backends._asyncio")
    from minichat.render.markdown.document import warm_up

    warm_up()


def settle(app: BaseApp, finish: Callable[[], Awaitable[None]]) -> None:
    """After the first paint: collect garbage again, and watch for faults and signals."""
    gc.freeze()
    gc.enable()
    loop = asyncio.get_running_loop()

    def on_error(_: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        # A callback's fault is a crash. A forgotten task's is the noise of a closed connection.
        if "handle" in context and isinstance(error := context.get("exception"), Exception):
            app.fail(error)

    async def hang_up() -> None:
        try:
            await finish()
        finally:
            os._exit(129)  # there is no terminal left to restore

    loop.set_exception_handler(on_error)
    on_hang_up(lambda: app.spawn(hang_up(), lambda notice: None))
    with suppress(NotImplementedError):  # on Windows
        loop.add_signal_handler(signal.SIGTERM, app.exit)

"""What happens around the first paint, and when the terminal goes away."""

import asyncio
import gc
import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from minichat.config.settings import Settings
from minichat.config.themes import DEFAULT_THEME, Theme, load_theme
from minichat.core.errors import UsageError
from minichat.core.events import Changed, Notice
from minichat.store import history

if TYPE_CHECKING:
    from minichat.media.source import Source
    from minichat.ui.app import ChatApp

_WARM_UP_AFTER = 0.15  # the first keys come before anything that can wait
_NEEDED_SOON = (
    "minichat.chat.answering.reply",
    "minichat.wire.client",
    "anyio._backends._asyncio",  # httpx loads it in the first request
    "minichat.media.paths",
    "minichat.media.mentions",
    "minichat.ui.screens.history",
)


def first_theme(settings: Settings, colour: bool) -> tuple[Theme, list[str]]:
    try:
        name = settings.preferences.theme.strip() if colour else "terminal"
        return load_theme(name, settings.home.themes), []
    except UsageError as error:
        # No user's file can hide the built-in theme here.
        return load_theme(DEFAULT_THEME, settings.home.config_file), [str(error)]


async def begin(
    app: "ChatApp", attach: Sequence["Source"], resumed: bool, problems: list[str]
) -> None:
    workspace = app.workspace
    gc.freeze()
    gc.enable()
    _watch_for_trouble(app)
    workspace.emit(Changed())
    if problems:
        workspace.emit(Notice(" ".join(problems), "warning"))
    if attach:
        app.chat.outbox.attach(attach, app.chat.route)
    if resumed:
        await app.chat.outbox.restore()
    if not workspace.settings.ready(app.chat.conversation.params):
        app.perform("setup")
    await asyncio.sleep(_WARM_UP_AFTER)
    if workspace.settings.preferences.mcp:
        workspace.toolbox.start()
    await asyncio.to_thread(_import_the_rest)
    with suppress(UsageError):  # the first message will meet it too, and report it
        await asyncio.to_thread(workspace.client.pool, app.chat.route)
    gc.freeze()
    if workspace.save:  # so that trouble with the history shows before a message is typed
        await workspace.stored(history.newest, 1)


def _import_the_rest() -> None:
    for module in _NEEDED_SOON:
        import_module(module)
    from minichat.render.document import warm_up

    warm_up()


def _watch_for_trouble(app: "ChatApp") -> None:
    loop = asyncio.get_running_loop()

    def on_error(_: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        # A callback's fault is a crash. A forgotten task's is the noise of a closed connection.
        if "handle" in context and isinstance(error := context.get("exception"), Exception):
            app.fail(error)

    async def hang_up() -> None:
        try:
            await app.finish()
        finally:
            os._exit(129)  # there is no terminal left to restore

    loop.set_exception_handler(on_error)
    with suppress(NotImplementedError, AttributeError):  # Windows has neither
        loop.add_signal_handler(signal.SIGTERM, app.exit)
        loop.add_signal_handler(signal.SIGHUP, lambda: app.spawn(hang_up()))

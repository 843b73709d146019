"""What every screen may count on from the app: painting, the names of keys, and background work."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, cast

from textual.dom import DOMNode
from textual.message import Message

from minichat.core.errors import MinichatError
from minichat.core.events import Notice
from minichat.ui.graphics import Graphics
from minichat.ui.keymap import Keymap
from minichat.ui.painter import Painter
from minichat.ui.patches.app import PatchedApp
from minichat.wording.problems import explain

Tell = Callable[[Notice], None]


class Perform(Message):
    """A click stands for an action of the table."""

    def __init__(self, action_id: str, argument: str = "") -> None:
        super().__init__()
        self.action_id = action_id
        self.argument = argument


class BaseApp(PatchedApp):
    """It knows nothing of chats, so that no widget can reach one through it."""

    painter: Painter
    keymap: Keymap
    graphics: Graphics

    def __init__(self, *, ansi_color: bool | None) -> None:
        super().__init__(ansi_color=ansi_color)
        self.last_typed = -math.inf  # on the monotonic clock
        self.key_was_bunched = False  # the one being handled came in one read with others
        self.jobs: set[asyncio.Task[Any]] = set()

    def stop_updates(self) -> None:
        for job in self.jobs - {asyncio.current_task()}:
            job.cancel()

    def spawn(self, work: Awaitable[object], tell: Tell) -> "asyncio.Task[None]":
        """Run it in the background. An error for the user is told, and any other is a crash."""

        async def run() -> None:
            try:
                with reporting(tell):
                    await work
            except Exception as error:
                self.fail(error)

        job = asyncio.create_task(run())
        self.jobs.add(job)
        job.add_done_callback(self.jobs.discard)
        if isinstance(work, Coroutine):  # it never begins if the job is cancelled at once
            job.add_done_callback(lambda _: work.close())
        return job


def app_of(node: DOMNode) -> BaseApp:
    return cast(BaseApp, node.app)


@contextmanager
def reporting(tell: Tell) -> Iterator[None]:
    try:
        yield
    except MinichatError as error:
        tell(Notice(explain(error), "error"))

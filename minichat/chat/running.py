"""The one piece of work that a chat does at a time."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from minichat.core.errors import MinichatError
from minichat.core.events import Changed, Event, Failed
from minichat.core.turns import Turn

# Work that ends with the last turn of an answer, or with None if there is nothing to go on from.
Answering = Coroutine[Any, Any, Turn | None]
_Task = asyncio.Task[Turn | None]


class Running:
    """New work begins once the old, which the chat has stopped, has ended."""

    def __init__(self, emit: Callable[[Event], None]) -> None:
        self._emit = emit
        # The last is the present work. Any before it were stopped, and are still ending.
        self._tasks: list[_Task] = []
        self._outcome: Turn | None = None

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    def start(self, work: Answering) -> None:
        """In the background. A failure is announced."""
        self._begin(work).add_done_callback(self._announce_failure)

    async def finish(self, work: Answering) -> Turn | None:
        """What the work ends with, or None if it was stopped. A failure is raised."""
        task = self._begin(work)
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            task.cancel()
            await asyncio.wait([task])
            raise
        if task.cancelled():
            return None
        return task.result()

    def stop(self) -> bool:
        """False if there was nothing to stop."""
        return bool(self._tasks and self._tasks[-1].cancel())

    async def idle(self) -> Turn | None:
        """Wait until nothing runs, and return what the last work ended with."""
        while self._tasks:
            await asyncio.wait(self._tasks)
        return self._outcome

    def _begin(self, work: Answering) -> _Task:
        earlier = list(self._tasks)

        async def run() -> Turn | None:
            if earlier:
                await asyncio.wait(earlier)
            return await work

        def settle(task: _Task) -> None:
            work.close()  # it never began if the task was stopped at once
            self._tasks.remove(task)
            if not self._tasks:
                self._outcome = None
                if not task.cancelled() and not task.exception():
                    self._outcome = task.result()
                self._emit(Changed())

        task = asyncio.create_task(run())
        task.add_done_callback(settle)
        self._tasks.append(task)
        return task

    def _announce_failure(self, task: _Task) -> None:
        try:
            if not task.cancelled():
                task.result()
        except MinichatError as error:
            self._emit(Failed(error))

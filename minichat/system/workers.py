"""Running jobs where they can't hurt the chat.

A job is a function of a `Work`. It begins in a thread, where a quick one also ends. One that calls
`work.require_worker` begins again in a worker process, so it must be fit to pickle. Cancelling it
kills that process, and a crash there is only that job's error.
"""

import asyncio
import inspect
import io
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import minichat
from minichat.core.errors import MinichatError
from minichat.core.language import phrase
from minichat.core.work import NeedsWorker, OnProgress, Shared, Work
from minichat.system.children import end_with_this_process
from minichat.system.worker_process import (
    LENGTH,
    Crashed,
    ProgressReport,
    Raised,
    RemoteCall,
    Returned,
    framed,
)

T = TypeVar("T")

_IDLE_SECONDS = 2  # a worker waits this long for the next file, and then gives its memory back
_MOST_THREADS = 32
_PROGRAM = (
    "import sys; sys.path.append(sys.argv[1]);"
    "from minichat.system.worker_process import main; main()"
)


class WorkerCrash(MinichatError):
    """The worker died, or its job raised an error that was not meant for the user."""

    def __init__(self, cause: str) -> None:
        super().__init__(phrase("A background job crashed ({cause}). Try again.", cause=cause))
        self.cause = cause


class Workers:
    """Owns the threads and processes of one program."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "job")
        self._busy: dict[_Worker, asyncio.Future[None]] = {}  # each with the end of its job
        self._idle: dict[_Worker, asyncio.TimerHandle] = {}  # each with the timer that ends it
        self._ending: set[asyncio.Task[None]] = set()

    async def run(self, job: Callable[[Work], T], on_progress: OnProgress | None = None) -> T:
        with suppress(NeedsWorker):
            return await self.in_thread(job, on_progress, must_be_quick=True)
        return await self.in_worker(job, on_progress)

    async def in_thread(
        self,
        job: Callable[[Work], T],
        on_progress: OnProgress | None = None,
        *,
        must_be_quick: bool = False,
    ) -> T:
        """Cancelling the caller stops the job at its next report."""
        loop = asyncio.get_running_loop()
        is_running = True

        def show(label: str, fraction: float | None) -> None:
            if is_running and on_progress:
                on_progress(label, fraction)

        def show_soon(label: str, fraction: float | None) -> None:
            loop.call_soon_threadsafe(show, label, fraction)

        work = Work(show_soon, must_be_quick=must_be_quick)
        try:
            return await loop.run_in_executor(self._threads, job, work)
        finally:
            is_running = False
            work.cancel()

    async def in_worker(self, job: Callable[[Work], T], on_progress: OnProgress | None = None) -> T:
        worker = self._take_idle() or await _Worker.start()
        self._busy[worker] = asyncio.get_running_loop().create_future()
        try:
            outcome = await worker.run(job, on_progress)
        except BaseException:
            await worker.end()
            raise
        finally:
            self._busy.pop(worker).set_result(None)
        self._idle[worker] = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._end, worker)
        if isinstance(outcome, Raised):
            raise outcome.error
        value: T = outcome.value
        return value

    async def close(self) -> None:
        for worker in self._busy:
            worker.kill()
        await asyncio.gather(*self._busy.values())
        for worker in list(self._idle):
            self._end(worker)
        await asyncio.gather(*self._ending)
        # A cancelled job in a thread may still be on its way to its next report.
        await asyncio.to_thread(self._threads.shutdown)

    def _take_idle(self) -> "_Worker | None":
        if not self._idle:
            return None
        worker, timer = self._idle.popitem()
        timer.cancel()
        return worker

    def _end(self, worker: "_Worker") -> None:
        self._idle.pop(worker).cancel()
        task = asyncio.create_task(worker.end())
        self._ending.add(task)
        task.add_done_callback(self._ending.discard)


class _Worker:
    """The chat's end of one process."""

    def __init__(self, process: "asyncio.subprocess.Process") -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._input = process.stdin
        self._output = process.stdout

    @classmethod
    async def start(cls) -> "_Worker":
        package_folder = Path(minichat.__file__).parent.parent
        # Without -P, a file such as av.py in the working folder would be imported.
        command = [sys.executable, "-P", "-c", _PROGRAM, str(package_folder)]
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # out of reach of the terminal's signals
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise WorkerCrash(error.strerror or type(error).__name__) from error
        end_with_this_process(process.pid)
        return cls(process)

    async def run(
        self, job: Callable[[Work], object], on_progress: OnProgress | None
    ) -> Returned | Raised:
        writer = _JobWriter()
        self._input.write(framed(writer.pickled(job)))
        while True:
            message = await self._receive()
            if isinstance(message, ProgressReport):
                if on_progress:
                    on_progress(message.label, message.fraction)
            elif isinstance(message, RemoteCall):
                method = getattr(writer.shared[message.number], message.method)
                answer = await _answer(method, message.arguments)
                self._input.write(framed(pickle.dumps(answer)))
            elif isinstance(message, Crashed):
                raise WorkerCrash(message.cause)
            else:
                return message

    def kill(self) -> None:
        """With any program that it runs."""
        if self._process.returncode is not None:
            return
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)

    async def end(self) -> None:
        self.kill()
        self._input.close()
        await self._process.communicate()

    async def _receive(self) -> ProgressReport | RemoteCall | Returned | Raised | Crashed:
        try:
            [length] = LENGTH.unpack(await self._output.readexactly(LENGTH.size))
            data = await self._output.readexactly(length)
        except asyncio.IncompleteReadError:
            return Crashed(f"exit status {await self._process.wait()}")
        message: ProgressReport | RemoteCall | Returned | Raised | Crashed = pickle.loads(data)
        return message


class _JobWriter(pickle.Pickler):
    """Pickles a job, with a number in the place of each `Shared` object."""

    def __init__(self) -> None:
        self._file = io.BytesIO()
        self.shared: list[Shared] = []
        super().__init__(self._file)

    def pickled(self, job: object) -> bytes:
        self.dump(job)
        return self._file.getvalue()

    def persistent_id(self, value: object) -> int | None:
        if not isinstance(value, Shared):
            return None
        self.shared.append(value)
        return len(self.shared) - 1


async def _answer(method: Callable[..., Any], arguments: tuple[Any, ...]) -> Returned | Raised:
    try:
        if inspect.iscoroutinefunction(method):
            return Returned(await method(*arguments))
        return Returned(await asyncio.to_thread(method, *arguments))  # it may wait for the disk
    except MinichatError as error:
        return Raised(error)

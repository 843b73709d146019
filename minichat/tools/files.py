"""Running the built-in tools, off the event loop and within a time limit."""

import asyncio
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from minichat.core.errors import MinichatError
from minichat.core.language import phrase
from minichat.core.parts import DiskFile, Json
from minichat.core.text import one_line
from minichat.core.work import OnProgress
from minichat.files.names import as_stored
from minichat.files.private import WORDING, Reason, why_private
from minichat.system.workers import WorkerCrash, Workers
from minichat.tools.arguments import ARGUMENTS, ListArguments, ReadArguments, SearchArguments
from minichat.tools.attached import Place
from minichat.tools.documents import ReadOptions, time_allowed
from minichat.tools.outcome import Outcome, ToolError
from minichat.tools.paths import confine
from minichat.tools.read import read_file

TIME_LIMIT = 20.0  # seconds for one call, apart from reading documents

Request = ReadArguments | ListArguments | SearchArguments


class Access(Struct, frozen=True):
    """What one call may read, and how."""

    private: bool = False  # the user has approved reading a private file
    attached: tuple[DiskFile, ...] | None = None  # only these, in place of the working folder
    options: ReadOptions = ReadOptions()
    on_progress: OnProgress | None = None


class PrivateFile(Struct, frozen=True):
    """A private file that a call would read."""

    path: str  # as the model gave it
    reason: Reason
    target: str = ""  # where it really is, if a link leads there

    @property
    def warning(self) -> str:
        path = one_line(self.path)
        target = one_line(self.target)
        reason = WORDING[self.reason]
        if target:
            return phrase(
                "{path}, a link to {target}, is private: it is {reason}.",
                path=path,
                target=target,
                reason=reason,
            )
        return phrase("{path} is private: it is {reason}.", path=path, reason=reason)

    def __str__(self) -> str:
        return str(self.warning)


class FileTools:
    def __init__(self, root: Path, workers: Workers) -> None:
        self._root = root  # a real path
        self._workers = workers
        self._slots = asyncio.Semaphore(4)  # a model may ask for dozens of scans at once

    async def private_file(self, name: str, arguments: Json) -> PrivateFile | None:
        """Only a read can give one away: listing and searching pass over them."""
        with suppress(ToolError, OSError, ValueError):  # the call will fail, and say why
            request = _request(name, arguments)
            if isinstance(request, ReadArguments):
                return await asyncio.to_thread(self._private, request.path)
        return None

    def _private(self, path: str) -> PrivateFile | None:
        real = confine(self._root, path)
        stored = as_stored(self._root / path)
        reason = why_private(stored, self._root, gitignore=True)
        if not reason or real.is_dir():
            return None
        if real == Path(os.path.abspath(stored)):
            return PrivateFile(path, reason)
        return PrivateFile(path, reason, target=real.relative_to(self._root).as_posix())

    async def call(self, name: str, arguments: Json, access: Access) -> Outcome:
        request = _request(name, arguments)
        place = self._root if access.attached is None else access.attached
        if isinstance(request, ReadArguments) and access.attached is None and not access.private:
            # Asked again, since the file may have changed while the call waited.
            found = await asyncio.to_thread(self._private, request.path)
            if found:
                raise ToolError(f"{found} The user has not approved reading it.")
        async with self._slots:
            return await self._run(place, request, access)

    async def _run(self, place: Place, request: Request, access: Access) -> Outcome:
        from minichat.tools.scan import FoundLines, scan  # pathspec is slow to load

        found, doing = FoundLines(), ""
        # A read of plain text keeps its own time.
        limit = asyncio.timeout(None if isinstance(request, ReadArguments) else TIME_LIMIT)

        def on_progress(label: str, fraction: float | None) -> None:
            nonlocal doing
            doing = label
            if not limit.expired():
                limit.reschedule(
                    asyncio.get_running_loop().time() + time_allowed(label, TIME_LIMIT)
                )
            if label and access.on_progress:
                access.on_progress(label, fraction)

        try:
            async with limit:
                if isinstance(request, ReadArguments):
                    read = partial(read_file, place, request, TIME_LIMIT, access.options)
                    return await self._workers.run(read, on_progress)
                job = partial(scan, place, request, found, TIME_LIMIT, options=access.options)
                await self._workers.in_worker(job, on_progress)
        except TimeoutError:
            problem = f"[Stopped after {TIME_LIMIT:g} s. Use a simpler pattern or a narrower path.]"
            if doing:
                problem = f"[{doing} took too long. Go on without that file.]"
        except WorkerCrash as crash:
            problem = (
                f"[{doing} ended in a crash. Go on without that file.]" if doing else str(crash)
            )
        except MinichatError as error:
            problem = str(error)
        else:
            return Outcome("\n".join(found.lines))
        return Outcome("\n".join([*found.lines, problem]), failed=True)


def _request(name: str, arguments: Json) -> Request:
    kind = ARGUMENTS[name]
    # Models send null for an argument that they mean to leave out, and "3" for 3.
    given = {key: value for key, value in arguments.items() if value is not None}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        fields = ", ".join(kind.__struct_fields__)
        raise ToolError(f"Wrong arguments for {name}: {error}. It takes {fields}.") from error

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
from minichat.core.parts import Json
from minichat.core.text import one_line
from minichat.files.names import as_stored
from minichat.files.private import WORDING, Reason, why_private
from minichat.system.workers import Workers
from minichat.tools.arguments import ARGUMENTS, ListArguments, ReadArguments, SearchArguments
from minichat.tools.outcome import Outcome, ToolError
from minichat.tools.paths import confine
from minichat.tools.read import read_file

TIME_LIMIT = 20.0  # seconds for one call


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

    async def call(self, name: str, arguments: Json, *, private: bool) -> Outcome:
        """`private` says that the user has approved reading a private file."""
        request = _request(name, arguments)
        if isinstance(request, ReadArguments):
            # Asked again, since the file may have changed while the call waited.
            if not private and (found := await asyncio.to_thread(self._private, request.path)):
                raise ToolError(f"{found} The user has not approved reading it.")
            return await asyncio.to_thread(read_file, self._root, request, TIME_LIMIT)
        async with self._slots:
            return await self._scan(request)

    async def _scan(self, request: ListArguments | SearchArguments) -> Outcome:
        from minichat.tools.scan import FoundLines, scan  # pathspec is slow to load

        found = FoundLines()
        try:
            async with asyncio.timeout(TIME_LIMIT):
                await self._workers.in_worker(partial(scan, self._root, request, found, TIME_LIMIT))
        except TimeoutError:
            problem = f"[Stopped after {TIME_LIMIT:g} s. Use a simpler pattern or a narrower path.]"
        except MinichatError as error:  # the scan's own, or its worker's crash
            problem = str(error)
        else:
            return Outcome("\n".join(found.lines))
        return Outcome("\n".join([*found.lines, problem]), failed=True)


def _request(name: str, arguments: Json) -> ReadArguments | ListArguments | SearchArguments:
    kind = ARGUMENTS[name]
    # Models send null for an argument that they mean to leave out, and "3" for 3.
    given = {key: value for key, value in arguments.items() if value is not None}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        fields = ", ".join(kind.__struct_fields__)
        raise ToolError(f"Wrong arguments for {name}: {error}. It takes {fields}.") from error

"""Running the built-in tools, off the event loop and within a time limit."""

import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from minichat.core.parts import Json
from minichat.tools.arguments import ARGUMENTS, List, Read, Search
from minichat.tools.outcome import Outcome, ToolError
from minichat.tools.read import read_file

TIME_LIMIT = 20.0  # seconds for one call


class FileTools:
    def __init__(self, root: Path) -> None:
        self._root = Path(os.path.realpath(root))
        self._slots = asyncio.Semaphore(4)  # a model may ask for dozens of scans at once

    async def call(self, name: str, arguments: Json) -> Outcome:
        request = _request(name, arguments)
        if isinstance(request, Read):
            return await asyncio.to_thread(read_file, self._root, request, TIME_LIMIT)
        async with self._slots:
            return await self._scan(request)

    async def _scan(self, request: List | Search) -> Outcome:
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",  # never import from the working folder
            *("-m", "minichat.tools.scan", str(self._root), str(os.getpid()), str(TIME_LIMIT)),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
        )
        # Read in a task of its own, which keeps what was found before a time-out.
        output = asyncio.create_task(process.communicate(msgspec.json.encode(request)))
        try:
            in_time, _ = await asyncio.wait([output], timeout=TIME_LIMIT)
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    process.kill()
            found, _ = await output
        text = found.decode(errors="replace")
        if not in_time:
            text += f"[Stopped after {TIME_LIMIT:g} s. Use a simpler pattern or a narrower path.]"
        return Outcome(text.removesuffix("\n"), failed=not in_time or process.returncode != 0)


def _request(name: str, arguments: Json) -> Read | List | Search:
    kind = ARGUMENTS[name]
    # Models send null for an argument that they mean to leave out, and "3" for 3.
    given = {key: value for key, value in arguments.items() if value is not None}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        fields = ", ".join(kind.__struct_fields__)
        raise ToolError(f"Wrong arguments for {name}: {error}. It takes {fields}.") from error

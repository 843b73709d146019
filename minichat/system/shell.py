"""Running a command that the user typed. No text of a model's ever becomes part of one."""

import asyncio
import codecs
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from minichat.core.errors import UsageError
from minichat.core.text import printable
from minichat.system.redraws import MOVE, final_lines

OUTPUT_LIMIT = 1_000_000
_LONGEST_KEY = 10_000
_EXIT_WAIT = 2
_LAST_OUTPUT_WAIT = 0.2  # a command such as xclip leaves a child behind that holds the pipe open
_ESCAPES = re.compile(
    rf"(?!{MOVE})\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b(?:\(B|[78])"
)


class Output(Struct, frozen=True):
    text: str  # stdout and stderr as they came, without colours or known keys
    status: int | None  # None if it was stopped for writing more than the limit
    hid_keys: bool = False
    is_binary: bool = False
    redrawn: bool = False  # lines were overwritten, and only their last state is in the text


class _Collector(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.data = bytearray()
        self.ended = asyncio.Event()  # it has exited, or written too much
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()  # its output is closed

    @property
    def full(self) -> bool:
        # Read past the limit, so that a key which lies across it is still recognised.
        return len(self.data) > OUTPUT_LIMIT + _LONGEST_KEY

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if not self.full:
            self.data += data
        if self.full:
            self.ended.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()
        self.ended.set()


async def run_command(
    command: str, cwd: Path, stdin: str | None = None, *, redact: Callable[[str], str]
) -> Output:
    """Run it in the user's shell. Cancelling ends it, with all that it has started.

    `redact` hides the keys in a text.
    """
    starting = asyncio.create_task(
        asyncio.get_running_loop().subprocess_shell(
            _Collector,
            command,
            executable=_users_shell(),
            cwd=cwd,
            stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # so that it can't draw on the chat's terminal or take its keys
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # the same, on Windows
        )
    )
    try:
        # If the start itself were cancelled, asyncio would end the shell but not its children.
        process, output = await asyncio.shield(starting)
    except asyncio.CancelledError:
        with suppress(OSError, ValueError):
            process, output = await starting
            await _close(process, output)
        raise
    except (OSError, ValueError) as error:
        raise UsageError("Can't start the shell: {error}. Check $SHELL.", error=error) from None
    try:
        pipe = process.get_pipe_transport(0)
        if stdin is not None and isinstance(pipe, asyncio.WriteTransport):
            pipe.write(stdin.encode())
            pipe.write_eof()
        await output.ended.wait()
        if not output.full:
            with suppress(TimeoutError):
                await asyncio.wait_for(output.drained.wait(), _LAST_OUTPUT_WAIT)
    finally:
        await _close(process, output)
    status = None if output.full else process.get_returncode()
    return await asyncio.to_thread(_read, bytes(output.data), status, redact)


async def _close(process: asyncio.SubprocessTransport, output: _Collector) -> None:
    try:
        if process.get_returncode() is None:
            await _stop(process.get_pid(), output)
            with suppress(TimeoutError):  # a killed process is gone only once it is waited for
                await asyncio.wait_for(output.exited.wait(), _EXIT_WAIT)
    finally:
        process.close()


def _users_shell() -> str | None:
    """None stands for the system's own."""
    if os.name == "nt":
        return None
    return os.environ.get("SHELL") or None


if sys.platform == "win32":

    async def _stop(pid: int, output: _Collector) -> None:
        import psutil  # type: ignore[import-untyped]

        with suppress(psutil.Error):
            shell = psutil.Process(pid)
            for process in (shell, *shell.children(recursive=True)):
                with suppress(psutil.Error):
                    process.kill()

    def _decode(data: bytes) -> str:
        """cmd and its tools write in the system's code page, and git and its like in UTF-8."""
        try:
            return codecs.getincrementaldecoder("utf-8")().decode(data)  # the end may be cut
        except UnicodeDecodeError:
            return data.decode("oem", "replace")

else:

    async def _stop(pid: int, output: _Collector) -> None:
        try:
            # A moment to tidy up first: git, for one, removes its lock files.
            _signal(pid, signal.SIGTERM)
            with suppress(TimeoutError):
                await asyncio.wait_for(output.drained.wait(), _LAST_OUTPUT_WAIT)
        finally:
            _signal(pid, signal.SIGKILL)

    def _signal(group: int, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)

    def _decode(data: bytes) -> str:
        return data.decode(errors="replace")


def _read(data: bytes, status: int | None, redact: Callable[[str], str]) -> Output:
    if b"\0" in data[:8000]:
        return Output("", status, is_binary=True)
    # Colours go first: grep puts them in the middle of the key that it finds.
    plain = _ESCAPES.sub("", _decode(data))
    # Keys are hidden before a redraw can cover half of one, and after it may have joined one.
    hidden = redact(plain)
    shown, redrawn = final_lines(hidden)
    shown = printable(shown)
    text = redact(shown)
    hid_keys = hidden != plain or text != shown
    if status is None:
        # The end may be the start of a key. After redraws there may be too little left to cut.
        if redrawn:
            text = text[: max(text.rfind(" "), text.rfind("\n")) + 1]
        else:
            text = text[:-_LONGEST_KEY]
        text = text.encode()[:OUTPUT_LIMIT].decode(errors="ignore")
    return Output(text, status, hid_keys, redrawn=redrawn)

"""Copying text, and saying truthfully where it went."""

import base64
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from minichat.core.errors import MinichatError
from minichat.core.language import joined, phrase
from minichat.core.text import short_size, well_formed

OSC52_LIMIT = 74_000  # bytes; several terminals drop a sequence of over 100,000 without a word
PATIENCE = 4.0
SYSTEM = phrase("system clipboard")
TMUX = phrase("tmux buffer")
TERMINAL = phrase("terminal (OSC 52, unconfirmed)")

# pyperclip's programs inherit the terminal, can hang, and fail in silence. So it runs in a child
# that has no terminal, and reads the text back. An X11 owner takes a moment to appear.
_COPY_AND_CHECK = """
import sys, time, pyperclip
text = sys.stdin.buffer.read().decode()
pyperclip.copy(text)
for attempt in range(5):
    if pyperclip.paste().split() == text.split():
        sys.exit(0)
    time.sleep(0.05)
sys.exit(1)
"""


def routes() -> list[str]:
    """The ways of copying that are open here."""
    found: list[str] = []
    if _has_system_clipboard():
        found.append(SYSTEM)
    if os.environ.get("TMUX") and shutil.which("tmux"):
        found.append(TMUX)
    return [*found, TERMINAL]


def copy(text: str, write_terminal: Callable[[str], None]) -> str:
    """Blocks for up to a few seconds. Returns a confirmation for the user."""
    if not text:
        raise MinichatError("There is nothing to copy. Select some text or a turn first.")
    data = well_formed(text).encode()
    open_routes = routes()
    # -P keeps a pyperclip.py in the working folder from being imported.
    in_system = SYSTEM in open_routes and _feed([sys.executable, "-P", "-c", _COPY_AND_CHECK], data)
    relayed = TMUX in open_routes and _feed(["tmux", "load-buffer", "-w", "-"], data)
    # -w, which passes the text on to the terminal, came with tmux 3.2.
    in_tmux = relayed or (TMUX in open_routes and _feed(["tmux", "load-buffer", "-"], data))
    if in_system and in_tmux:
        return phrase("Copied to the system clipboard and the tmux buffer.")
    if in_system:
        return phrase("Copied to the system clipboard.")
    said = []
    if SYSTEM in open_routes:
        said.append(phrase("The system clipboard didn't take it."))
    if in_tmux:
        said.append(phrase("Copied to the tmux buffer."))
        if relayed:
            said.append(phrase("tmux also offers it to your terminal, which may ignore it."))
        return joined(" ", said)
    try:
        _to_terminal(data, write_terminal)
    except MinichatError as error:
        raise MinichatError(joined(" ", [phrase("Not copied."), *said, error.args[0]])) from None
    said.append(
        phrase("Sent to the terminal (OSC 52), which can't confirm the copy. Paste to check.")
    )
    return joined(" ", said)


def _to_terminal(data: bytes, write: Callable[[str], None]) -> None:
    if len(data) > OSC52_LIMIT:
        raise MinichatError(
            "{size} is over the {limit} that a terminal takes. Copy less, or use /export.",
            size=short_size(len(data)),
            limit=short_size(OSC52_LIMIT),
        )
    try:
        write(f"\x1b]52;c;{base64.b64encode(data).decode()}\a")
    except OSError as error:
        raise MinichatError(
            "The terminal can't be written to: {error}. Use /export.", error=error
        ) from None


def _has_system_clipboard() -> bool:
    """Over SSH it would be the clipboard of the wrong machine."""
    if any(map(os.environ.get, ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"))):
        return False
    import pyperclip

    return bool(pyperclip.determine_clipboard()[0])


def _feed(command: list[str], data: bytes) -> bool:
    """Whether the command took the data.

    `output_of` would hang here: xclip stays behind to own the text, and holds any output pipe open.
    """
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError:
        return False
    try:
        process.communicate(data, PATIENCE)
    except subprocess.TimeoutExpired:
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)  # with the programs that it waits for
        process.wait()
        with suppress(OSError):
            assert process.stdin
            process.stdin.close()
    return process.returncode == 0

"""`minichat` with no command: open the chat."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from minichat.chat.composing.first_message import FirstMessage
from minichat.cli.console import is_terminal
from minichat.cli.inputs import read_stdin, sources_of
from minichat.cli.output import complain, write_out
from minichat.cli.start import start
from minichat.core.draft import Draft, Paste
from minichat.core.errors import UsageError
from minichat.core.language import phrase, tr
from minichat.core.text import one_line, well_formed

if TYPE_CHECKING:
    from minichat.ui.chat_screen.view import ChatView

_NO_TERMINAL = phrase("The chat needs a terminal. In a pipe or a script, use `minichat ask`.")


def run(arguments: Namespace) -> int:
    workspace, conversation = start(arguments)
    if not (sys.stdin and is_terminal(sys.stdout)):
        raise UsageError(_NO_TERMINAL)
    first_message = _first_message(arguments, workspace.cwd, conversation.params.encoding)
    from minichat.ui.app import ChatApp
    from minichat.ui.window import RESTORE_TITLE

    resumed = bool(arguments.latest or arguments.resume)
    app = ChatApp(workspace, conversation, first_message, resumed=resumed, reopens=arguments.latest)
    # A key press passes through several threads. While another thread is busy, each hand-over
    # waits for this interval, which is 5 ms by default.
    sys.setswitchinterval(0.001)
    app.run()
    if app.terminal_is_behind:  # it has stopped reading, so a last word would wait for ever
        return 1 if app.error or app.unsaved else 0
    print(RESTORE_TITLE, end="")
    if app.error:
        raise app.error
    if app.unsaved:
        complain(phrase("Not everything was saved. {error}", error=app.unsaved.args[0]))
        return 1
    if workspace.save:
        _say_how_to_resume(app.views)
    return app.return_code or 0


def _first_message(arguments: Namespace, cwd: Path, encoding: str) -> FirstMessage:
    notes: list[str] = []  # stderr is about to be covered by the chat
    words = [well_formed(word) for word in arguments.prompt]
    sources = sources_of(arguments.attach, words, cwd, notes.append)
    draft = Draft(" ".join(words).strip())
    sends = bool(draft)
    if not is_terminal(sys.stdin):
        piped = read_stdin(encoding, notes.append)
        _take_keys_from_terminal()
        if piped.strip():
            draft += Draft(pastes=(Paste(piped),))
        else:  # the question was about something that didn't come
            notes.append(phrase("Nothing came through the pipe, so nothing was sent."))
            sends = False
    return FirstMessage(draft, tuple(dict.fromkeys(sources)), sends=sends, notes=tuple(notes))


def _take_keys_from_terminal() -> None:
    """Make stdin the terminal again. By its own name, since macOS can't poll /dev/tty."""
    try:
        if sys.platform == "win32":
            terminal = os.open("CONIN$", os.O_RDWR)
        else:
            terminal = os.open(os.ttyname(sys.stdout.fileno()), os.O_RDWR)
    except OSError:
        raise UsageError(_NO_TERMINAL) from None
    os.dup2(terminal, 0)
    os.close(terminal)


def _say_how_to_resume(views: "Sequence[ChatView]") -> None:
    chats = [view.chat for view in views]
    kept = [chat.conversation for chat in chats if chat.conversation.turns and not chat.deleted]
    lines = [f"  minichat --resume {each.id}  # {one_line(each.title, 40)}" for each in kept]
    if any(view.outbox.draft for view in views):
        lines.append(tr("  minichat -c  # the latest chat, and each one with a draft"))
    if lines:
        write_out("\n".join([tr("To go on:"), *lines, ""]))

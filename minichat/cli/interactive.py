"""`minichat` with no command: open the chat."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from minichat.cli.console import is_terminal
from minichat.cli.output import complain, write_out
from minichat.cli.start import start
from minichat.core.errors import UsageError
from minichat.core.text import one_line

if TYPE_CHECKING:
    from minichat.ui.view import ChatView


def run(arguments: Namespace) -> int:
    workspace, conversation = start(arguments)
    if not (is_terminal(sys.stdin) and is_terminal(sys.stdout)):
        raise UsageError("The chat needs a terminal. In a pipe or a script, use `minichat ask`.")
    sources = []
    if arguments.attach:
        from minichat.media.paths import resolve

        sources = [source for spec in arguments.attach for source in resolve(spec, workspace.cwd)]
    from minichat.ui.app import ChatApp
    from minichat.ui.window import RESTORE_TITLE

    resumed = bool(arguments.latest or arguments.resume)
    app = ChatApp(workspace, conversation, sources, resumed, reopens=arguments.latest)
    # A key changes threads several times, and waits this long each time beside busy file work.
    sys.setswitchinterval(0.001)
    app.run()
    print(RESTORE_TITLE, end="")
    if app.error:
        raise app.error
    if app.unsaved:
        complain(f"Not everything was saved. {app.unsaved}")
        return 1
    if workspace.save:
        _say_how_to_resume(app.views)
    return app.return_code or 0


def _say_how_to_resume(views: "Sequence[ChatView]") -> None:
    records = (view.chat.record for view in views)
    kept = [r.conversation for r in records if r.conversation.turns and not r.saver.deleted]
    lines = [f"  minichat --resume {each.id}  # {one_line(each.title, 40)}" for each in kept]
    if any(view.outbox.draft for view in views):
        lines.append("  minichat -c  # the latest chat, and each one with a draft")
    if lines:
        write_out("\n".join(["To go on:", *lines, ""]))

"""`minichat` with no command: open the chat."""

import sys
from argparse import Namespace

from minichat.cli.start import start
from minichat.core.errors import UsageError


def run(arguments: Namespace) -> int:
    workspace, conversation = start(arguments)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("The chat needs a terminal. In a pipe or a script, use `minichat ask`.")
    sources = []
    if arguments.attach:
        from minichat.media.paths import resolve

        sources = [source for spec in arguments.attach for source in resolve(spec, workspace.cwd)]
    from minichat.ui.app import ChatApp
    from minichat.ui.window import RESTORE_TITLE

    app = ChatApp(workspace, conversation, sources, bool(arguments.latest or arguments.resume))
    app.run()
    print(RESTORE_TITLE, end="")
    if app.error:
        raise app.error
    return app.return_code or 0

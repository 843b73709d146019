"""`minichat usage`: spending by day and model, and what the plan has left."""

import asyncio
import shutil
from argparse import Namespace

from msgspec.structs import asdict

from minichat.chat.history import usage
from minichat.chat.history.usage_text import remaining_lines, spending_lines
from minichat.chat.workspace import Workspace
from minichat.cli.output import print_json, write_out
from minichat.cli.start import resume_collection, start
from minichat.config.home import find_home
from minichat.config.route import Route
from minichat.core.language import translated


def run(arguments: Namespace) -> int:
    days = usage.read_days(arguments.days)
    # Looking at an empty history shouldn't create one.
    workspace, conversation = start(arguments, save=find_home().database.exists())
    resume_collection()
    route = workspace.settings.route(conversation.params)
    asyncio.run(_show(workspace, route, days, as_json=arguments.json))
    return 0


async def _show(workspace: Workspace, route: Route, days: int, *, as_json: bool) -> None:
    try:
        report = usage.report(workspace.database, workspace.settings.providers, days)
        if not as_json:
            lines = spending_lines(report, shutil.get_terminal_size().columns)
            write_out("\n".join(map(translated, lines)) + "\n")
        remaining = await usage.remaining(workspace, route)
    finally:
        await workspace.close()
    if as_json:
        print_json(asdict(report) | {"remaining": remaining})
    elif remaining:
        write_out("\n" + "\n".join(map(translated, remaining_lines(remaining))) + "\n")

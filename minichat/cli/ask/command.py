"""`minichat ask`: one turn, with the answer on stdout and all else on stderr."""

import asyncio
from argparse import Namespace
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from minichat.chat.chat import Chat
from minichat.chat.context import named_items
from minichat.cli.ask import outcome
from minichat.cli.ask.background_printer import BackgroundPrinter
from minichat.cli.ask.printer import Printer
from minichat.cli.ask.question import Inquiry, check_route, read_question
from minichat.cli.ask.signals import INTERRUPTED, on_signals, wait_for_output
from minichat.cli.ask_options import refuse_conflicts
from minichat.cli.output import complain, print_json, write_out
from minichat.cli.start import start
from minichat.core.errors import StoreError, UsageError
from minichat.core.turns import Turn
from minichat.wording.problems import explain

if TYPE_CHECKING:
    from minichat.cli.ask.schema import Schema


def run(arguments: Namespace) -> int:
    refuse_conflicts(arguments)
    workspace, conversation = start(arguments, save=not arguments.dry_run)
    if arguments.latest and not conversation.turns:
        raise UsageError("There is no conversation to continue yet. Leave out -c.")
    question = read_question(arguments, workspace, conversation)
    if arguments.each:
        from minichat.cli.ask.batch.command import Batch

        return asyncio.run(Batch(workspace, conversation, question, arguments).run())
    return asyncio.run(_ask(question.open_chat(workspace, conversation), question, arguments))


async def _ask(chat: Chat, question: Inquiry, arguments: Namespace) -> int:
    workspace = chat.workspace
    earlier = set(chat.conversation.turns)
    work = asyncio.create_task(_send(chat, question, arguments))
    streams = not (arguments.json or arguments.code or question.schema)
    shown = Printer(
        workspace.settings,
        answer=streams,
        reasoning=arguments.show_reasoning,
        quiet=arguments.quiet,
    )
    printer = BackgroundPrinter(shown, work.cancel)
    chat.listeners.append(printer.show)
    signalled = asyncio.get_running_loop().create_future()

    def stop() -> None:
        work.cancel()
        signalled.cancel()

    on_signals(stop)
    try:
        await work
    except asyncio.CancelledError:
        pass
    finally:
        with suppress(StoreError):  # the chat has said so already
            await chat.flush()
        await workspace.close()
        printer.end()
    await wait_for_output(printer.done, signalled)
    turns = outcome.new_answer(chat, earlier)
    if turns:
        _tell_outcome(chat, earlier, question.schema, arguments)
    if work.cancelled():
        return INTERRUPTED
    if not turns:
        return outcome.COMPLETE
    status = outcome.exit_status(turns[-1])
    if status == outcome.COMPLETE and (question.schema or arguments.code):
        return _print_formatted(turns, question.schema, as_json=arguments.json)
    return status


def _tell_outcome(
    chat: Chat, earlier: Collection[str], schema: "Schema | None", arguments: Namespace
) -> None:
    turns = outcome.new_answer(chat, earlier)
    if turns[-1].problem:
        complain(explain(turns[-1].problem, "shell"))
    if arguments.json:
        print_json(outcome.json_report(chat, schema, earlier=earlier))
    outcome.name_failed_searches(turns)
    if not (arguments.json or arguments.quiet):
        outcome.list_sources(turns)


def _print_formatted(turns: list[Turn], schema: "Schema | None", *, as_json: bool) -> int:
    """Print the JSON that fits the schema, or without one the code. Returns the exit status."""
    from minichat.cli.ask.formats import fitting_json, print_code

    if not schema:
        return outcome.COMPLETE if print_code(turns) else outcome.INCOMPLETE
    text, misfit = fitting_json(turns[-1], schema)
    if misfit:
        complain(misfit)
        return outcome.INCOMPLETE
    if not as_json:
        write_out(text + "\n")
    return outcome.COMPLETE


async def _send(chat: Chat, question: Inquiry, arguments: Namespace) -> None:
    check_route(chat, dry_run=arguments.dry_run)
    for name in arguments.leave_out:
        chat.leave_out(named_items(chat.conversation, name))
    files = await question.attachments(chat, dry_run=arguments.dry_run)
    if not arguments.dry_run:
        await question.ask(chat, files)
        return
    request = await chat.dry_run([*files, *question.texts])
    for chunk in request.body.chunks():
        write_out(chunk.decode())
    write_out("\n")

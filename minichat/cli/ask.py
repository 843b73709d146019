"""`minichat ask`: one turn, with the answer on stdout and all else on stderr."""

import asyncio
import signal
from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from minichat.chat.answering.budget import Budget
from minichat.chat.approvals import Question, Verdict
from minichat.chat.chat import Chat
from minichat.chat.context import named_items
from minichat.cli.inputs import read_stdin, sources_of
from minichat.cli.output import complain, print_json, write_out
from minichat.cli.printer import Printer
from minichat.cli.start import resume_collection, start
from minichat.config.credentials import check_key
from minichat.core.errors import StoreError, UsageError
from minichat.core.events import Notice
from minichat.core.parts import Attachment, Json, Part, Text, parse_arguments
from minichat.core.text import one_line, well_formed
from minichat.core.turns import Turn, Usage
from minichat.wording.problems import explain

if TYPE_CHECKING:
    from minichat.media.source import Source


def run(arguments: Namespace) -> int:
    workspace, conversation = start(arguments, save=not arguments.dry_run)
    if arguments.latest and not conversation.turns:
        raise UsageError("There is no conversation to continue yet. Leave out -c.")
    words = [well_formed(word) for word in arguments.prompt]
    texts = [Text(text) for text in (read_stdin(), " ".join(words)) if text.strip()]
    if not (texts or arguments.attach):
        raise UsageError('There is nothing to ask. Give a prompt: minichat ask "Hello"')
    sources = sources_of(arguments.attach, words, workspace.cwd)
    return asyncio.run(_ask(Chat(workspace, conversation, _decline), sources, texts, arguments))


async def _decline(question: Question) -> Verdict:
    name = one_line(question.call.name)
    if question.private:
        complain(f"Declined a call to {name}. {question.private} To send it, attach it with -a.")
        return Verdict("no", "That file is private. Go on without it.")
    complain(f"Declined a call to {name}. To approve it, add --allow-tool {name}.")
    return Verdict("no")


async def _ask(chat: Chat, sources: "list[Source]", texts: list[Text], arguments: Namespace) -> int:
    workspace, earlier = chat.workspace, set(chat.conversation.turns)
    work = asyncio.create_task(_send(chat, sources, texts, arguments))
    printer = Printer(workspace.settings, not arguments.json, arguments.show_reasoning, work.cancel)
    chat.listeners.append(printer.show)
    _stop_on_signals(work)
    try:
        await work
    except asyncio.CancelledError:
        pass
    finally:
        printer.end()
        with suppress(StoreError):  # the chat has said so already
            await chat.record.saver.flush()
        await workspace.close()
    if printer.failure:
        raise printer.failure
    prompt = chat.conversation.prompt_of(chat.conversation.tip)
    is_new = prompt and prompt.id not in earlier
    turns = chat.branch[chat.branch.index(prompt) + 1 :] if prompt and is_new else []
    if arguments.dry_run or not turns:
        return 130 if work.cancelled() else 0
    problem = turns[-1].problem
    error = explain(problem, "shell") if problem else None
    if error:
        complain(error)
    if arguments.json:
        print_json(_report(chat, turns, error))
    if work.cancelled():
        return 130
    if problem and problem.cause in ("size", "count", "context") and not turns[-1].exchange:
        return 2
    return {"complete": 0, "failed": 1}.get(turns[-1].status, 3)


async def _send(
    chat: Chat, sources: "list[Source]", texts: list[Text], arguments: Namespace
) -> None:
    route = chat.route
    route.require_complete()
    if not arguments.dry_run:
        check_key(route, chat.workspace.settings.key(route))
        chat.workspace.client.pool(route)  # a bad proxy or CA bundle is found before any saving
    resume_collection()
    for name in arguments.leave_out:
        keys = named_items(chat.conversation, name)
        chat.record.set_left_out(chat.conversation.left_out | keys)
    parts: tuple[Part, ...] = (*await _attached(chat, sources, arguments.dry_run), *texts)
    await (_dry_run(chat, parts) if arguments.dry_run else chat.ask(parts))


async def _attached(chat: Chat, sources: "list[Source]", dry_run: bool) -> list[Attachment]:
    if not sources:
        return []
    from minichat.chat.conversions import Conversions
    from minichat.media.describe import describe, price

    jobs = Conversions(chat.record, dry_run).of_sources(list(dict.fromkeys(sources)))
    try:
        files = [await job for job in jobs]
    finally:
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)
    for file in files:
        chat.record.emit(Notice(f"Attached {describe(file)} · {price(file, chat.route)}"))
    return files


def _stop_on_signals(work: "asyncio.Task[object]") -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # Windows has no such handlers; there asyncio turns Ctrl+C into a cancellation.
        with suppress(NotImplementedError, AttributeError):
            if signal.getsignal(number := getattr(signal, name)) != signal.SIG_IGN:  # as by nohup
                asyncio.get_running_loop().add_signal_handler(number, work.cancel)


async def _dry_run(chat: Chat, parts: tuple[Part, ...]) -> None:
    prompt = Turn("user", parts, chat.conversation.tip)
    await chat.record.add_prompt(prompt)
    key = chat.workspace.settings.key(chat.route, run_command=False)
    request = await Budget(chat.record).fit(prompt.id, chat.route, key, send=False)
    for chunk in request.body.chunks():
        write_out(chunk.decode())
    write_out("\n")


def _report(chat: Chat, turns: list[Turn], error: str | None) -> Json:
    usages = [turn.usage for turn in turns if turn.usage]
    models = [turn.model or turn.origin.model for turn in turns if turn.origin]
    return {
        "conversation": chat.conversation.id if chat.workspace.save else None,
        "status": turns[-1].status,
        "model": models[-1] if models else None,
        "text": "\n\n".join(turn.text for turn in turns if turn.text.strip()),
        "reasoning": "\n\n".join(filter(None, (turn.reasoning for turn in turns))),
        "tool_calls": [
            {"id": call.id, "name": call.name, "arguments": parse_arguments(call.arguments) or {}}
            for turn in turns
            for call in turn.calls
        ],
        "usage": {name: sum(getattr(u, name) for u in usages) for name in Usage.__struct_fields__},
        "error": error,
    }

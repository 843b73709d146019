"""`minichat ask`: one turn, with the answer on stdout and all else on stderr."""

import asyncio
import os
import signal
import stat
import sys
from argparse import Namespace
from contextlib import suppress

from minichat.chat.answering.budget import Budget
from minichat.chat.approvals import Question, Verdict
from minichat.chat.chat import Chat
from minichat.chat.composing.outbox import TEXT_LIMIT
from minichat.chat.opening import leave_out
from minichat.cli.output import complain, print_json, write_out
from minichat.cli.printer import Printer
from minichat.cli.start import resume_collection, start
from minichat.config.credentials import check_key
from minichat.core.draft import Draft, Paste, at_signs
from minichat.core.errors import UsageError
from minichat.core.parts import Json, parse_arguments
from minichat.core.text import one_line, short_size, well_formed
from minichat.core.turns import Turn, Usage
from minichat.wording.problems import explain


def run(arguments: Namespace) -> int:
    workspace, conversation = start(arguments, save=not arguments.dry_run)
    if arguments.latest and not conversation.turns:
        raise UsageError("There is no conversation to continue yet. Leave out -c.")
    for name in arguments.leave_out:
        leave_out(conversation, name)
    piped = _read_stdin()
    typed = well_formed(" ".join(arguments.prompt))
    draft = Draft(typed, pastes=(Paste(piped),) if piped else (), mentions=at_signs(typed))
    if not (draft or arguments.attach):
        raise UsageError('There is nothing to ask. Give a prompt: minichat ask "Hello"')
    return asyncio.run(_ask(Chat(workspace, conversation, _decline), draft, arguments))


def _read_stdin() -> str:
    if not sys.stdin or sys.stdin.isatty() or stat.S_ISDIR(os.fstat(0).st_mode):
        return ""
    data = sys.stdin.buffer.read(TEXT_LIMIT + 1)
    if len(data) > TEXT_LIMIT:
        limit = short_size(TEXT_LIMIT)
        raise UsageError(f"stdin is over {limit}, more than any model reads. Send less.")
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := data.decode("utf-8-sig").replace("\r\n", "\n")):
            return text if text.strip() else ""
    raise UsageError("stdin is not UTF-8 text. Convert it, or attach the file with -a.")


async def _decline(question: Question) -> Verdict:
    name = one_line(question.call.name)
    if question.private:
        complain(f"Declined a call to {name}. {question.private} To send it, attach it with -a.")
        return Verdict("no", "That file is private. Go on without it.")
    complain(f"Declined a call to {name}. To approve it, add --allow-tool {name}.")
    return Verdict("no")


async def _ask(chat: Chat, draft: Draft, arguments: Namespace) -> int:
    workspace, earlier = chat.workspace, len(chat.branch)
    work = asyncio.create_task(_dry_run(chat) if arguments.dry_run else chat.send_next())
    printer = Printer(workspace.settings, not arguments.json, arguments.show_reasoning, work.cancel)
    workspace.listeners.append(printer.show)
    try:
        _compose(chat, draft, arguments)
        _stop_on_signals(work)
        await work
    except asyncio.CancelledError:
        pass
    finally:
        work.cancel()
        printer.end()
        await workspace.close()
    if printer.failure:
        raise printer.failure
    turns = chat.branch[earlier + 1 :]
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


def _compose(chat: Chat, draft: Draft, arguments: Namespace) -> None:
    route, outbox = chat.route, chat.outbox
    route.require_complete()
    if not arguments.dry_run:
        check_key(route, chat.workspace.settings.key(route))
        chat.workspace.client.pool(route)  # a bad proxy or CA bundle is found before any saving
    resume_collection()
    if arguments.attach:
        from minichat.media.paths import resolve

        cwd = chat.workspace.cwd
        outbox.attach([source for spec in arguments.attach for source in resolve(spec, cwd)], route)
    outbox.keeps_draft = False
    outbox.draft = draft
    outbox.enqueue(route)


def _stop_on_signals(work: "asyncio.Task[object]") -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # Windows has no such handlers; there asyncio turns Ctrl+C into a cancellation.
        with suppress(NotImplementedError, AttributeError):
            if signal.getsignal(number := getattr(signal, name)) != signal.SIG_IGN:  # as by nohup
                asyncio.get_running_loop().add_signal_handler(number, work.cancel)


async def _dry_run(chat: Chat) -> None:
    prompt = await chat.outbox.next_prompt(chat.conversation.tip)
    chat.conversation.add(prompt)
    key = chat.workspace.settings.key(chat.route, run_command=False)
    budget = Budget(chat.workspace, chat.conversation, chat.saver)
    request = await budget.fit(prompt.id, chat.route, key, send=False)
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

"""`minichat ask`: one turn, with the answer on stdout and all else on stderr."""

import asyncio
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from minichat.chat.answering.budget import Budget
from minichat.chat.approvals import Question, Verdict
from minichat.chat.chat import Chat
from minichat.chat.context import named_items
from minichat.cli.ask.background_printer import BackgroundPrinter
from minichat.cli.ask.printer import Printer
from minichat.cli.inputs import read_stdin, sources_of
from minichat.cli.output import complain, print_json, write_out
from minichat.cli.start import resume_collection, start
from minichat.config.credentials import check_key
from minichat.config.prompts import around_input, read_prompt, takes_input
from minichat.core.errors import StoreError, UsageError
from minichat.core.events import Notice
from minichat.core.language import joined, phrase, plural
from minichat.core.parts import Attachment, Json, Part, Text, parse_arguments
from minichat.core.searches import Search, searches_in
from minichat.core.searches import sources_of as pages_of
from minichat.core.text import one_line, short_size, well_formed
from minichat.core.turns import Turn, Usage
from minichat.system.hang_up import on_hang_up
from minichat.wording.problems import explain

if TYPE_CHECKING:
    from minichat.attach.sources.source import Source
    from minichat.cli.ask.schema import Schema

_OUTPUT_PATIENCE = 2  # seconds


def run(arguments: Namespace) -> int:
    workspace, conversation = start(arguments, save=not arguments.dry_run)
    if arguments.latest and not conversation.turns:
        raise UsageError("There is no conversation to continue yet. Leave out -c.")
    words = [well_formed(word) for word in arguments.prompt]
    saved = arguments.saved_prompt
    prompt = None if saved is None else read_prompt(workspace.settings.home, saved)
    schema = _read_schema(arguments.schema)
    piped = read_stdin()
    if piped.strip() and (words or prompt or arguments.attach):
        complain(_how_much_was_read(piped))
    typed = " ".join(words)
    if "://" in typed:
        from minichat.attach.sources.mentions import without_url_secrets

        typed = without_url_secrets(typed)
    texts = _texts(piped, typed, prompt)
    if not (texts or arguments.attach):
        raise UsageError('There is nothing to ask. Give a prompt: minichat ask "Hello"')
    sources = sources_of(arguments.attach, words, workspace.cwd)

    async def decline(question: Question) -> Verdict:
        return _decline(chat, question)

    chat = Chat(workspace, conversation, decline)
    if schema:
        chat.record.schema = schema.document
        texts.append(Text(schema.instruction, pasted=True))
    elif arguments.code:
        from minichat.cli.ask.formats import CODE_ONLY

        texts.append(Text(CODE_ONLY, pasted=True))
    texts.sort(key=lambda part: not part.pasted)  # what was typed comes last, as in the chat
    return asyncio.run(_ask(chat, sources, texts, schema, arguments))


def _how_much_was_read(piped: str) -> str:
    """In a `while read` loop, stdin is the rest of the loop's input, and was not meant for us."""
    return plural(
        "Read 1 line ({size}) from stdin into the prompt. To leave stdin alone, add </dev/null.",
        "Read {count:,} lines ({size}) from stdin into the prompt. "
        "To leave stdin alone, add </dev/null.",
        len(piped.splitlines()),
        size=short_size(len(piped.encode())),
    )


def _texts(piped: str, typed: str, prompt: str | None) -> list[Text]:
    """A saved prompt's `$input` is what was typed, or else what was piped."""
    if prompt and takes_input(prompt) and piped.strip() and not typed.strip():
        piped = piped.rstrip("\n").join(around_input(prompt))
    elif prompt:
        typed = typed.join(around_input(prompt)).rstrip()
    return [part for part in (Text(piped, pasted=True), Text(typed)) if part.text.strip()]


def _read_schema(path: str | None) -> "Schema | None":
    if path is None:
        return None
    from minichat.cli.ask.schema import Schema
    from minichat.files.names import as_stored

    return Schema(as_stored(Path(path).expanduser()))


def _decline(chat: Chat, question: Question) -> Verdict:
    name = one_line(question.call.name)
    if question.private:
        message = phrase(
            "Declined a call to {name}. {warning} To send it, attach it with -a.",
            name=name,
            warning=question.private.warning,
        )
        verdict = Verdict("no", "That file is private. Go on without it.")
    else:
        message = phrase(
            "Declined a call to {name}. To approve it, add --allow-tool {name}.", name=name
        )
        verdict = Verdict("no")
    chat.emit(Notice(message))
    return verdict


async def _ask(
    chat: Chat,
    sources: "list[Source]",
    texts: list[Text],
    schema: "Schema | None",
    arguments: Namespace,
) -> int:
    workspace, earlier = chat.workspace, set(chat.conversation.turns)
    work = asyncio.create_task(_send(chat, sources, texts, schema, arguments))
    streams = not (arguments.json or arguments.code or schema)
    printer = BackgroundPrinter(
        Printer(workspace.settings, answer=streams, reasoning=arguments.show_reasoning), work.cancel
    )
    chat.listeners.append(printer.show)
    signalled = asyncio.get_running_loop().create_future()

    def stop() -> None:
        work.cancel()
        signalled.cancel()

    _on_signals(stop)
    try:
        await work
    except asyncio.CancelledError:
        pass
    finally:
        with suppress(StoreError):  # the chat has said so already
            await chat.flush()
        await workspace.close()
        printer.end()
    await _wait_for_output(printer.done, signalled)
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
    _name_sources(turns, listed=not arguments.json)
    if work.cancelled():
        return 130
    if problem and problem.cause in ("size", "count", "context") and not turns[-1].exchange:
        return 2
    if turns[-1].status == "complete" and (schema or arguments.code):
        from minichat.cli.ask.formats import print_code, print_fitting

        return 0 if (print_fitting(turns[-1], schema) if schema else print_code(turns)) else 3
    return {"complete": 0, "failed": 1}.get(turns[-1].status, 3)


def _searches(turns: list[Turn]) -> list[Search]:
    return searches_in(part for turn in turns for part in turn.parts)


def _name_sources(turns: list[Turn], listed: bool) -> None:
    searches = _searches(turns)
    for search in searches:
        if search.state == "failed":
            what = f"{search.query} {search.error}".strip()
            complain(phrase("A search failed: {what}", what=what))
    lines = [f"{n}. {page.title} <{page.url}>" for n, page in enumerate(pages_of(searches), 1)]
    if lines and listed:
        complain(joined("\n  ", [phrase("Sources:"), *lines]))


async def _send(
    chat: Chat,
    sources: "list[Source]",
    texts: list[Text],
    schema: "Schema | None",
    arguments: Namespace,
) -> None:
    route = chat.route
    route.require_complete()
    if not arguments.dry_run:
        check_key(route, chat.workspace.settings.key(route))
        chat.workspace.client.pool(route)  # a bad proxy or CA bundle is found before any saving
    resume_collection()
    if "web" in route.adjusted:
        chat.emit(Notice(phrase("The web is off for now: {web}.", web=route.adjusted["web"])))
    for name in arguments.leave_out:
        keys = named_items(chat.conversation, name)
        chat.record.set_left_out(chat.conversation.left_out | keys)
    parts: tuple[Part, ...] = (*await _attached(chat, sources, arguments.dry_run), *texts)
    if arguments.dry_run:
        await _dry_run(chat, parts)
        return
    last = await chat.ask(parts)
    if schema:
        from minichat.cli.ask.formats import ask_until_it_fits

        await ask_until_it_fits(chat, last, schema)


async def _attached(chat: Chat, sources: "list[Source]", dry_run: bool) -> list[Attachment]:
    if not sources:
        return []
    from minichat.attach.describe import describe, price
    from minichat.attach.folders.listing import remarks
    from minichat.chat.composing.conversions import Conversions

    conversions = Conversions(chat.record)
    conversions.dry_run = dry_run
    jobs = conversions.of_sources(list(dict.fromkeys(sources)))
    try:
        files = [await job for job in jobs]
    finally:
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)
    for file in files:
        chat.emit(
            Notice(
                phrase(
                    "Attached {describe} · {price}",
                    describe=describe(file),
                    price=price(file, chat.route),
                )
            )
        )
        for remark in remarks(file):
            chat.emit(Notice(remark))
    return files


def _on_signals(stop: Callable[[], None]) -> None:
    if sys.platform == "win32":
        on_hang_up(stop)  # asyncio itself turns Ctrl+C into a cancellation
    else:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
                asyncio.get_running_loop().add_signal_handler(number, stop)


async def _wait_for_output(
    printed: "asyncio.Future[None]", signalled: "asyncio.Future[None]"
) -> None:
    """All is saved by now, so after a signal a reader that has stalled isn't waited for."""
    await asyncio.wait([printed, signalled], return_when=asyncio.FIRST_COMPLETED)
    await asyncio.wait([printed], timeout=_OUTPUT_PATIENCE)
    if not printed.done():
        os._exit(130)  # an ordinary exit would wait to flush the stream
    printed.result()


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
        "sources": [{"title": page.title, "url": page.url} for page in pages_of(_searches(turns))],
        "usage": {name: sum(getattr(u, name) for u in usages) for name in Usage.__struct_fields__},
        "error": error,
    }

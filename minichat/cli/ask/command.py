"""`minichat ask`: one turn, with the answer on stdout and all else on stderr."""

import asyncio
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from minichat.chat.approvals import Question, Verdict
from minichat.chat.chat import Chat
from minichat.chat.context import named_items
from minichat.cli.ask import outcome
from minichat.cli.ask.background_printer import BackgroundPrinter
from minichat.cli.ask.printer import Printer
from minichat.cli.ask.prompt import how_much_was_read, prompt_texts
from minichat.cli.ask.signals import INTERRUPTED, on_signals, wait_for_output
from minichat.cli.inputs import read_stdin, sources_of
from minichat.cli.output import complain, print_json, write_out
from minichat.cli.start import resume_collection, start
from minichat.config.credentials import check_key
from minichat.config.prompts import read_prompt
from minichat.core.errors import StoreError, UsageError
from minichat.core.events import Notice
from minichat.core.language import phrase
from minichat.core.parts import Attachment, Part, Text
from minichat.core.text import one_line, well_formed
from minichat.core.turns import Turn
from minichat.wording.problems import explain

if TYPE_CHECKING:
    from minichat.attach.sources.source import Source
    from minichat.cli.ask.schema import Schema


def run(arguments: Namespace) -> int:
    workspace, conversation = start(arguments, save=not arguments.dry_run)
    if arguments.latest and not conversation.turns:
        raise UsageError("There is no conversation to continue yet. Leave out -c.")
    words = [well_formed(word) for word in arguments.prompt]
    prompt = None
    if arguments.saved_prompt is not None:
        prompt = read_prompt(workspace.settings.home, arguments.saved_prompt)
    schema = _read_schema(arguments.schema)
    piped = read_stdin(conversation.params.encoding)
    if piped.strip() and (words or prompt or arguments.attach):
        complain(how_much_was_read(piped))
    texts = prompt_texts(piped, " ".join(words), prompt)
    if not (texts or arguments.attach):
        raise UsageError('There is nothing to ask. Give a prompt: minichat ask "Hello"')
    sources = sources_of(arguments.attach, words, workspace.cwd)

    async def decline(question: Question) -> Verdict:
        return _decline(chat, question)

    chat = Chat(workspace, conversation, decline)
    if schema:
        chat.require_schema(schema.document)
        texts.append(Text(schema.instruction, pasted=True))
    elif arguments.code:
        from minichat.cli.ask.formats import CODE_ONLY

        texts.append(Text(CODE_ONLY, pasted=True))
    texts.sort(key=lambda part: not part.pasted)  # what was typed comes last, as in the chat
    return asyncio.run(_ask(chat, sources, texts, schema, arguments))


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
    workspace = chat.workspace
    earlier = set(chat.conversation.turns)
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
    turns = _new_answer(chat, earlier)
    if turns and not arguments.dry_run:
        _tell_outcome(chat, turns, as_json=arguments.json)
    if work.cancelled():
        return INTERRUPTED
    if arguments.dry_run or not turns:
        return outcome.COMPLETE
    status = outcome.exit_status(turns[-1])
    if status == outcome.COMPLETE and (schema or arguments.code):
        return _print_formatted(turns, schema)
    return status


def _new_answer(chat: Chat, earlier: set[str]) -> list[Turn]:
    """The turns after the last prompt, unless that is one of the `earlier` turns."""
    prompt = chat.conversation.prompt_of(chat.conversation.tip)
    if not prompt or prompt.id in earlier:
        return []
    return chat.branch[chat.branch.index(prompt) + 1 :]


def _tell_outcome(chat: Chat, turns: list[Turn], *, as_json: bool) -> None:
    error = None
    if turns[-1].problem:
        error = explain(turns[-1].problem, "shell")
        complain(error)
    if as_json:
        print_json(outcome.json_report(chat, turns, error))
    outcome.name_failed_searches(turns)
    if not as_json:
        outcome.list_sources(turns)


def _print_formatted(turns: list[Turn], schema: "Schema | None") -> int:
    """Print the JSON that fits the schema, or without one the code. Returns the exit status."""
    from minichat.cli.ask.formats import print_code, print_fitting

    printed = print_fitting(turns[-1], schema) if schema else print_code(turns)
    return outcome.COMPLETE if printed else outcome.INCOMPLETE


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
        chat.leave_out(named_items(chat.conversation, name))
    files = await _attached(chat, sources, dry_run=arguments.dry_run)
    parts: tuple[Part, ...] = (*files, *texts)
    if arguments.dry_run:
        request = await chat.dry_run(parts)
        for chunk in request.body.chunks():
            write_out(chunk.decode())
        write_out("\n")
        return
    last = await chat.ask(parts)
    if schema:
        from minichat.cli.ask.formats import ask_until_it_fits

        await ask_until_it_fits(chat, last, schema)


async def _attached(chat: Chat, sources: "list[Source]", *, dry_run: bool) -> list[Attachment]:
    if not sources:
        return []
    from minichat.attach.describe import describe, price
    from minichat.attach.folders.listing import remarks

    conversions = chat.conversions
    conversions.dry_run = dry_run
    jobs = conversions.of_sources(list(dict.fromkeys(sources)))
    try:
        files = [await job for job in jobs]
    finally:
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)
    for file in files:
        attached = phrase(
            "Attached {describe} · {price}", describe=describe(file), price=price(file, chat.route)
        )
        chat.emit(Notice(attached))
        for remark in remarks(file):
            chat.emit(Notice(remark))
    return files

"""What the command line asks, and putting that to a chat. A batch does so once for each file."""

import asyncio
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from minichat.chat import approvals
from minichat.chat.approvals import Verdict
from minichat.chat.chat import Chat
from minichat.chat.workspace import Workspace
from minichat.cli.ask.prompt import how_much_was_read, prompt_texts
from minichat.cli.inputs import read_stdin, sources_of
from minichat.cli.output import complain
from minichat.cli.start import resume_collection
from minichat.config.credentials import check_key
from minichat.config.prompts import read_prompt
from minichat.core.conversation import Conversation
from minichat.core.errors import UsageError
from minichat.core.events import Level, Notice
from minichat.core.language import phrase
from minichat.core.parts import Attachment, Text
from minichat.core.text import one_line, well_formed

if TYPE_CHECKING:
    from minichat.attach.sources.source import Source
    from minichat.cli.ask.schema import Schema


@dataclass(frozen=True)
class Inquiry:
    sources: "list[Source]"
    texts: list[Text]
    schema: "Schema | None"

    def open_chat(
        self, workspace: Workspace, conversation: Conversation, *, keep: bool = True
    ) -> Chat:
        async def decline(asked: approvals.Question) -> Verdict:
            return _decline(chat, asked)

        chat = Chat(workspace, conversation, decline, keep=keep)
        if self.schema:
            chat.require_schema(self.schema.document)
        return chat

    async def attachments(self, chat: Chat, *, dry_run: bool) -> list[Attachment]:
        """Convert the sources, and say what became of them."""
        chat.conversions.dry_run = dry_run  # for a project's files too
        if not self.sources:
            return []
        from minichat.attach.describe import describe, price
        from minichat.attach.folders.listing import remarks

        jobs = chat.conversions.of_sources(list(dict.fromkeys(self.sources)))
        try:
            files = [await job for job in jobs]
        finally:
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)
        for file in files:
            attached = phrase(
                "Attached {describe} · {price}",
                describe=describe(file),
                price=price(file, chat.route),
            )
            level: Level = "warning" if needs_warning(file) else "information"
            for text in (attached, *remarks(file)):
                chat.emit(Notice(text, level))
        return files

    async def ask(self, chat: Chat, files: Sequence[Attachment]) -> None:
        last = await chat.ask([*files, *self.texts])
        if self.schema:
            from minichat.cli.ask.formats import ask_until_it_fits

            await ask_until_it_fits(chat, last, self.schema)


def read_question(
    arguments: Namespace, workspace: Workspace, conversation: Conversation
) -> Inquiry:
    words = [well_formed(word) for word in arguments.prompt]
    prompt = None
    if arguments.saved_prompt is not None:
        prompt = read_prompt(workspace.settings.home, arguments.saved_prompt)
    schema = _read_schema(arguments.schema)
    piped = read_stdin(conversation.params.encoding)
    if piped.strip() and (words or prompt or arguments.attach) and not arguments.quiet:
        complain(how_much_was_read(piped))
    texts = prompt_texts(piped, " ".join(words), prompt)
    # In a batch, a schema or instructions can say what is wanted of each file.
    is_implied = arguments.each and (schema or conversation.params.system)
    if not (texts or arguments.attach or is_implied):
        raise UsageError('There is nothing to ask. Give a prompt: minichat ask "Hello"')
    sources = sources_of(arguments.attach, words, workspace.cwd)
    if schema:
        texts.append(Text(schema.instruction, pasted=True))
    elif arguments.code:
        from minichat.cli.ask.formats import CODE_ONLY

        texts.append(Text(CODE_ONLY, pasted=True))
    texts.sort(key=lambda part: not part.pasted)  # what was typed comes last, as in the chat
    return Inquiry(sources, texts, schema)


def check_route(chat: Chat, *, dry_run: bool) -> None:
    """Raises if nothing could be sent."""
    route = chat.route
    route.require_complete()
    if not dry_run:
        check_key(route, chat.workspace.settings.key(route))
        chat.workspace.client.pool(route)  # a bad proxy or CA bundle is found before any saving
    resume_collection()
    if "web" in route.adjusted:
        message = phrase("The web is off for now: {web}.", web=route.adjusted["web"])
        chat.emit(Notice(message, "warning"))


def needs_warning(file: Attachment) -> bool:
    """Whether the model may get less than is there, or other letters. Even --quiet says so."""
    is_guessed = any(change.startswith("guessed") for change in file.changes)
    is_partial = any(part.incomplete or part.has_hidden for part in file.parts)
    return bool(file.skipped) or is_guessed or is_partial


def _read_schema(path: str | None) -> "Schema | None":
    if path is None:
        return None
    from minichat.cli.ask.schema import Schema
    from minichat.files.names import as_stored

    return Schema(as_stored(Path(path).expanduser()))


def _decline(chat: Chat, asked: approvals.Question) -> Verdict:
    name = one_line(asked.call.name)
    if asked.private:
        message = phrase(
            "Declined a call to {name}. {warning} To send it, attach it with -a.",
            name=name,
            warning=asked.private.warning,
        )
        verdict = Verdict("no", "That file is private. Go on without it.")
    else:
        message = phrase(
            "Declined a call to {name}. To approve it, add --allow-tool {name}.", name=name
        )
        verdict = Verdict("no")
    chat.emit(Notice(message, "warning"))
    return verdict

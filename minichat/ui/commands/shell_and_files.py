"""Text between the chat and the user's machine: `!command`, /save and /pipe."""

import asyncio
import re
from collections.abc import Coroutine

from minichat.core.errors import UsageError
from minichat.core.events import Level
from minichat.core.language import joined, phrase, tr
from minichat.core.markdown import fenced
from minichat.core.text import one_line, printable, short_size, visible
from minichat.render.sections import Prose, Section
from minichat.ui.chat_screen.view import ChatView
from minichat.ui.commands.reading import code_block

_QUICK = 0.3  # seconds; a command that takes longer gets a dialog, in which Esc stops it
_NOTICE_LENGTH = 200


def run_typed(view: ChatView) -> None:
    """The composer holds a command, behind a `!` that was typed."""
    from minichat.chat.composing.command_output import attach_output

    command = view.outbox.draft.text[1:].strip()
    all_typed = view.panes.composer.all_typed
    if not command:
        raise UsageError("Type a command after the !, as in !git diff. Its output is attached.")

    def run() -> None:
        view.outbox.set_text("")
        attach_output(view.outbox, command)

    async def ask_first() -> None:
        if await _may_run(view, command):
            run()

    if all_typed:
        run()
    else:
        view.spawn(ask_first())


def save(view: ChatView, argument: str) -> Coroutine[None, None, None]:
    usage = phrase("Name the file, as in /save 1 net.py.")
    text, number, path = _read_argument(view, argument, usage)
    return _save(view, text, number, path)


def pipe(view: ChatView, argument: str) -> Coroutine[None, None, None]:
    usage = phrase("Name the command, as in /pipe 1 git apply.")
    text, _, command = _read_argument(view, argument, usage)
    return _pipe(view, text, command, all_typed=view.sent_as_typed)


def _read_argument(view: ChatView, argument: str, usage: str) -> tuple[str, str, str]:
    """The text that is meant, the number of its code block if it is one, and the other words."""
    numbered = re.fullmatch(r"(\d{1,9})(?:\s+(.*))?", argument, re.DOTALL)
    number, rest = (numbered[1], numbered[2]) if numbered else ("", argument)
    if not rest:
        raise UsageError(usage)
    answer = view.panes.transcript.current_answer
    if any(turn.status == "streaming" for turn in answer):
        raise UsageError("The answer is still coming. Wait for its end, or stop it.")
    if number:
        text = code_block(view, view.panes.transcript.current_answer, number)[0] + "\n"
    else:
        text = "\n\n".join(turn.text.strip("\n") for turn in answer if turn.text.strip()) + "\n"
    if not text.strip():
        raise UsageError("There is no answer here yet, or it is empty.")
    return text, number, rest


def _is_cut(view: ChatView) -> bool:
    return view.panes.transcript.current_answer[-1].status != "complete"


async def _save(view: ChatView, text: str, number: str, path: str) -> None:
    from minichat.system.save_file import plan_save

    is_cut = _is_cut(view)
    plan = await asyncio.to_thread(plan_save, text, path, view.workspace.cwd)
    if plan.diff == "":
        view.tell(phrase("{path} already holds exactly that.", path=path))
        return
    if plan.found:
        if plan.diff:
            shown = Prose(fenced(printable(plan.diff), "diff"))
        else:
            old, new = short_size(plan.found[0]), short_size(len(plan.data))
            shown = Prose(
                tr("No diff can be shown. Its {old} would give way to {new}.", old=old, new=new),
                plain=True,
            )
        if not await _accepted(
            view, phrase("Replace {path}?", path=plan.path), shown, tr("replace")
        ):
            view.tell(phrase("{path} was left as it is.", path=path))
            return
    await asyncio.to_thread(plan.write)
    if is_cut:
        view.tell(
            phrase("Saved to {path}, from an answer that was cut short.", path=path), "warning"
        )
    elif number:
        view.tell(phrase("Saved code block {number} to {path}.", number=number, path=path))
    else:
        view.tell(
            phrase(
                "Saved the whole answer to {path}. For only a code block, give its number first.",
                path=path,
            )
        )


async def _pipe(view: ChatView, text: str, command: str, *, all_typed: bool) -> None:
    from minichat.chat.composing.command_output import remarks
    from minichat.config.credentials import redact
    from minichat.config.known_secrets import learn_keys
    from minichat.system.shell import run_command
    from minichat.ui.dialogs.review import Review

    if _is_cut(view):
        question = phrase("The answer was cut short. Give it to this command all the same?")
        if not await _accepted(view, question, Prose(visible(command), plain=True), tr("run")):
            return
    elif not (all_typed or await _may_run(view, command)):
        return
    learn_keys(view.workspace.settings)
    name = "$ " + one_line(command, 80)
    running = asyncio.create_task(run_command(command, view.workspace.cwd, text, redact=redact))
    try:
        await asyncio.wait([running], timeout=_QUICK)
        if not running.done():
            waiting = Review(
                name, [Prose(tr("Running…"), plain=True, style="muted")], escape=tr("stop")
            )
            running.add_done_callback(lambda _: waiting.close())
            await view.ask(waiting)
    finally:
        running.cancel()
        await asyncio.wait([running])
    if running.cancelled():
        view.tell(phrase("Stopped {command}", command=name), "warning")
        return
    output = running.result()
    title = joined(" · ", [name, *(remarks(output) or [phrase("done")])])
    said = output.text.strip()
    if output.is_binary:
        said = tr("Its output is not text.")
    if "\n" in said or len(said) > _NOTICE_LENGTH:
        await view.ask(Review(title, [Prose(output.text, plain=True)]))
    else:
        level: Level = "information" if output.status == 0 else "error"
        view.tell(joined(" · ", filter(None, (title, said))), level)


async def _may_run(view: ChatView, command: str) -> bool:
    question = phrase("This command was not all typed here. Run it?")
    return await _accepted(view, question, Prose(visible(command), plain=True), tr("run"))


async def _accepted(view: ChatView, question: str, shown: Section, verb: str) -> bool:
    from minichat.ui.dialogs.review import Review

    accept = view.keymap.label("remedy"), verb
    return bool(await view.ask(Review(question, [shown], accept, tr("cancel"))))

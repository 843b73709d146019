"""Writing, sending, stopping and asking again."""

import asyncio
import time
from functools import partial

from minichat.attach.describe import about_tokens
from minichat.chat.choices import from_word
from minichat.chat.composing.commands import submit
from minichat.chat.composing.resending import Outdated, outdated, send_again
from minichat.chat.composing.send_queue import Sending
from minichat.chat.remedies import remedy
from minichat.config.settings import Choices
from minichat.core.draft import Draft
from minichat.core.errors import MinichatError, UsageError
from minichat.core.language import phrase, tr
from minichat.core.parts import Attachment
from minichat.core.turns import Turn
from minichat.ui.chat_screen.view import ChatView
from minichat.ui.commands.projects import start_from_agents_file
from minichat.ui.commands.reading import copy_code_of, copy_text
from minichat.ui.commands.shell_and_files import run_typed
from minichat.wording.models import destination

_SECOND_PRESS = 2.0


def send(view: ChatView, _: str) -> None:
    composer, outbox = view.panes.composer, view.outbox
    if composer.before_cursor.endswith("\\"):
        composer.action_delete_left()
        composer.type("\n")
        return
    view.presenter.clear_notices()
    view.mend_slash()
    composer.offer([])
    if composer.holds_command:
        run_typed(view)
        return
    view.sent_as_typed = composer.all_typed
    typed, commands = outbox.draft, view.keymap.typed_commands
    arguments = {name: each.argument for name, each in commands.items()}
    command = submit(outbox, view.attaching, arguments)
    if not command:
        view.panes.transcript.go(None)
        return
    name, argument = command
    try:
        view.start(commands[name].id, argument)
    except MinichatError:
        if argument:
            outbox.put(typed)  # so that a slip can be mended
        raise


def newline(view: ChatView, _: str) -> None:
    view.panes.composer.type("\n")


def back(view: ChatView, _: str) -> None:
    """Esc undoes the innermost thing first."""
    outbox = view.outbox
    had_marks = [pane.dismiss() for pane in (view.panes.transcript, view.panes.reasoning)]
    if any(had_marks):
        view.presenter.fill_status()
    elif view.panes.reasoning_is_full:
        view.perform("zoom")
    elif view.panes.focus_on is not view.panes.composer:
        view.panes.move_focus(view.panes.composer)
    elif view.attaching.decline() or outbox.stop():
        pass
    elif outbox.draft.replaces:
        outbox.clear()
    else:
        view.presenter.clear_notices()


def stop_reply(view: ChatView, _: str) -> None:
    if not view.outbox.stop():
        view.tell(phrase("There is nothing to stop."))


def interrupt(view: ChatView, _: str) -> None:
    panes = (view.reading_pane, view.panes.transcript, view.panes.reasoning)
    selected = next(filter(None, (pane.selected_text() for pane in panes)), "")
    text = selected or view.panes.composer.selected_text
    if text:
        for pane in panes:
            pane.unselect()
        copy_text(view, text, phrase("The selection"))
    elif view.outbox.stop():
        pass
    elif view.outbox.draft:
        view.outbox.clear()
        view.presenter.clear_notices()
        view.tell(phrase("Cleared. {key} brings it back.", key=view.keymap.label("recall_older")))
    elif view.last_interrupt and time.monotonic() - view.last_interrupt < _SECOND_PRESS:
        view.perform("quit")
    else:
        view.last_interrupt = time.monotonic()
        view.tell(phrase("Press {key} again to quit.", key=view.keymap.label("interrupt")))


def recall(step: int, view: ChatView, _: str) -> None:
    composer = view.panes.composer
    if view.recall.browsing or not view.outbox.draft:
        view.recall.step(step)
    elif step > 0:
        composer.action_cursor_up()
    else:
        composer.action_cursor_down()


def retry(view: ChatView, how: str) -> None:
    chat = view.chat
    choices = from_word(chat, "+".join(how.split())) if how else {}
    route = chat.checked(choices)
    prompt = chat.prompt_to_answer(view.panes.transcript.current[0].id)
    if route.params.provider != chat.route.params.provider:
        view.tell(destination(route))
    stale = outdated(chat, prompt.id)
    if stale:
        view.spawn(_offer_to_send_again(view, prompt, stale, choices))
    else:
        chat.retry(prompt.id, choices)
        view.panes.transcript.go(None)


async def _offer_to_send_again(
    view: ChatView, prompt: Turn, stale: Outdated, choices: Choices
) -> None:
    from minichat.ui.dialogs.picker import Choice, Picker

    changes = ", ".join(_spelled(name, value) for name, value in stale.changes.items())
    again = phrase("Send {names} again with {changes}", names=stale.names, changes=changes)
    offers = [Choice(True, again), Choice(False, phrase("Keep what was sent"))]
    picked = await view.ask(Picker(phrase("Answer again"), offers, searches=False))
    if not picked:
        return
    if picked.value:
        await send_again(view.outbox, prompt, stale, view.chat.checked(choices))
    else:
        view.chat.retry(prompt.id, choices)
    view.panes.transcript.go(None)


def _spelled(name: str, value: object) -> str:
    """A parameter as its command would set it."""
    if isinstance(value, bool):
        value = "on" if value else "off"
    elif isinstance(value, float):
        value = f"{value:g}"
    return f"{name.replace('_', ' ')} {value or 'default'}"


def edit(view: ChatView, _: str) -> None:
    prompt = view.chat.conversation.prompt_of(view.panes.transcript.current[0].id)
    if prompt:
        view.outbox.edit(prompt)
        view.panes.move_focus(view.panes.composer)


def apply_remedy(view: ChatView, _: str) -> None:
    chat = view.chat
    if chat.cost_check.question:
        chat.cost_check.accept()
        return
    if view.attaching.offer:
        view.attaching.accept()
        return
    if view.presenter.agents_text and not (chat.branch or chat.conversation.project):
        view.spawn(start_from_agents_file(view))
        return
    offered = remedy(chat)
    if not offered:
        raise UsageError("Nothing is on offer. This key follows a reply that ended badly.")
    if not offered.apply:
        compact(view, "")
        return
    offered.apply()
    if offered.to_reword:
        view.outbox.put(Draft.of(offered.to_reword) + view.outbox.draft)
    view.panes.transcript.go(None)


def compact(view: ChatView, focus: str) -> None:
    from minichat.chat.compact import compact, earlier_files

    async def ask_first() -> None:
        keep = await _files_to_keep(view, files)
        if keep is not None:
            compact(view.chat, focus, keep)

    files = earlier_files(view.chat)
    if files:
        view.spawn(ask_first())
    else:
        compact(view.chat, focus)
    view.panes.transcript.go(None)


async def _files_to_keep(view: ChatView, files: list[Attachment]) -> list[Attachment] | None:
    from minichat.chat.context import part_tokens
    from minichat.ui.dialogs.picker import BOXES, Choice, Picker, matching

    ticked = {n for n, file in enumerate(files) if file.fingerprint}  # the project's
    vision, stand_ins = view.chat.route.family.vision, view.chat.conversation.stand_ins

    def choices() -> list[Choice]:
        rows = [Choice(None, phrase("Compact, and keep only the ticked attachments"))]
        for n, file in enumerate(files):
            note = about_tokens(part_tokens(file.as_sent(stand_ins), vision))
            rows.append(Choice(n, file.name, note, BOXES[n in ticked]))
        return rows

    def choose(choice: Choice) -> None:
        if choice.value is None:
            picker.close(choice)
        else:
            ticked.symmetric_difference_update({choice.value})
            picker.reload()

    picker = Picker(
        phrase("The model will no longer see these attachments, unless you keep them"),
        matching(choices),
        [("Enter", tr("compact, or tick"))],
        actions={"enter": choose},
        searches=False,
    )
    if not await view.ask(picker):
        return None
    return [files[n] for n in sorted(ticked)]


def compare(view: ChatView, _: str) -> None:
    """Of the message and the chips that come with the command, or else of the last prompt."""
    from minichat.chat.compare import Comparison, read_command
    from minichat.ui.dialogs.compare import Compare

    chat, outbox, draft = view.chat, view.outbox, view.outbox.draft
    ways, message_start = read_command(chat, draft.text)
    comparison = Comparison(chat, ways)

    async def pick(prompt: Turn) -> None:
        views, tabs = view.presenter.turn_views, view.panes.tabs.twin()
        copy_code = partial(copy_code_of, view)
        lane = await view.ask(Compare(chat, views, comparison, prompt, tabs, copy_code))
        if lane:
            comparison.pick(lane)
        else:
            comparison.abandon()
        view.panes.transcript.go(None)

    async def answer(prompt: Turn) -> Turn | None:
        view.spawn(pick(prompt))
        return await comparison.run(prompt)

    async def answer_again(prompt: Turn) -> Turn | None:
        await chat.cost_check.confirm(prompt, routes)
        return await answer(prompt)

    routes = tuple(lane.route for lane in comparison.lanes)
    if draft.text[message_start:] or draft.chips or outbox.jobs:
        view.attaching.send(Sending(message_start, answer, routes))
    elif not chat.branch:
        raise UsageError("Add a message to compare, as in: /compare low max Why is the sky blue?")
    else:
        chat.start(answer_again(chat.prompt_to_answer()))
        outbox.put(Draft(replaces=draft.replaces))


def quote(view: ChatView, _: str) -> None:
    pane = view.panes.reasoning if view.panes.reasoning.selection else view.panes.transcript
    text = pane.selected_text().strip()
    if not text:
        raise UsageError("Select some text first: drag, or press v in a pane.")
    pane.unselect()
    quoted = "".join(f"> {line}\n" for line in text.splitlines())
    view.outbox.put(view.outbox.draft + Draft(quoted + "\n"))
    view.panes.move_focus(view.panes.composer)


async def external_editor(view: ChatView, _: str) -> None:
    from minichat.system.editor import edit_text

    outbox = view.outbox
    text = outbox.draft.text
    failure = None
    with view.app.suspend():
        try:
            text = await asyncio.to_thread(edit_text, text)  # replies go on meanwhile
        except MinichatError as error:  # Textual comes back only from a block that ends well
            failure = error
    view.app.refresh()
    if failure:
        raise failure
    if text != outbox.draft.text:
        outbox.put(outbox.draft.rewritten(text))
        view.attaching.show_mentions()

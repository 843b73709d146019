"""Writing, sending, stopping and asking again."""

import time
from typing import TYPE_CHECKING

from minichat.chat.choices import from_word
from minichat.chat.composing.commands import submit
from minichat.core.draft import Draft
from minichat.core.errors import MinichatError, UsageError
from minichat.core.events import Changed, Notice
from minichat.ui.commands.reading import copy_text

if TYPE_CHECKING:
    from minichat.ui.app import ChatApp

_SECOND_PRESS = 2.0


def send(app: "ChatApp", _: str) -> None:
    composer, outbox = app.main.composer, app.chat.outbox
    if composer.before_cursor.endswith("\\"):
        composer.action_delete_left()
        composer.type("\n")
        return
    app.main.clear_notices()
    composer.offer([])
    typed, commands = outbox.draft, app.keymap.commands
    if not (command := submit(app.chat, {name: each.argument for name, each in commands.items()})):
        app.main.transcript.go(None)
        return
    name, argument = command
    try:
        app.start(commands[name].id, argument)
    except MinichatError:
        if argument:
            outbox.put(typed)  # so that a slip can be mended
        raise


def newline(app: "ChatApp", _: str) -> None:
    app.main.composer.type("\n")


def stop(app: "ChatApp", _: str) -> None:
    """Esc undoes the innermost thing first."""
    main, outbox = app.main, app.chat.outbox
    if any([main.transcript.dismiss(), main.reasoning.dismiss()]):
        main.status.update()
    elif main.reasoning.is_full:
        app.perform("zoom")
    elif main.focus_on is not main.composer:
        main.move_focus(main.composer)
    elif app.chat.stop():
        pass
    elif outbox.draft.replaces:
        outbox.clear()
    else:
        main.clear_notices()


def stop_reply(app: "ChatApp", _: str) -> None:
    if not app.chat.stop():
        app.tell("There is nothing to stop.")


def interrupt(app: "ChatApp", _: str) -> None:
    panes = (app.pane, app.main.transcript, app.main.reasoning)
    selected = next(filter(None, (pane.selected_text() for pane in panes)), "")
    if text := selected or app.main.composer.selected_text:
        for pane in panes:
            pane.unselect()
        copy_text(app, text, "The selection")
    elif app.chat.stop():
        pass
    elif app.chat.outbox.draft:
        app.chat.outbox.clear()
        app.main.clear_notices()
        app.tell(f"Cleared. {app.keymap.long_label('recall_older')} brings it back.")
    elif time.monotonic() - app.last_interrupt < _SECOND_PRESS:
        app.exit()
    else:
        app.last_interrupt = time.monotonic()
        app.tell(f"Press {app.keymap.long_label('interrupt')} again to quit.")


def recall(step: int, app: "ChatApp", _: str) -> None:
    composer = app.main.composer
    if app.recall.browsing or not app.chat.outbox.draft:
        app.recall.step(step)
    else:
        if step > 0:
            composer.action_cursor_up()
        else:
            composer.action_cursor_down()


def retry(app: "ChatApp", how: str) -> None:
    choices = from_word(app.chat, "+".join(how.split())) if how else {}
    app.chat.retry(app.main.transcript.current[0].id, choices)
    app.main.transcript.go(None)


def edit(app: "ChatApp", _: str) -> None:
    if prompt := app.chat.conversation.prompt_of(app.main.transcript.current[0].id):
        app.chat.outbox.edit(prompt)
        app.main.move_focus(app.main.composer)


def apply_remedy(app: "ChatApp", _: str) -> None:
    if not (remedy := app.remedy()):
        raise UsageError(
            "There is nothing to put right: this key follows a reply that ended badly."
        )
    remedy.apply()
    app.main.transcript.go(None)


def compact(app: "ChatApp", focus: str) -> None:
    from minichat.chat.compact import compact

    compact(app.chat, focus)
    app.main.transcript.go(None)


def compare(app: "ChatApp", words: str) -> None:
    from minichat.chat.compare import Comparison
    from minichat.ui.screens.compare import Compare

    prompt, comparison = app.chat.prompt_to_answer(), Comparison(app.chat, words.split())

    async def pick() -> None:
        if lane := await app.ask(Compare(comparison, prompt.text)):
            comparison.pick(lane)
        else:
            comparison.abandon()
        app.main.transcript.go(None)

    app.spawn(pick())


def quote(app: "ChatApp", _: str) -> None:
    main = app.main
    pane = main.reasoning if main.reasoning.selection else main.transcript
    if not (text := pane.selected_text().strip()):
        raise UsageError("Select some text first: drag, or press v in a pane.")
    pane.unselect()
    quoted = "".join(f"> {line}\n" for line in text.splitlines())
    app.chat.outbox.put(app.chat.outbox.draft + Draft(quoted + "\n"))
    main.move_focus(main.composer)


def external_editor(app: "ChatApp", _: str) -> None:
    from minichat.chat.composing.editor import edit_text

    outbox = app.chat.outbox
    text, failure = outbox.draft.text, None
    with app.suspend():
        try:
            text = edit_text(text)
        except MinichatError as error:  # Textual comes back only from a block that ends well
            failure = Notice(str(error), "error")
    outbox.put(outbox.draft.rewritten(text) if text != outbox.draft.text else outbox.draft)
    app.workspace.emit(failure or Changed())

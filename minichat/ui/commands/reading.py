"""Moving about in what was said, and copying it."""

import asyncio

from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.render.viewport import START
from minichat.ui.base import app_of
from minichat.ui.view import ChatView


def copy_text(view: ChatView, text: str, what: str) -> None:
    from minichat.system.clipboard import copy

    async def run() -> None:
        outcome = await asyncio.to_thread(copy, text, app_of(view).write_terminal)
        view.tell(phrase("{what}: {outcome}", what=what, outcome=outcome))

    if not text:
        raise UsageError("There is nothing to copy here.")
    view.spawn(run())


def yank(view: ChatView, _: str) -> None:
    text = view.reading_pane.selected_text()
    if text:
        view.reading_pane.unselect()
        what = phrase("The selection")
    elif view.reading_pane is view.reasoning:
        text, what = view.reasoning.text, phrase("The reasoning")
    else:
        sources = (view.turn_views.answer(turn).source for turn in view.transcript.current)
        text = "\n\n".join(filter(str.strip, sources))
        what = phrase("The message")
    copy_text(view, text, what)


def copy_code(view: ChatView, number: str) -> None:
    if not number:
        return yank(view, "")
    code, count = code_block(view, number)
    return copy_text(
        view, code, phrase("Code block {number} of {count}", number=number, count=count)
    )


def code_block(view: ChatView, number: str) -> tuple[str, int]:
    """That block of the selected answer, and how many it has."""
    answer = view.transcript.current_answer
    blocks = [code for turn in answer for code in view.turn_views.answer(turn).code_blocks]
    if not blocks:
        raise UsageError("There is no code block {number}: this answer has none.", number=number)
    if not (number.isdecimal() and 1 <= int(number) <= len(blocks)):
        raise UsageError(
            "There is no code block {number}: this answer has {count}.",
            number=number,
            count=len(blocks),
        )
    return blocks[int(number) - 1], len(blocks)


def step_message(step: int, view: ChatView, _: str) -> None:
    if view.reading_pane is view.transcript and not view.reading_pane.selection:
        view.transcript.step(step)
        view.fill_reasoning()
    else:
        view.reading_pane.step_row(step)


def top(view: ChatView, _: str) -> None:
    transcript = view.transcript
    view.reading_pane.go(START)
    if view.reading_pane is transcript and transcript.messages:
        transcript.select(transcript.messages[0][0].id)


def bottom(view: ChatView, _: str) -> None:
    view.reading_pane.go(None)
    if view.reading_pane is view.transcript:
        view.transcript.select("")


def find(view: ChatView, query: str) -> None:
    pane = view.reading_pane
    if pane in (view.transcript, view.reasoning):
        view.move_focus(pane)
    pane.find(query)
    pane.typing = not query


def expand(view: ChatView, _: str) -> None:
    if view.transcript.selected_link:
        view.perform("view")
    else:
        view.toggle_folds(view.transcript.folds())


def toggle_reasoning(view: ChatView, _: str) -> None:
    view.toggle_reasoning()


def zoom(view: ChatView, _: str) -> None:
    view.reasoning_is_full = not view.reasoning_is_full
    view.arrange_panes()
    view.move_focus(view.reasoning if view.reasoning_is_full else view.composer)


def toggle_sidebar(view: ChatView, _: str) -> None:
    view.show_sidebar(not view.sidebar.display)


def show_settings(view: ChatView, _: str) -> None:
    view.show_sidebar(True)
    path = view.workspace.settings.home.config_file
    view.tell(
        phrase("/defaults keeps these parameters. The other settings are in {path}", path=path)
    )

"""Moving about in what was said, and copying it."""

import asyncio
from collections.abc import Sequence

from minichat.chat.start import remember_sidebar
from minichat.core.errors import UsageError
from minichat.core.language import phrase
from minichat.core.turns import Turn
from minichat.render.viewport import START
from minichat.ui.base_app import app_of
from minichat.ui.chat_screen.view import ChatView
from minichat.ui.widgets.welcome import FIRST_RECENT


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
    elif view.reading_pane is view.panes.reasoning:
        text, what = view.panes.reasoning.text, phrase("The reasoning")
    else:
        sources = (
            view.presenter.turn_views.answer(turn).source for turn in view.panes.transcript.current
        )
        text = "\n\n".join(filter(str.strip, sources))
        what = phrase("The message")
    copy_text(view, text, what)


def copy_code(view: ChatView, number: str) -> None:
    if number:
        copy_code_of(view, view.panes.transcript.current_answer, number)
    else:
        yank(view, "")


def copy_code_of(view: ChatView, answer: Sequence[Turn], number: str) -> None:
    code, count = code_block(view, answer, number)
    copy_text(view, code, phrase("Code block {number} of {count}", number=number, count=count))


def code_block(view: ChatView, answer: Sequence[Turn], number: str) -> tuple[str, int]:
    """That block of an answer, and how many it has."""
    blocks = [
        code for turn in answer for code in view.presenter.turn_views.answer(turn).code_blocks
    ]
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
    if view.reading_pane is view.panes.transcript and not view.reading_pane.selection:
        view.panes.transcript.step(step)
        view.presenter.fill_reasoning()
    else:
        view.reading_pane.step_row(step)


def top(view: ChatView, _: str) -> None:
    transcript = view.panes.transcript
    view.reading_pane.go(START)
    if view.reading_pane is transcript and transcript.messages:
        transcript.select(transcript.messages[0][0].id)


def bottom(view: ChatView, _: str) -> None:
    view.reading_pane.go(None)
    if view.reading_pane is view.panes.transcript:
        view.panes.transcript.select("")


def find(view: ChatView, query: str) -> None:
    pane = view.reading_pane
    if pane in (view.panes.transcript, view.panes.reasoning):
        view.panes.move_focus(pane)
    pane.find(query)
    pane.typing = not query


def expand(view: ChatView, _: str) -> None:
    if view.panes.transcript.selected_link:
        view.perform("view")
    else:
        view.toggle_folds(view.panes.transcript.folds())


def toggle_reasoning(view: ChatView, _: str) -> None:
    view.panes.toggle_reasoning()


def zoom(view: ChatView, _: str) -> None:
    view.panes.reasoning_is_full = not view.panes.reasoning_is_full
    view.panes.arrange()
    view.panes.move_focus(
        view.panes.reasoning if view.panes.reasoning_is_full else view.panes.composer
    )


def toggle_sidebar(view: ChatView, _: str) -> None:
    view.panes.show_sidebar(shown=not view.panes.sidebar.display)
    remember_sidebar(view.workspace, is_open=view.panes.sidebar.display)


async def open_recent(view: ChatView, digit: str) -> None:
    """A row of the start page. Where that has no such row, the whole history."""
    listed = [] if view.chat.conversation.turns else view.presenter.recent or []
    chosen = dict(enumerate(listed, FIRST_RECENT)).get(int(digit or FIRST_RECENT))
    if not chosen:
        view.perform("history")
    elif chosen.kind == "project":
        view.perform("project", chosen.id)
    else:
        await view.open_chats.open_chat(chosen.id)


def show_settings(view: ChatView, _: str) -> None:
    view.panes.show_sidebar(shown=True)
    path = view.workspace.settings.home.config_file
    view.tell(
        phrase("/defaults keeps these parameters. The other settings are in {path}", path=path)
    )

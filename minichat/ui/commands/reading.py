"""Moving about in what was said, and copying it."""

import asyncio
from typing import TYPE_CHECKING

from minichat.core.errors import UsageError
from minichat.render.viewport import START

if TYPE_CHECKING:
    from minichat.ui.app import ChatApp


def copy_text(app: "ChatApp", text: str, what: str) -> None:
    from minichat.chat.clipboard import copy

    async def run() -> None:
        app.tell(f"{what}: {await asyncio.to_thread(copy, text, app.write_terminal)}")

    if not text:
        raise UsageError("There is nothing to copy here.")
    app.spawn(run())


def yank(app: "ChatApp", _: str) -> None:
    main = app.main
    if text := app.pane.selected_text():
        app.pane.unselect()
        what = "The selection"
    elif app.pane is main.reasoning:
        text, what = main.reasoning.text, "The reasoning"
    else:
        sources = (app.views.answer(turn).source for turn in main.transcript.current)
        text = "\n\n".join(filter(str.strip, sources))
        what = "The message"
    copy_text(app, text, what)


def copy_code(app: "ChatApp", number: str) -> None:
    if not number:
        return yank(app, "")
    answer = app.main.transcript.current_answer
    blocks = [code for turn in answer for code in app.views.answer(turn).code_blocks]
    if not (number.isdecimal() and 1 <= int(number) <= len(blocks)):
        raise UsageError(
            f"There is no code block {number}: this answer has {len(blocks) or 'none'}."
        )
    return copy_text(app, blocks[int(number) - 1], f"Code block {number} of {len(blocks)}")


def next_pane(app: "ChatApp", _: str) -> None:
    main = app.main
    order = [widget for widget in main.tab_order if widget.display]
    main.move_focus(order[(order.index(main.focus_on) + 1) % len(order)])


def step_message(step: int, app: "ChatApp", _: str) -> None:
    if app.pane is app.main.transcript and not app.pane.selection:
        app.main.transcript.step(step)
    else:
        app.pane.step_row(step)


def top(app: "ChatApp", _: str) -> None:
    transcript = app.main.transcript
    app.pane.go(START)
    if app.pane is transcript and transcript.messages:
        transcript.select(transcript.messages[0][0].id)


def bottom(app: "ChatApp", _: str) -> None:
    app.pane.go(None)
    if app.pane is app.main.transcript:
        app.main.transcript.select("")


def find(app: "ChatApp", query: str) -> None:
    main, pane = app.main, app.pane
    if pane in (main.transcript, main.reasoning):
        main.move_focus(pane)
    pane.find(query)
    pane.typing = not query


def expand(app: "ChatApp", _: str) -> None:
    app.main.transcript.toggle(app.main.transcript.folds())


def toggle_reasoning(app: "ChatApp", _: str) -> None:
    pane = app.main.reasoning
    pane.is_open, pane.is_full = not pane.is_open, False
    app.main.arrange_panes()


def zoom(app: "ChatApp", _: str) -> None:
    main = app.main
    main.reasoning.is_open, main.reasoning.is_full = True, not main.reasoning.is_full
    main.arrange_panes()
    main.move_focus(main.reasoning if main.reasoning.is_full else main.composer)


def toggle_sidebar(app: "ChatApp", _: str) -> None:
    main = app.main
    main.wants_sidebar = not main.sidebar.display
    main.arrange_panes()
    if main.wants_sidebar:
        main.move_focus(main.sidebar)

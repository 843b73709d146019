"""Asking the user to approve one tool call."""

import time
from collections.abc import Awaitable, Callable, Sequence

from textual.app import ComposeResult

from minichat.chat.approvals import Question, Verdict
from minichat.core.events import Notice
from minichat.core.language import joined, phrase, tr, translated
from minichat.core.text import one_line, visible
from minichat.render.layout import BLANK
from minichat.render.rows import Row, Span
from minichat.render.sections import Prose
from minichat.render.transcript.turns import pretty_arguments
from minichat.render.wrap import cells, wrap
from minichat.ui.base_app import app_of
from minichat.ui.dialogs.dialog import Dialog
from minichat.ui.dialogs.input_dialog import InputDialog
from minichat.ui.widgets.pane import Pane

# A key counts as an answer only when the question has been up a moment and typing has stopped.
SHOWN_FOR, TYPING_PAUSE = 0.4, 1.5


async def verdict_of(
    answer: str | None, ask: Callable[[InputDialog], Awaitable[str | None]]
) -> Verdict:
    match answer:
        case "y":
            return Verdict("once")
        case "a":
            return Verdict("tool")
        case "f":
            return Verdict("file_tools")
        case "m":
            note = await ask(
                InputDialog(tr("A note to the model"), tr("Say why not, or what to do."))
            )
            return Verdict("no", note or "")
    return Verdict("no")


def _answers(question: Question) -> dict[str, str]:
    answers = {"y": tr("once")}
    if not question.private:
        answers["a"] = tr("always")
        if not question.server:
            answers["f"] = tr("always, all file tools")
    return answers | {"n": tr("no"), "m": tr("no, with a note")}


class Approval(Dialog[str]):
    answers_by_letter = True

    def __init__(
        self,
        question: Question,
        host: str,
        edit_draft: Callable[[str, str], Awaitable[None]],
        paste_in_draft: Callable[[str], None],
    ) -> None:
        call, server = question.call, question.server
        self._private = question.private
        self._answers = _answers(question)
        title = tr("Run {tool}?", tool=call.name)
        if server:
            title = tr("Run {tool} on the server {server}?", tool=call.name, server=server)
        super().__init__(title, [*self._answers.items(), ("Esc", tr("stop"))])
        # These are called at once, not posted, so that typing reaches the draft in order.
        self._edit_draft = edit_draft
        self._paste_in_draft = paste_in_draft
        self._host = host
        self._since = time.monotonic()
        self._arguments = Prose(visible(pretty_arguments(call.arguments)), plain=True)
        self.pane = self._pane = Pane()
        self._pane.show([self._arguments], from_top=True)

    def body(self) -> ComposeResult:
        rows = sum(cells([Span(line)]) // 70 + 1 for line in self._arguments.source.split("\n"))
        self._pane.styles.height = height = max(min(rows, self.app.size.height - 10), 1)
        if rows > height:
            self.notice = Notice(phrase("The arguments go on below: scroll with ↓."), "warning")
        yield self._pane

    def head_rows(self, width: int) -> Sequence[Row]:
        rows = [*super().head_rows(width)]
        if self._private:
            rows += wrap([Span(translated(self._private.warning), "warning")], width)
        notes = [tr("Its result will be sent to {host}.", host=one_line(self._host))]
        if not self._private:
            notes.append(tr("“Always” holds for this chat, in this folder."))
        return [*rows, *wrap([Span(translated(joined(" ", notes)), "muted")], width), BLANK]

    def paste(self, text: str) -> None:
        self._paste_in_draft(text)

    def on_screen_resume(self) -> None:
        self._since = time.monotonic()  # it may have waited behind another chat

    async def own_key(self, key: str, text: str) -> bool:
        now = time.monotonic()
        ready = now - self._since >= SHOWN_FOR and now - app_of(self).last_typed >= TYPING_PAUSE
        if ready and text.lower() in self._answers:
            self.close(text.lower())
        elif text or key == "backspace":
            await self._edit_draft(key, text)
            self.set_notice(Notice(phrase("What you type goes to your draft. Pause, then answer.")))
        return bool(text)

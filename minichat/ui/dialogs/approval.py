"""Asking the user to approve one tool call."""

import time
from collections.abc import Awaitable, Callable, Sequence

from textual.app import ComposeResult

from minichat.chat.approvals import Question, Verdict
from minichat.core.events import Notice
from minichat.core.language import blank, phrase, tr, translated
from minichat.core.parts import parse_arguments
from minichat.core.text import one_line
from minichat.render.arguments import argument_sections, text_sections
from minichat.render.layout import BLANK, button_rows, hint, spread
from minichat.render.rows import Row, Span
from minichat.render.sections import Drawn
from minichat.render.wrap import wrap
from minichat.ui.base_app import app_of
from minichat.ui.dialogs.dialog import FRAME_COLUMNS, FRAME_ROWS, WIDTH, Dialog
from minichat.ui.dialogs.input_dialog import InputDialog
from minichat.ui.widgets.pane import Pane

# A key counts as an answer only when the question has been up a moment and typing has stopped.
SHOWN_FOR, TYPING_PAUSE = 0.4, 1.5

_LONGEST_IN_SENTENCE = 60  # characters
# For each file tool, the argument that its sentence names.
_SENTENCES = {
    "read_file": ("path", blank("Let the model read “{value}”?")),
    "list_files": ("path", blank("Let the model list the files in “{value}”?")),
    "search_files": ("pattern", blank("Let the model search your files for “{value}”?")),
}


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
    answers = {"y": tr("Yes")}
    if not question.private:
        answers["a"] = tr("Always")
        if not question.server:
            answers["f"] = tr("Always, all file tools")
    return answers | {"n": tr("No"), "m": tr("No, with a note")}


def _worded(question: Question) -> tuple[str, list[Drawn]]:
    """The question as a sentence, and every argument that the sentence doesn't hold."""
    call, server = question.call, question.server
    sentence = tr("Let the model run {tool}?", tool=call.name)
    if server:
        sentence = tr(
            "Let the model run {tool} on the server {server}?", tool=call.name, server=server
        )
    arguments = parse_arguments(call.arguments)
    if arguments is None:
        return sentence, text_sections(call.arguments)
    if not server and call.name in _SENTENCES:
        name, worded = _SENTENCES[call.name]
        value = arguments.get(name)
        if call.name == "list_files" and name not in arguments:
            sentence = tr("Let the model list the files in this folder?")
        elif isinstance(value, str) and value == one_line(value, _LONGEST_IN_SENTENCE):
            sentence = translated(worded(value=arguments.pop(name)))
    return sentence, argument_sections(arguments)


class Approval(Dialog[str]):
    answers_by_letter = True

    def __init__(
        self,
        question: Question,
        host: str,
        edit_draft: Callable[[str, str], Awaitable[None]],
        paste_in_draft: Callable[[str], None],
    ) -> None:
        self._private = question.private
        self._answers = _answers(question)
        sentence, self._arguments = _worded(question)
        super().__init__(sentence, list(self._answers.items()))
        # These are called at once, not posted, so that typing reaches the draft in order.
        self._edit_draft = edit_draft
        self._paste_in_draft = paste_in_draft
        self._host = host
        self._since = time.monotonic()
        self.pane = self._pane = Pane()
        self._pane.show(self._arguments, from_top=True)

    def body(self) -> ComposeResult:
        width = min(self.app.size.width, WIDTH) - FRAME_COLUMNS
        room = max(self.app.size.height - FRAME_ROWS, 1)
        rows = sum(len(section.rows(width)) for section in self._arguments[: room + 1])
        self._pane.set_height(min(rows, room))
        if rows > room:
            self.notice = Notice(phrase("The arguments go on below: scroll with ↓."), "warning")
        yield self._pane

    def head_rows(self, width: int) -> Sequence[Row]:
        rows = [*super().head_rows(width)]
        if self._private:
            rows += wrap([Span(translated(self._private.warning), "warning")], width)
        notes = [tr("Its result will be sent to {host}.", host=one_line(self._host))]
        if not self._private:
            notes.append(tr("“Always” holds for this chat, in this folder."))
        rows += [row for note in notes for row in wrap([Span(note, "muted")], width)]
        return [*rows, BLANK] if self._arguments else rows

    def key_rows(self, width: int) -> Sequence[Row]:
        return [*button_rows(self.key_hints, width), spread([], hint("Esc", tr("stop")), width)]

    def paste(self, text: str) -> None:
        self._paste_in_draft(text)

    def on_screen_resume(self) -> None:
        self._since = time.monotonic()  # it may have waited behind another chat

    @property
    def _was_seen(self) -> bool:
        return time.monotonic() - self._since >= SHOWN_FOR

    def clicked(self, label: str) -> None:
        """A click is no typing, but it may have been meant for what was here before."""
        if label not in self._answers:
            super().clicked(label)
        elif self._was_seen:
            self.close(label)

    async def own_key(self, key: str, text: str) -> bool:
        has_paused = time.monotonic() - app_of(self).last_typed >= TYPING_PAUSE
        if self._was_seen and has_paused and text.lower() in self._answers:
            self.close(text.lower())
        elif text or key == "backspace":
            await self._edit_draft(key, text)
            self.set_notice(Notice(phrase("What you type goes to your draft. Pause, then answer.")))
        return bool(text)

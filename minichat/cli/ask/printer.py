"""How `ask` shows a chat's events."""

import os
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from minichat.cli.console import is_terminal
from minichat.cli.output import OutputError, complain, write, write_out
from minichat.config.providers_and_models import family_of
from minichat.config.settings import Settings
from minichat.core.events import Ended, Event, Grew, Notice, Progress, Started
from minichat.core.language import joined, phrase, translated
from minichat.core.text import one_line, printable, progress_bar, short_count
from minichat.core.tokens import estimate_tokens
from minichat.core.turns import Turn
from minichat.wording.models import reroute_notice
from minichat.wording.problems import worded

if TYPE_CHECKING:
    from minichat.cli.ask.live_markdown import LiveMarkdown


class Printer:
    def __init__(
        self, settings: Settings, *, answer: bool, reasoning: bool, quiet: bool = False
    ) -> None:
        """`answer` and `reasoning` say which of the two are printed as they come."""
        self._answer = answer
        self._reasoning = reasoning
        self._quiet = quiet
        self._markdown: LiveMarkdown | None = None
        if answer and is_terminal(sys.stdout) and os.environ.get("TERM") != "dumb":
            from minichat.cli.ask import live_markdown

            self._markdown = live_markdown.LiveMarkdown(settings)
        self._text: list[str] = []  # of the present turn
        self._has_spoken = False  # whether the present turn has said more than white space
        self._leading_space = ""  # held back until it has
        self._settings = settings
        self._waits = False  # whether text is kept back while it may turn out to be reasoning
        self._doubtful: list[str] = []  # that text
        self._logged: set[str] = set()  # notices that are given only once
        self._searches_named: set[int] = set()  # by their place in the present turn
        self._wrote = False  # some of the answer is on stdout
        self._status = False  # stderr's last line is a status, to be erased
        self._mid_thought = False  # stderr's last line is reasoning, to be ended
        self._thought = 0  # tokens

    def end(self) -> None:
        with suppress(OutputError):
            self._clear()
        if self._markdown:
            self._markdown.end()

    def show(self, event: Event) -> None:
        match worded(event, "shell"):
            case Started(turn):
                self._forget_text()
                self._searches_named = set()
                self._waits = self._must_wait(turn)
                self._set_status(phrase("Waiting"))
            case Grew() as news:
                self._grew(news)
            case Ended(turn):
                self._release()
                self._ended(turn)
            case Notice(text, "information"):
                self._inform(text)
            case Notice(text):
                self._note(text)
            case Progress(label, fraction, until):
                self._progress(label, fraction, until)

    def _must_wait(self, turn: Turn) -> bool:
        """A pipe can't take text back, and a self-hosted server may tag only reasoning's end."""
        if not turn.params or is_terminal(sys.stdout):
            return False
        provider = self._settings.providers.get(turn.params.provider)
        thinks = family_of(turn.params.model).known  # other models stream as they come
        return bool(provider and provider.open_ended and thinks)

    def _grew(self, news: Grew) -> None:
        if news.retracts:
            if self._answer and self._has_spoken:
                self._note(phrase("The text so far was the model's reasoning. Its answer follows."))
            self._doubtful = []
            self._forget_text()
        self._think(news.reasoning)
        for n, search in enumerate(news.searches):
            if search.query and n not in self._searches_named:
                self._searches_named.add(n)
                self._inform(phrase("Searching the web: {query}", query=search.query))
        self._doubtful.append(news.text)
        if news.unsure and self._waits:
            self._set_status(phrase("Receiving"))
        else:
            self._release()

    def _forget_text(self) -> None:
        self._text = []
        self._has_spoken = False
        self._leading_space = ""

    def _release(self) -> None:
        text = "".join(self._doubtful)
        self._doubtful = []
        self._say(text)

    def _think(self, text: str) -> None:
        if text and self._reasoning:
            if not self._mid_thought:
                self._clear()
            write(sys.stderr, printable(text))
            self._mid_thought = True
        elif text:
            self._thought += estimate_tokens(text)
            self._set_status(
                phrase("Thinking · ~{thought} tokens", thought=short_count(self._thought))
            )

    def _say(self, text: str) -> None:
        self._text.append(text)
        if not self._has_spoken:
            # A round that says nothing but white space adds nothing to the answer.
            text = self._leading_space + text
            if not text.strip():
                self._leading_space = text
                return
            self._has_spoken = True
            if self._wrote:
                text = "\n\n" + text
        if text and self._answer:
            self._clear()
            self._wrote = True
            if self._markdown:
                self._markdown.append(text)
            else:
                write_out(text)

    def _ended(self, turn: Turn) -> None:
        self._clear()
        if turn.role == "assistant" and self._answer and turn.text != "".join(self._text):
            self._note(
                phrase("The server corrected the answer after streaming it. The saved one differs.")
            )
        notice = reroute_notice(turn)
        if notice and notice not in self._logged:
            self._logged.add(notice)
            self._note(notice)
        for call in turn.calls:
            self._inform(
                phrase(
                    "Tool call: {name} {arguments}",
                    name=one_line(call.name),
                    arguments=one_line(call.arguments, 100),
                )
            )
        for result in turn.results:
            if result.state == "failed":
                self._note(phrase("The call failed: {text}", text=one_line(result.text)))

    def _progress(self, label: str, fraction: float | None, until: float | None) -> None:
        if until:
            seconds = until - time.monotonic()
            self._inform(joined(" ", [label, phrase("Waiting {seconds:.0f} s.", seconds=seconds)]))
        elif not label:
            self._clear()
        elif is_terminal(sys.stderr):
            bar = "" if fraction is None else f"{progress_bar(fraction)} "
            self._set_status(bar + translated(label))
        elif fraction is not None and label not in self._logged:
            # A log gets one line for long work, and none for a passing step.
            self._logged.add(label)
            self._inform(label)

    def _inform(self, text: str) -> None:
        if not self._quiet:
            self._note(text)

    def _note(self, text: str) -> None:
        self._clear()
        if self._markdown:
            self._markdown.end()
        complain(text)

    def _set_status(self, text: str) -> None:
        if self._quiet:
            return
        if is_terminal(sys.stderr) and not (self._markdown and self._markdown.open):
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            write(sys.stderr, f"\r\x1b[K{one_line(translated(text), width // 2 + 10)}")
            self._status = True

    def _clear(self) -> None:
        if self._status or self._mid_thought:
            write(sys.stderr, "\r\x1b[K" if self._status else "\n")
            self._status = self._mid_thought = False

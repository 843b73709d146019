"""The title line and the status line."""

from collections.abc import Sequence

from minichat.chat.answering.live import Live
from minichat.core.text import one_line, short_time
from minichat.render.layout import hints, spread
from minichat.render.rows import Row, Span
from minichat.render.turns import depth_label
from minichat.render.wrap import cells, fit
from minichat.ui.widgets.rows import RowsWidget
from minichat.wording.models import model_label

_NOTABLE_SILENCE = 5


class Title(RowsWidget):
    margin = "  "

    def rows(self, width: int, height: int) -> Sequence[Row]:
        chat = self.chat_app.chat
        title = one_line(chat.conversation.title)
        left = [Span("minichat", "accent bold"), Span(f" · {title}" if title else "", "muted")]
        flags = ["scripted demo"] if chat.route.provider.scripted else []
        if not chat.workspace.save:
            flags.append("not saved")
        return [spread(left, [Span(" · ".join(flags), "warning")], width)]


class Status(RowsWidget):
    def rows(self, width: int, height: int) -> Sequence[Row]:
        app = self.chat_app
        params = app.chat.route.params
        facts = [] if app.main.sidebar.display else [model_label(params.model)]
        facts += [app.chat.route.protocol, depth_label(params) or "auto effort"]
        left = [Span(" " + " · ".join(filter(None, facts)), "accent")]
        left += [Span(f" · {fact}", "muted") for fact in self._activity()]
        pairs = [(app.keymap.label(action) or action, verb) for action, verb in self._keys()]
        while pairs and cells(left) + cells(hints(pairs)) + 3 > width:
            # The first key matters most, and is worth the last of the figures.
            if len(pairs) == 1 and len(left) > 1:
                left.pop()
            else:
                pairs.pop()
        gap = Span(" " * (width - cells(left) - cells(hints(pairs))))
        return [fit([*left, gap, *hints(pairs)], width)]

    def _activity(self) -> list[str]:
        chat, main = self.chat_app.chat, self.chat_app.main
        if reply := next(iter(chat.replies.values()), None):
            return live_facts(reply.live)
        turn = chat.conversation.turns.get(chat.conversation.tip or "")
        # Outside the composer, the room goes to that pane's keys.
        if not turn or not turn.timing.first_token or main.focus_on is not main.composer:
            return []
        writing = turn.timing.total - turn.timing.first_token
        rate = [f"{turn.usage.output / writing:.0f} tok/s"] if turn.usage and writing > 0.2 else []
        return [*rate, f"first token {short_time(turn.timing.first_token)}"]

    def _keys(self) -> list[tuple[str, str]]:
        main, chat = self.chat_app.main, self.chat_app.chat
        if main.transcript.selection or main.reasoning.selection:
            return [("interrupt", "copy"), ("quote", "quote")]
        if main.focus_on is main.sidebar:
            return [("←→ Enter", "change"), ("↑↓", "move"), ("back", "back")]
        if main.focus_on is main.reasoning:
            return [("back", "back"), ("find", "find"), ("zoom", "zoom"), ("yank", "copy")]
        if main.focus_on is main.transcript:
            reading = [("yank", "copy"), ("edit", "edit"), ("again", "again"), ("find", "find")]
            return [("back", "back"), ("previous_message", "up"), *reading]
        if chat.busy:
            return [("back", "stop")]
        return [("help", "help"), ("history", "history"), ("sidebar", "parameters")]


def live_facts(live: Live) -> list[str]:
    timing = live.timing
    if not timing.first_token:
        return [f"waiting {timing.total:.0f} s"]
    if live.silence > _NOTABLE_SILENCE:
        return [f"silent for {live.silence:.0f} s"]
    writing = timing.total - timing.first_token
    rate = [f"~{live.tokens / writing:.0f} tok/s"] if writing > 0.3 else []
    return [f"{'thinking' if live.thinking else 'writing'} {timing.total:.0f} s", *rate]

"""The messages that our input parser adds to Textual's own."""

from textual import events
from textual.message import Message


class TerminalReport(Message):
    """The terminal's answer to a query about pictures."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text


class BunchedKey(events.Key):
    """It came in one read with others, so it may be part of a paste that looks like typing."""

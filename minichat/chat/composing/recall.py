"""Stepping back through earlier prompts and cleared drafts."""

from minichat.chat.composing.outbox import Outbox
from minichat.core.draft import Draft
from minichat.store import drafts


class Recall:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._drafts: list[Draft] = []  # what was being typed, and then the newest first
        self._index = 0

    @property
    def browsing(self) -> bool:
        return bool(self._index) and self._drafts[self._index] == self._outbox.draft

    def step(self, step: int) -> None:
        """Go to an older draft with 1, or to a newer one with -1."""
        outbox = self._outbox
        if not self.browsing:
            if step < 0 or outbox.draft:
                return
            if outbox.queue:
                outbox.take_back(outbox.queue[-1:])
                return
            self._drafts = [outbox.draft, *self._earlier()]
            self._index = 0
        self._index = min(max(self._index + step, 0), len(self._drafts) - 1)
        outbox.put(self._drafts[self._index])

    def _earlier(self) -> list[Draft]:
        chat = self._outbox.chat
        turns = chat.conversation.turns.values()
        # With --no-save these two are all there is of this chat.
        own = [(t.created, Draft.of(t)) for t in turns if t.role == "user" and not t.summary]
        cleared = [pair for pair in self._outbox.cleared if pair[0] > drafts.expiry()]
        dated = own + cleared + drafts.recall(chat.workspace.database)
        dated.sort(key=lambda pair: -pair[0])
        newest_first = (draft.without_project_files() for _, draft in dated)
        distinct: dict[object, Draft] = {}
        for draft in filter(None, newest_first):
            distinct.setdefault((draft.text, draft.attachments, draft.pastes), draft)
        return list(distinct.values())

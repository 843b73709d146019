"""What a paste, a drop or an @path in the composer attaches, and what is asked about first."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from minichat.chat.composing.early_chips import EarlyChips
from minichat.chat.composing.outbox import Outbox
from minichat.chat.composing.send_queue import PLAINLY, Sending
from minichat.core.draft import TEXT_LIMIT, Draft, Paste, is_long
from minichat.core.errors import UsageError
from minichat.core.events import Changed
from minichat.core.text import printable, short_size, well_formed

if TYPE_CHECKING:
    from minichat.attach.sources.source import Source
    from minichat.chat.composing.consent import Private


class Offer(Struct, frozen=True):
    """Private files that one key attaches. Until then their paths are only text."""

    files: "tuple[Private, ...]"
    holds: Draft | None = None  # the message that Enter didn't send, for the sake of this question
    how: Sending = PLAINLY  # how that message is to be sent


class Attaching:
    """Owns the open question about private files. It never takes the keyboard to ask it."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._cwd = outbox.chat.workspace.cwd
        self.offer: Offer | None = None
        self.early_chips = EarlyChips(outbox)

    def paste(self, text: str) -> str:
        """Returns what the composer should insert. A long paste becomes a chip, and so does one
        with control characters."""
        from minichat.attach.sources.paths import dropped
        from minichat.chat.composing.consent import is_picture

        if len(text) > TEXT_LIMIT:
            limit = short_size(TEXT_LIMIT)
            raise UsageError(
                "That paste is over {limit}, more than any model reads. Paste less.", limit=limit
            )
        draft = self._outbox.draft
        text = well_formed(text).replace("\r\n", "\n").replace("\r", "\n")
        is_argument = draft.text.startswith("/") or draft.text.endswith(("@", "＠"))
        sources = [] if is_argument else dropped(text, self._cwd)
        if sources:
            all_attached = self.attach_or_ask(sources)
            # In a sentence, the path of anything but a picture is also one of its words.
            is_word = draft.text.strip() and not all(map(is_picture, sources))
            if is_word or not all_attached:
                return printable(text)
            return ""
        if is_long(text) or printable(text) != text:
            self._outbox.put(draft + Draft(pastes=(Paste(text),)))
            return ""
        return text

    def attach_or_ask(self, sources: Sequence["Source"]) -> bool:
        """False if any of them is private, and so only offered."""
        from minichat.chat.composing.consent import sort_out

        plain, private = sort_out(sources, self._cwd, self._outbox.picked)
        self._outbox.attach(plain)
        self._set_offer(Offer(tuple(private)) if private else None)
        return not private

    def picked(self, mention: str) -> None:
        """The user chose this @path from the completion list, which is consent."""
        from minichat.attach.sources.mentions import mentions

        for found in mentions(mention, self._cwd):
            self._outbox.picked.update(found.sources)

    def show_mentions(self) -> None:
        """Make chips of the draft's @paths now, so that they are seen before they are sent."""
        self.attach_or_ask(self.early_chips.still_needed(self._mentioned()))
        self.early_chips.forget()
        self._outbox.put(replace(self._outbox.draft, mentions=()))

    def send(self, how: Sending = PLAINLY) -> None:
        """Send the draft with its @paths. If one is private, ask; a second Enter sends it as text.

        Raises, and leaves the draft as it is, when it mentions a file that is missing.
        """
        outbox = self._outbox
        plain: list[Source] = []
        if outbox.draft.mentions:
            from minichat.chat.composing.consent import sort_out

            plain, private = sort_out(self._mentioned(), self._cwd, outbox.picked)
            if private and not self._was_asked():
                self._set_offer(Offer(tuple(private), outbox.draft, how))
                return
        outbox.send(self.early_chips.still_needed(plain), how)
        self.early_chips.forget()
        self._set_offer(None)

    def take_dropped(self) -> bool:
        """Treat a draft that is nothing but paths as a drop. False if it is a message."""
        from minichat.attach.sources.paths import dropped

        outbox = self._outbox
        if self._was_asked():
            return False
        sources = dropped(outbox.draft.text, self._cwd)
        if not sources:
            return False
        if self.attach_or_ask(sources):
            outbox.put(replace(outbox.draft, text="", mentions=()))
        elif self.offer:
            self._set_offer(replace(self.offer, holds=outbox.draft))
        return True

    def accept(self) -> None:
        """Attach what is offered, and send the message that waited for the answer."""
        from minichat.attach.sources.paths import dropped

        offer = self.offer
        outbox = self._outbox
        assert offer
        sources = [each.source for each in offer.files]
        waited = self._was_asked()
        self._set_offer(None)
        if waited and outbox.draft.mentions:
            outbox.picked.update(sources)
            self.send(offer.how)
            return
        if dropped(outbox.draft.text, self._cwd):
            outbox.put(replace(outbox.draft, text="", mentions=()))
        outbox.attach(sources)

    def decline(self) -> bool:
        """False if nothing was offered."""
        had = self.offer is not None
        self._set_offer(None)
        return had

    def _was_asked(self) -> bool:
        """Whether the open question is about the very text that the draft has now."""
        held = self.offer and self.offer.holds
        return bool(held and held.text == self._outbox.draft.text)

    def _mentioned(self) -> list["Source"]:
        from minichat.attach.sources.mentions import mentions

        found = mentions(self._outbox.draft.typed_text(), self._cwd)
        return [source for mention in found for source in mention.sources]

    def _set_offer(self, offer: Offer | None) -> None:
        if offer != self.offer:
            self.offer = offer
            self._outbox.chat.emit(Changed())

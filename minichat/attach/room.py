"""The room that a request has left for one attachment. Every reader is given it, and spends it."""

from dataclasses import dataclass, replace

from minichat.attach.describe import estimate_tokens, text_tokens
from minichat.config.vision import Vision
from minichat.core.parts import Attachment

CONTEXT_SHARE = 0.5  # of the free context that one attachment may take, so that the chat can go on
LEAST_IMAGE_BYTES = 150_000  # below this, small print on a scanned page is lost


@dataclass
class Room:
    tokens: int = int(CONTEXT_SHARE * 1_000_000)
    bytes: int = 30_000_000  # as base64, this leaves a third of a request for later turns
    images: int = 200
    videos: int = 20
    vision: Vision | None = None  # which decides what a picture costs

    def copy(self, **changes: int) -> "Room":
        return replace(self, **changes)  # type: ignore[arg-type]

    @property
    def has_image_slot(self) -> bool:
        return self.images > 0 and self.bytes >= LEAST_IMAGE_BYTES

    def image_share(self, to_come: int) -> int:
        """An even share of the bytes, for the first of this many images."""
        sharing = max(min(to_come, self.images), 1)
        return max(self.bytes // sharing, LEAST_IMAGE_BYTES)

    def tokens_of(self, attachment: Attachment) -> int:
        return estimate_tokens(attachment, self.vision)

    def holds(self, attachment: Attachment) -> bool:
        left = self.copy()
        left.spend(attachment)
        return min(left.tokens, left.bytes, left.images, left.videos) >= 0

    def spend(self, attachment: Attachment) -> None:
        """A video aims to stay under the bytes, but spends none: it may go by upload."""
        self.tokens -= self.tokens_of(attachment)
        for part in attachment.parts:
            if part.kind == "image":
                self.images -= 1
                self.bytes -= part.size
            elif part.kind == "video":
                self.videos -= 1

    def take_text(self, text: str) -> bool:
        """Spend room on the text, if all of it fits."""
        tokens = text_tokens(text)
        if tokens > self.tokens:
            return False
        self.tokens -= tokens
        return True

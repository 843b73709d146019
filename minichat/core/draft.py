"""A message that has not been sent. This struct is the stored format."""

from msgspec import Struct

from minichat.core.parts import Attachment, Part, Text
from minichat.core.turns import Turn

FOLD_CHARACTERS, FOLD_LINES = 4000, 40


def is_long(text: str) -> bool:
    return len(text) > FOLD_CHARACTERS or text.count("\n") >= FOLD_LINES


class Paste(Struct, frozen=True):
    """A long paste, folded to a chip. It is sent as text, ahead of what was typed."""

    text: str


class Draft(Struct, frozen=True, omit_defaults=True):
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    pastes: tuple[Paste, ...] = ()
    # Short pastes that are part of `text`. An @path inside one never attaches a file.
    inert: tuple[str, ...] = ()

    @classmethod
    def of(cls, prompt: Turn) -> "Draft":
        """An earlier prompt, to edit or send again. Its files are attached already."""
        *pasted, typed = [part.text for part in prompt.parts if isinstance(part, Text)] or [""]
        if len(typed) > 10 * FOLD_CHARACTERS:
            pasted, typed = [*pasted, typed], ""
        return cls(typed, tuple(prompt.attachments), tuple(map(Paste, pasted)), (typed,))

    @property
    def chips(self) -> list[Attachment | Paste]:
        return [*self.attachments, *self.pastes]

    def parts(self) -> tuple[Part, ...]:
        texts = [*(paste.text for paste in self.pastes), self.text]
        return (*self.attachments, *(Text(text) for text in texts if text.strip()))

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.attachments or self.pastes)

    def __add__(self, other: "Draft") -> "Draft":
        return Draft(
            "\n\n".join(filter(None, (self.text, other.text))),
            self.attachments + other.attachments,
            self.pastes + other.pastes,
            self.inert + other.inert,
        )

"""A message that has not been sent. This struct is the stored format."""

import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from minichat.core.parts import Attachment, Part, Text
from minichat.core.turns import Turn

TEXT_LIMIT = 16_000_000  # characters of one paste or of stdin: four times the largest window
FOLD_CHARACTERS = 4000
FOLD_LINES = 40


def is_long(text: str) -> bool:
    return len(text) > FOLD_CHARACTERS or text.count("\n") >= FOLD_LINES


def at_signs(text: str) -> tuple[int, ...]:
    return tuple(found.start() for found in re.finditer("[@＠]", text))


class Paste(Struct, frozen=True):
    """A long paste, folded to a chip. It is sent as text, ahead of what was typed."""

    text: str


class Draft(Struct, frozen=True, omit_defaults=True):
    text: str = ""
    attachments: tuple[Attachment, ...] = ()
    pastes: tuple[Paste, ...] = ()
    mentions: tuple[int, ...] = ()  # where the user typed an @. No other @ attaches a file
    replaces: str = ""  # the prompt that it is an edit of
    recalled: str = ""  # the prompt, perhaps of another chat, that it began as
    unfinished: tuple[str, ...] = ()  # the names of files that were still being converted
    project: str = ""  # of its chat, which may never have been stored

    @classmethod
    def of(cls, prompt: Turn) -> "Draft":
        """An earlier prompt, to edit or send again. Its files are attached already."""
        texts = [part for part in prompt.parts if isinstance(part, Text)] or [Text("")]
        *pasted, typed = [part.text for part in texts]
        if texts[-1].pasted or len(typed) > 10 * FOLD_CHARACTERS:
            pasted.append(typed)
            typed = ""
        return cls(typed, tuple(prompt.attachments), tuple(map(Paste, pasted)))

    def without_project_files(self) -> "Draft":
        """They belong to the start of their own project's chats, and nowhere else."""
        return replace(self, attachments=tuple(f for f in self.attachments if not f.fingerprint))

    @property
    def chips(self) -> list[Attachment | Paste]:
        return [*self.attachments, *self.pastes]

    def parts(self) -> tuple[Part, ...]:
        texts = [*(Text(paste.text, pasted=True) for paste in self.pastes), Text(self.text)]
        return (*self.attachments, *(part for part in texts if part.text.strip()))

    def with_files(self, files: Iterable[Attachment]) -> "Draft":
        distinct: dict[tuple[str, str], Attachment] = {}
        for file in (*self.attachments, *files):
            distinct.setdefault((file.name, file.identity), file)
        return replace(self, attachments=tuple(distinct.values()))

    def edited(self, text: str, cursor: int) -> "Draft":
        """After one edit, which ended at the cursor. An @ is armed if it was all of the edit."""
        old = self.text
        # The edit put text[start:new_end] in the place of old[start:old_end].
        kept_end = _shared_start(old[::-1], text[cursor:][::-1])
        old_end = len(old) - kept_end
        new_end = len(text) - kept_end
        start = _shared_start(old[:old_end], text[:new_end])
        moved = [at for at in self.mentions if at < start]
        if text[start:new_end] in ("@", "＠"):
            moved.append(start)
        moved += [at + new_end - old_end for at in self.mentions if at >= old_end]
        recalled = self.recalled if text else ""
        return replace(self, text=text, mentions=tuple(moved), recalled=recalled)

    def rewritten(self, text: str) -> "Draft":
        """After an editor, where a typed @ can't be told from one that was pasted before."""
        all_typed = self.mentions == at_signs(self.text)
        return replace(self, text=text, mentions=at_signs(text) if all_typed else ())

    def typed_text(self) -> str:
        """The text with a NUL for each @ that wasn't typed, except within a typed @path."""

        def disarm(word: re.Match[str]) -> str:
            typed = [at for at in self.mentions if word.start() <= at < word.end()]
            cut = min(typed, default=word.end()) - word.start()
            return re.sub("[@＠]", "\0", word[0][:cut]) + word[0][cut:]

        return re.sub(r"\S+", disarm, self.text)

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.attachments or self.pastes or self.unfinished)

    def __add__(self, other: "Draft") -> "Draft":
        text = "\n\n".join(filter(None, (self.text, other.text)))
        shift = len(text) - len(other.text)
        return Draft(
            text=text,
            attachments=self.attachments + other.attachments,
            pastes=self.pastes + other.pastes,
            mentions=self.mentions + tuple(at + shift for at in other.mentions),
            replaces=self.replaces or other.replaces,
            recalled=self.recalled or other.recalled,
            unfinished=self.unfinished + other.unfinished,
            project=self.project or other.project,
        )


def _shared_start(one: str, other: str) -> int:
    length = min(len(one), len(other))
    if one[:length] == other[:length]:
        return length
    return next(n for n in range(length) if one[n] != other[n])

"""The files of a folder's chip, with a box for each, and then what was skipped."""

from minichat.attach.folders.listing import CAUSES
from minichat.attach.folders.selection import FileChoice
from minichat.config.vision import Vision
from minichat.core.language import joined, phrase, tr
from minichat.core.parts import Attachment
from minichat.core.text import short_count
from minichat.ui.dialogs.picker import BOXES, Choice, Picker, matching

_SOME, _NO_BOX = "[-] ", "    "


class FolderPicker(Picker):
    """It has no outcome: when it closes, `selection` holds what the user left out."""

    def __init__(self, chip: Attachment, vision: Vision | None) -> None:
        self.selection = FileChoice(chip, vision)
        self._chip = chip
        self._rows = self._make_rows()
        keys = [("Enter", tr("leave out, or put back"))]
        source = matching(lambda: self._rows)
        super().__init__(self._title(), source, keys, actions={"enter": self._toggle})

    def _toggle(self, choice: Choice) -> None:
        if choice.value is not None:
            self.selection.toggle(choice.value)
            self._rows = self._make_rows()
            self.heading = self._title()
            self.head.update()
            self.reload()

    def _title(self) -> str:
        kept, count = self.selection.kept(""), self.selection.count("")
        tokens = short_count(self.selection.kept_tokens)
        return tr(
            "{name} · {kept:,} of {count:,} files · ~{tokens} tokens",
            name=self._chip.name,
            kept=kept,
            count=count,
            tokens=tokens,
        )

    def _make_rows(self) -> list[Choice]:
        selection = self.selection
        rows = []
        for path, tokens in selection.tokens.items():
            kept = selection.kept(path)
            changes = selection.changes.get(path, ())
            mark = BOXES[kept > 0]
            if 0 < kept < selection.count(path):
                mark = _SOME
            note = joined(" · ", [*changes[:1], f"~{short_count(tokens)}"])
            rows.append(Choice(path, path or phrase("All files"), note, mark))
        for group in self._chip.skipped or ():
            note = phrase("skipped: {cause}", cause=CAUSES[group.cause])
            unnamed = group.count - len(group.paths)
            rows += [Choice(None, path, note, _NO_BOX) for path in group.paths]
            if unnamed:
                rows.append(
                    Choice(None, phrase("and {count:,} more", count=unnamed), note, _NO_BOX)
                )
        return rows

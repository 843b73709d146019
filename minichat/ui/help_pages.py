"""A keymap as the pages of the help screen."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from minichat.core.language import phrase, tr, translated
from minichat.render.layout import glossary
from minichat.render.rows import Span
from minichat.render.sections import Drawn, Section, line
from minichat.render.transcript.branch import gap
from minichat.ui.keymap import Action, Keymap, key_label

SCOPES = {
    phrase("Writing"): ("composer",),
    phrase("Anywhere"): ("anywhere",),
    phrase("Reading (Tab goes there)"): ("reading", "transcript"),
}
MOUSE = phrase(
    "The wheel scrolls. Drag to select; a double click takes a word, and a triple click a line. "
    "A click selects a message, opens a tool call, steps through ‹ 2/3 ›, or changes a parameter. "
    "On a tab it shows that chat, and a middle click closes it."
)


def key_rows(keymap: Keymap, scopes: Sequence[str]) -> Iterator[tuple[str, Action]]:
    for action in keymap.actions.values():
        labels = [key_label(key) for key in keymap.keys[action.id]]
        if action.scope not in scopes or not labels:
            continue
        if len(labels) > 4:
            yield phrase("{first} to {last}", first=labels[0], last=labels[-1]), action
        else:
            yield ", ".join(labels), action


def command_rows(keymap: Keymap) -> Iterator[tuple[str, Action]]:
    for name, action in keymap.commands.items():
        aliases = (f"/{alias}" for alias in action.aliases.split())
        yield ", ".join([f"/{name} {action.argument}".strip(), *aliases]), action


def help_pages(keymap: Keymap) -> dict[str, list[Section]]:
    def listed(rows: Iterable[tuple[str, Action]]) -> Section:
        entries = [(translated(name), translated(action.summary)) for name, action in rows]
        return Drawn(partial(glossary, entries, least=30), "\n".join(map(" ".join, entries)))

    keys: list[Section] = []
    for title, scopes in SCOPES.items():
        keys += [line(Span(translated(title), "bold")), listed(key_rows(keymap, scopes)), gap()]
    keys += [line(Span(tr("Mouse"), "bold")), line(Span(translated(MOUSE)))]
    return {phrase("Shortcuts"): keys, phrase("Commands"): [listed(command_rows(keymap))]}

"""The action table as the help screen's pages. `python -m` prints it as the docs' page."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from minichat.render.layout import glossary
from minichat.render.rows import Span
from minichat.render.sections import Drawn, Section, line
from minichat.render.transcript import gap
from minichat.ui.actions import ACTIONS
from minichat.ui.keymap import Action, Keymap, key_label

_SCOPES = {
    "Writing": ("composer",),
    "Anywhere": ("anywhere",),
    "Reading (Tab goes there)": ("reading", "transcript"),
}
_MOUSE = """
The wheel scrolls. Drag to select; a double click takes a word, and a triple click a line. A click
selects a message, opens a tool call, steps through ‹ 2/3 ›, or changes a parameter.
""".replace("\n", " ").strip()
_REMAPPING = """## Your own keys

Under `[keys]` in `config.toml`, give an action one key, a list, or `[]` for none. Unknown actions,
bad keys and clashes are reported at start, and help and hints show your keys.

```toml
enter_sends = false  # Enter makes a new line, and Ctrl+J sends

[keys]
history = "alt+h"
palette = ["ctrl+k", "f3"]
```

A command with no key can be given one under the action name in its row.
"""


def _keys(keymap: Keymap, scopes: Sequence[str]) -> Iterator[tuple[str, Action]]:
    for action in keymap.actions.values():
        if action.scope in scopes and (labels := list(map(key_label, keymap.keys[action.id]))):
            yield f"{labels[0]} to {labels[-1]}" if len(labels) > 4 else ", ".join(labels), action


def _commands(keymap: Keymap) -> Iterator[tuple[str, Action]]:
    return ((f"/{name} {each.argument}".strip(), each) for name, each in keymap.commands.items())


def help_pages(keymap: Keymap) -> dict[str, list[Section]]:
    def listed(rows: Iterable[tuple[str, Action]]) -> Section:
        entries = [(name, action.summary) for name, action in rows]
        return Drawn(partial(glossary, entries, least=30), "\n".join(map(" ".join, entries)))

    keys: list[Section] = []
    for title, scopes in _SCOPES.items():
        keys += [line(Span(title, "bold")), listed(_keys(keymap, scopes)), gap()]
    keys += [line(Span("Mouse", "bold")), line(Span(_MOUSE))]
    return {"Keys": keys, "Commands": [listed(_commands(keymap))]}


def docs_page() -> str:
    def table(title: str, first: str, rows: Iterable[tuple[str, Action]]) -> str:
        cells = ((name.replace("|", "\\|"), action) for name, action in rows)
        lines = "".join(f"| `{name}` | {a.summary} | `{a.id}` |\n" for name, a in cells)
        return f"## {title}\n\n| {first} | What it does | Action |\n|---|---|---|\n{lines}"

    keymap = Keymap(ACTIONS)
    head = "# Keys and commands\n\n<!-- Made by: python -m minichat.ui.manual > docs/keys.md -->\n"
    keys = [table(title, "Key", _keys(keymap, scopes)) for title, scopes in _SCOPES.items()]
    commands = table("Commands", "Command", _commands(keymap))
    return "\n".join([head, *keys, f"## Mouse\n\n{_MOUSE}\n", commands, _REMAPPING])


if __name__ == "__main__":
    print(docs_page(), end="")

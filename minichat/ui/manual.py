"""The action table as Markdown, for the help screen. `python -m` prints the docs' page."""

from collections.abc import Iterable

from minichat.ui.actions import ACTIONS
from minichat.ui.keymap import Action, Keymap, key_label

_SCOPES = {
    "Writing": ("composer",),
    "Anywhere": ("anywhere",),
    "Reading (Tab goes there)": ("reading", "transcript"),
}
_MOUSE = """
The wheel scrolls. Drag to select; a double click takes a word, and a triple click a line. A click
selects a message, opens a tool call, steps through `‹ 2/3 ›`, or changes a parameter.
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


def pages(keymap: Keymap, with_names: bool = False) -> dict[str, str]:
    def table(first: str, rows: Iterable[tuple[str, Action]]) -> str:
        lines = [f"| {first} | What it does |" + " Action |" * with_names]
        lines.append("|---|---|" + "---|" * with_names)
        lines += [f"| {cell} | {a.summary} |" + f" `{a.id}` |" * with_names for cell, a in rows]
        return "\n".join(lines) + "\n"

    def keys(action: Action) -> str:
        labels = [f"`{key_label(key)}`" for key in keymap.keys[action.id]]
        return f"{labels[0]} to {labels[-1]}" if len(labels) > 4 else " ".join(labels)

    keyed = [action for action in keymap.actions.values() if keymap.keys[action.id]]
    tables = [
        f"### {title}\n\n" + table("Key", ((keys(a), a) for a in keyed if a.scope in scopes))
        for title, scopes in _SCOPES.items()
    ]
    commands = (
        ("`" + f"/{name} {action.argument}".strip().replace("|", "\\|") + "`", action)
        for name, action in keymap.commands.items()
    )
    return {
        "Keys": "\n".join([*tables, f"### Mouse\n\n{_MOUSE}\n"]),
        "Commands": table("Command", commands),
    }


def docs_page() -> str:
    head = "# Keys and commands\n\n<!-- Made by: python -m minichat.ui.manual > docs/keys.md -->\n"
    parts = [f"## {name}\n\n{text}" for name, text in pages(Keymap(ACTIONS), True).items()]
    return "\n".join([head, *parts, _REMAPPING])


if __name__ == "__main__":
    print(docs_page(), end="")

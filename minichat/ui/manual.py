"""`python -m minichat.ui.manual` prints the action table as the docs' page of keys."""

from collections.abc import Iterable

from minichat.ui.actions import ACTIONS
from minichat.ui.help_pages import MOUSE, SCOPES, command_rows, key_rows
from minichat.ui.keymap import Action, Keymap

_REMAPPING = """## Your own keys

Under `[keys]` in `config.toml`, give an action one key, a list, or `[]` for none. Unknown actions,
bad keys and clashes are reported at start, and help and hints show your keys.

```toml
enter_sends = false  # Enter makes a new line, and Ctrl+J sends

[keys]
history = "alt+h"
palette = ["ctrl+k", "f9"]
```

A command with no key can be given one under the action name in its row.
"""


def docs_page() -> str:
    def table(title: str, first: str, rows: Iterable[tuple[str, Action]]) -> str:
        cells = ((name.replace("|", "\\|"), action) for name, action in rows)
        lines = "".join(f"| `{name}` | {a.summary} | `{a.id}` |\n" for name, a in cells)
        return f"## {title}\n\n| {first} | What it does | Action |\n|---|---|---|\n{lines}"

    keymap = Keymap(ACTIONS)
    head = "# Keys and commands\n\n<!-- Made by: python -m minichat.ui.manual > docs/keys.md -->\n"
    keys = [table(title, "Key", key_rows(keymap, scopes)) for title, scopes in SCOPES.items()]
    commands = table("Commands", "Command", command_rows(keymap))
    return "\n".join([head, *keys, f"## Mouse\n\n{MOUSE}\n", commands, _REMAPPING])


if __name__ == "__main__":
    print(docs_page(), end="")

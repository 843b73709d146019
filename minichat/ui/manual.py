"""`python -m minichat.ui.manual` prints the action table as the docs' page of keys."""

from minichat.ui.actions import ACTIONS
from minichat.ui.help_pages import MOUSE, command_label, grouped, keys_label
from minichat.ui.keymap import Action, Keymap

_HEAD = """# Keys and commands

<!-- Made by: python -m minichat.ui.manual > docs/keys.md -->

F1 shows these in the chat. The last column has the names for [your own keys](#your-own-keys).
"""

_COLUMNS = "| Key or command | What it does | Action |\n|---|---|---|\n"

_REMAPPING = """## Your own keys

Under `[keys]` in `config.toml`, give an action one key, a list, or `[]` for none. A command with
no key can be given one too. Mistakes and clashes are reported at start, and help shows your keys.

```toml
enter_sends = false  # Enter makes a new line, and Ctrl+J sends

[keys]
history = "alt+h"
palette = ["ctrl+k", "f9"]
```
"""


def docs_page() -> str:
    keymap = Keymap(ACTIONS)
    tables = []
    for group, actions in grouped(keymap, lambda _: True):
        rows = "".join(_row(action, keymap) for action in actions)
        tables.append(f"## {group}\n\n{_COLUMNS}{rows}")
    return "\n".join([_HEAD, *tables, f"## Mouse\n\n{MOUSE}\n", _REMAPPING])


def _row(action: Action, keymap: Keymap) -> str:
    labels = (keys_label(keymap.keys[action.id]), command_label(action))
    ways = ", ".join(_code(label) for label in labels if label)
    return f"| {ways} | {action.summary} | `{action.id}` |\n"


def _code(text: str) -> str:
    escaped = text.replace("|", "\\|")
    return f"`{escaped}`"


if __name__ == "__main__":
    print(docs_page(), end="")

"""`python -m minichat.ui.manual` prints the action table as the docs' page of keys."""

from minichat.ui.actions import ACTIONS
from minichat.ui.help_pages import MOUSE, command_label, grouped, keys_label
from minichat.ui.keymap import Keymap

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
    keymap = Keymap(ACTIONS)
    head = "# Keys and commands\n\n<!-- Made by: python -m minichat.ui.manual > docs/keys.md -->\n"
    tables = []
    for group, actions in grouped(keymap, lambda _: True):
        table = f"## {group}\n\n| Key | Command | What it does | Action |\n|---|---|---|---|\n"
        for action in actions:
            keys, command = _code(keys_label(keymap.keys[action.id])), _code(command_label(action))
            table += f"| {keys} | {command} | {action.summary} | `{action.id}` |\n"
        tables.append(table)
    return "\n".join([head, *tables, f"## Mouse\n\n{MOUSE}\n", _REMAPPING])


def _code(text: str) -> str:
    escaped = text.replace("|", "\\|")
    return f"`{escaped}`" if text else ""


if __name__ == "__main__":
    print(docs_page(), end="")

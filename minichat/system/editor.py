"""Text through the user's own editor."""

import os
import subprocess

from minichat.core.errors import UsageError
from minichat.system.programs import located, split_command
from minichat.system.temporary import private_folder


def edit_text(text: str) -> str:
    """The text as the user saved it. Its file is removed however minichat ends."""
    chosen = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    command = chosen or ("notepad" if os.name == "nt" else "vi")
    try:
        with private_folder() as folder:
            path = folder / "message.md"
            path.write_text(text, encoding="utf-8")
            # An unquoted path with spaces is as common as a command with options.
            is_one_path = os.path.isfile(command) and os.path.isabs(command)
            words = [command] if is_one_path else split_command(command)
            status = subprocess.call([*located(words), path])
            if status:
                raise UsageError(
                    "{command} ended with status {status}, so nothing was changed.",
                    command=command,
                    status=status,
                )
            return path.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n")
    except (OSError, ValueError) as error:
        raise UsageError(
            "Can't run the editor {command}: {error}. Check $EDITOR.", command=command, error=error
        ) from None

"""The user's own system: its clipboard, shell, terminal window and files."""

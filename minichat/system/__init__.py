"""The user's own system: its clipboard, programs, editor and files, and our worker processes."""

"""The history as a whole: deleting from it, and what it has cost."""

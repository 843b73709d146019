"""The history as a whole: browsing and reopening it, titles, uploads, and what it has cost."""

"""Markdown that is still growing, as blocks of rows."""

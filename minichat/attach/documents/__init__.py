"""Readers of text and documents. Each is imported when a file needs it."""

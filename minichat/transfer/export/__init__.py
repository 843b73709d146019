"""Chats to Markdown, HTML and JSON files."""

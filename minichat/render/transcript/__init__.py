"""The turns of a conversation, as sections of rows."""

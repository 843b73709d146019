"""Projects in a chat: entering and leaving one, and making one from what the chat has."""

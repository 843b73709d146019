"""What is kept on disk: conversations in SQLite, attachments by hash."""

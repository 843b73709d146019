"""Messages before they are sent: the draft, its files, commands and recall."""

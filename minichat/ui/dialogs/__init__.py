"""The dialogs that open over a chat."""

"""All behaviour, with no user interface."""

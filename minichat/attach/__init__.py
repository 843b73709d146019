"""Turning what the user names into what the model gets. There is a folder for each kind of file."""

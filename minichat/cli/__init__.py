"""Arguments and the commands that run without the full-screen interface."""

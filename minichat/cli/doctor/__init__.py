"""`minichat doctor`: checking a set-up."""

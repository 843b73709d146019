"""Recordings with planted numbers, and how many of those reach the model legibly."""

"""Turns, parts, events and parameters. No I/O."""

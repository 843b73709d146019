"""Recordings of screens and slides, as sharp stills of what was shown."""

"""Pixels to look at: for the viewer, for thumbnails, and for a closer look."""

"""Text to terminal rows."""

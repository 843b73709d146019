"""A terminal chat client for MiniMax M3.1-Flash, M4 and M3."""

__version__ = "0.3.0"

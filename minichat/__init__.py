"""A terminal chat client for MiniMax M3.1-Flash and M3."""

__version__ = "0.2.0"

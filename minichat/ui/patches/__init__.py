"""Every use of Textual's private names, each with the fault that it mends."""

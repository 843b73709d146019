"""Every use of Textual's private names, with the fault that it mends. See `private_names`."""

"""OpenDocument text and slides (.odt, .odp)."""

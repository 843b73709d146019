"""minichat against its own targets."""

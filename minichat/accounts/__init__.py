"""Setting up a provider, and testing its key."""

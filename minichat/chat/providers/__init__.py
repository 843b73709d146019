"""Setting up and testing a provider."""

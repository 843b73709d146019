"""Settings, keys, themes, and the provider and model table."""

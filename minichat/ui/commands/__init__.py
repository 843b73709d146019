"""The functions behind the action table."""

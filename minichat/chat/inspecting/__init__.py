"""Looking at requests and what they cost."""

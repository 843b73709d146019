"""What both suites share: the pty driver, the server, the corpus and client settings."""

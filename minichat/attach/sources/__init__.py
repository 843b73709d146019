"""Where a file comes from: a typed path, an @mention, a drop, the clipboard or a URL."""

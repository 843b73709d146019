"""Images: decoding, removing metadata, and encoding for the server."""

"""Videos as clips: decoding, sampling, and encoding or remuxing for the server."""

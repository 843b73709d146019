"""PDFs. `reader` sends a file, and `page` says what one page holds. Lengths are in points."""

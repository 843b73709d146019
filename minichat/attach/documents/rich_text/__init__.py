"""What the readers of Word, slides, OpenDocument, RTF and EPUB share."""

"""What the model gets of documents that others wrote, beside an independent reading."""

"""`ask --each`: the same question about each of many files."""

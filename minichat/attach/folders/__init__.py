"""A folder or a glob as one attachment: a listing, and then each file."""

"""The files on the user's disk: which are private, and walking a folder without them."""

"""`minichat ask`: one turn, for a shell or a script."""

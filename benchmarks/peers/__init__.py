"""minichat against other terminal chat clients."""

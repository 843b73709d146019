"""Files with one bit changed."""

import random

from minichat.core.errors import AttachmentError


def count_refusals(path, attach, tries):
    """Each damaged copy must be read, or refused by its name."""
    rng, whole, refusals = random.Random(1), path.read_bytes(), 0
    for _ in range(tries):
        damaged = bytearray(whole)
        damaged[rng.randrange(8, len(whole))] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        try:
            attach(path)
        except AttachmentError as error:
            assert str(error).startswith(f"{path.name} ")
            refusals += 1
    return refusals

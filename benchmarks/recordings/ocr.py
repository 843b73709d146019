"""Tesseract, standing in for the model's eyes."""

import hashlib
import io
import os
import subprocess
from pathlib import Path

from PIL import Image, ImageChops, ImageFilter, ImageOps

from benchmarks.recordings.truth import NUMBER

COMMAND = ["tesseract", "stdin", "stdout", "--psm", "6", "-c", "tessedit_do_invert=0"]


def _ink(image: Image.Image) -> Image.Image:
    """Black on white, whatever the colours were: how far each pixel is from its surroundings."""
    small = image.resize((image.width // 6 + 1, image.height // 6 + 1), Image.Resampling.NEAREST)
    ground = small.filter(ImageFilter.MedianFilter(9)).resize(image.size, Image.Resampling.NEAREST)
    red, green, blue = ImageChops.difference(image, ground).split()
    return ImageOps.invert(ImageChops.lighter(red, ImageChops.lighter(green, blue)))


def _enlarged(image: Image.Image) -> Image.Image:
    times = 3 if max(image.size) <= 1000 else 2
    return image.resize((image.width * times, image.height * times), Image.Resampling.LANCZOS)


def read_numbers(image: Image.Image, cache: Path) -> set[str]:
    """The six-digit numbers in a picture."""
    # A change to this file makes new keys.
    key = hashlib.sha256(Path(__file__).read_bytes() + str(image.size).encode() + image.tobytes())
    entry = cache / key.hexdigest()
    if not entry.exists():
        page = io.BytesIO()
        _enlarged(_ink(image)).save(page, "PPM")
        env = os.environ | {"OMP_THREAD_LIMIT": "1"}
        done = subprocess.run(
            COMMAND, input=page.getvalue(), env=env, capture_output=True, check=True
        )
        cache.mkdir(exist_ok=True)
        entry.write_bytes(done.stdout)
    return set(NUMBER.findall(entry.read_text()))

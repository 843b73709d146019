"""Tesseract, standing in for the model's eyes."""

import hashlib
import io
import os
import subprocess
from pathlib import Path

from PIL import Image, ImageChops, ImageFilter, ImageOps, ImageStat

from benchmarks.recordings.truth import NUMBER

# Tesseract's ways to find text on a page.
ONE_BLOCK, SCATTERED = "6", "11"


def _ink(image: Image.Image) -> Image.Image:
    """Black on white, whatever the colours were: how far each pixel is from its surroundings."""
    # The surroundings are wide and flat, so that a status bar has a background of its own.
    small = image.resize((image.width // 12 + 1, image.height // 2 + 1), Image.Resampling.NEAREST)
    ground = small.filter(ImageFilter.MedianFilter(9)).resize(image.size, Image.Resampling.NEAREST)
    red, green, blue = ImageChops.difference(image, ground).split()
    return ImageOps.invert(ImageChops.lighter(red, ImageChops.lighter(green, blue)))


def _enlarged(image: Image.Image) -> Image.Image:
    times = 3 if max(image.size) <= 1000 else 2
    return image.resize((image.width * times, image.height * times), Image.Resampling.LANCZOS)


def _grey(image: Image.Image) -> Image.Image:
    grey = image.convert("L")
    return ImageOps.invert(grey) if ImageStat.Stat(grey).median[0] < 128 else grey


def _tesseract(image: Image.Image, layout: str) -> bytes:
    page = io.BytesIO()
    image.save(page, "PPM")
    command = ["tesseract", "stdin", "stdout", "--psm", layout, "-c", "tessedit_do_invert=0"]
    env = os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(command, input=page.getvalue(), env=env, capture_output=True, check=True)
    return done.stdout


def read_numbers(image: Image.Image, cache: Path) -> set[str]:
    """The six-digit numbers in a picture, from one pass for small print and one for large."""
    # A change to this file makes new keys.
    key = hashlib.sha256(Path(__file__).read_bytes() + str(image.size).encode() + image.tobytes())
    entry = cache / key.hexdigest()
    if not entry.exists():
        small = _tesseract(_enlarged(_ink(image)), ONE_BLOCK)
        large = _tesseract(_grey(image), SCATTERED)
        cache.mkdir(exist_ok=True)
        entry.write_bytes(small + b"\n" + large)
    return set(NUMBER.findall(entry.read_text()))

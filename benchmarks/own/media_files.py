"""Real photos and videos of the sizes that the targets name."""

import struct
import zlib
from fractions import Fraction
from itertools import cycle
from pathlib import Path
from random import Random

import av
from PIL import ExifTags, Image

FPS, VIDEO_SIZE, BIT_RATE = 30, (1920, 1080), 20_000_000


def scene(rng: Random, size: tuple[int, int]) -> Image.Image:
    """Smooth shapes under grain, which compress about as a camera's picture does."""
    shapes = Image.frombytes("RGB", (32, 24), rng.randbytes(32 * 24 * 3)).resize(size)
    grain = Image.frombytes("L", size, rng.randbytes(size[0] * size[1])).convert("RGB")
    return Image.blend(shapes, grain, 0.08)


def write_photo(path: Path, seed: int) -> None:
    """12 megapixels with a location, as from a phone."""
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (48.0, 51.0, 30.0), 3: "E", 4: (2.0, 17.0, 40.0)}
    scene(Random(seed), (4000, 3000)).save(path, quality=90, exif=exif)


def write_absurd(path: Path) -> None:
    """A tiny PNG that claims ten billion pixels."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">2I5B", 100_000, 100_000, 8, 2, 0, 0, 0)
    chunks = header, b"IDAT" + zlib.compress(bytes(1_000_000)), b"IEND"
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))


def write_video(size: int, path: Path, seed: int) -> None:
    """H.264 at 1080p. One second is encoded and repeated, which decodes at full cost."""
    width, height = VIDEO_SIZE
    picture = scene(Random(seed), (width + 4 * FPS, height))
    with av.open(str(path), "w") as container:
        options = {"preset": "veryfast", "bf": "0"}
        stream = container.add_stream("libx264", FPS, options, width=width, height=height)
        stream.codec_context.bit_rate = BIT_RATE
        crops = (picture.crop((4 * n, 0, 4 * n + width, height)) for n in range(FPS))
        frames = [*map(av.VideoFrame.from_image, crops), None]
        second = [(bytes(p), p.is_keyframe) for frame in frames for p in stream.encode(frame)]
        written = 0
        for n, (data, is_keyframe) in enumerate(cycle(second)):
            packet = av.Packet(data)
            packet.stream, packet.time_base = stream, Fraction(1, FPS)
            packet.pts = packet.dts = n
            packet.is_keyframe = is_keyframe
            container.mux(packet)
            if (written := written + len(data)) >= size:
                return

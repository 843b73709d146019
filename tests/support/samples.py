"""Small real files of each kind. Every function returns the path that it wrote."""

import random
from fractions import Fraction

import av
from PIL import ExifTags, Image

RED, GREEN, BLUE, YELLOW = (220, 30, 30), (30, 200, 30), (30, 30, 220), (230, 220, 30)
COLOURS = (RED, GREEN, BLUE, YELLOW)


def picture(size=(64, 48), noisy=False, colour=RED, seed=0):
    """One colour with a white top left quarter, or noise that doesn't compress."""
    if noisy:
        return Image.frombytes("RGB", size, random.Random(seed).randbytes(3 * size[0] * size[1]))
    image = Image.new("RGB", size, colour)
    image.paste("white", (0, 0, size[0] // 2, size[1] // 2))
    return image


def exif(gps=True, orientation=1):
    tags = Image.Exif()
    tags[ExifTags.Base.Make] = "Acme"
    tags[ExifTags.Base.Orientation] = orientation
    if gps:
        tags[ExifTags.IFD.GPSInfo] = {1: "N", 2: (48.0, 51.0, 29.0), 3: "E", 4: (2.0, 17.0, 40.0)}
    return tags


def image(path, form, size=(64, 48), noisy=False, mode="RGB", **settings):
    if form == "HEIF":
        import pillow_heif

        pillow_heif.register_heif_opener()
    picture(size, noisy).convert(mode).save(path, form, **settings)
    return path


def png(path, size=(64, 48), noisy=False):
    """A noisy one takes three bytes a pixel."""
    return image(path, "PNG", size, noisy, compress_level=0 if noisy else 6)


def jpeg(path, size=(64, 48), noisy=False, gps=False, orientation=1):
    return image(path, "JPEG", size, noisy, exif=exif(gps, orientation))


def video(
    path,
    form="mp4",
    codec="libx264",
    seconds=1,
    noisy=False,
    size=(160, 120),
    fps=10,
    audio=None,
    rotation=0,
    metadata=None,
    times=None,
    settings=None,
):
    """Each second has the next of COLOURS. `times` gives the frames' seconds, if uneven."""
    with av.open(str(path), "w", form, container_options=settings) as container:
        container.metadata.update(metadata or {})
        stream = container.add_stream(codec, rate=fps)
        encoder = stream.codec_context
        encoder.width, encoder.height = size
        if codec == "libx264":
            encoder.options = (
                {"preset": "ultrafast", "qp": "1"} if noisy else {"preset": "veryfast"}
            )
        if rotation:
            stream.set_display_rotation(rotation)
        sound = audio and container.add_stream(audio, rate=48000)
        for index, time in enumerate(times or [n / fps for n in range(round(seconds * fps))]):
            frame = av.VideoFrame.from_image(picture(size, noisy, COLOURS[int(time) % 4], index))
            frame.pts, frame.time_base = round(time * fps), Fraction(1, fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if sound:
            _write_silence(container, sound, seconds)
    return path


def mp4(path, seconds=1, noisy=False, **more):
    """A noisy one takes about 400 KB a second."""
    return video(path, seconds=seconds, noisy=noisy, **more)


def audio(path, form="wav", codec="pcm_s16le"):
    with av.open(str(path), "w", form) as container:
        _write_silence(container, container.add_stream(codec, rate=48000), 0.2)
    return path


def _write_silence(container, stream, seconds):
    frame = av.AudioFrame("s16", "stereo", round(48000 * seconds))
    frame.planes[0].update(bytes(frame.planes[0].buffer_size))
    frame.sample_rate, frame.pts = 48000, 0
    container.mux(stream.encode(frame) + stream.encode(None))


def pdf(path, text, password=None):
    """A form feed in the text starts a page. The text is Latin-1."""
    from tests.support import pdfs

    return pdfs.write(path, *map(pdfs.lines, text.split("\f")), password=password)

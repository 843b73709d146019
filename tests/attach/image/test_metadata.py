"""An image goes with only what is needed to show it."""

import base64
import io
import json
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from minichat.attach.image.strip_metadata import strip
from minichat.attach.target import Target
from minichat.config.vision import MINIMAX_VISION
from tests.support import samples
from tests.support.running import configure, run, saved_branch

SECRET = b"48.858N 2.294E"
XMP = b'<x:xmpmeta><rdf:Description exif:GPSLatitude="48,51.48N"/></x:xmpmeta>'
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
MOVING = {"save_all": True, "append_images": [samples.picture(colour=samples.BLUE)], "loop": 0}
CLEAN = [
    ("JPEG", {"icc_profile": PROFILE, "dpi": (300, 300)}),
    ("JPEG", {"progressive": True, "restart_marker_blocks": 1}),
    ("JPEG", {"keep_rgb": True}),
    ("PNG", {"icc_profile": PROFILE, "dpi": (144, 144), "transparency": samples.RED}),
    ("PNG", MOVING),
    ("WEBP", {"icc_profile": PROFILE}),
    ("WEBP", {"lossless": True}),
    ("WEBP", MOVING),
    ("GIF", MOVING),
]


def saved(form, **settings):
    return samples.image(io.BytesIO(), form, noisy=True, **settings).getvalue()


def segment(kind, content):
    return bytes([0xFF, kind]) + (len(content) + 2).to_bytes(2) + content


def with_unknown_block(form, data, content):
    if form == "JPEG":  # before the last scan, which may be far into the file
        at = data.rindex(b"\xff\xda")
        return data[:at] + segment(0xE2, content) + segment(0xFE, content) + data[at:]
    if form == "PNG":
        chunk = io.BytesIO()
        PngImagePlugin.putchunk(chunk, b"mkEr", content)
        return data[:-12] + chunk.getvalue() + data[-12:]
    if form == "GIF":
        return data[:-1] + b"!\xff\x0bMAKERDAT1.0" + bytes([len(content)]) + content + b"\0;"
    body = data[8:] + b"MAKR" + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)
    return b"RIFF" + struct.pack("<I", len(body)) + body


@pytest.fixture(params=[Target(), Target(MINIMAX_VISION), Target(MINIMAX_VISION, original=True)])
def send(request, tmp_path, attach):
    def send(data):
        (tmp_path / "a").write_bytes(data)
        attachment, sent = attach(tmp_path / "a", target=request.param)
        return sent, attachment.changes

    return send


@pytest.mark.parametrize(("form", "settings"), CLEAN)
def test_a_clean_file_stays_and_a_makers_own_data_goes(send, form, settings):
    clean = saved(form, **settings)
    assert send(clean) == (clean, ())
    for marked in (with_unknown_block(form, clean, SECRET), clean + SECRET):
        assert send(marked) == (clean, ("metadata removed",))


@given(st.sampled_from(CLEAN), st.binary(min_size=1, max_size=255), st.binary())
def test_no_content_of_a_block_or_a_trailer_is_taken_for_picture(kind, content, trailer):
    form, settings = kind
    clean = saved(form, **settings)
    assert strip(with_unknown_block(form, clean, content) + trailer, form).kept == clean


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP"])
def test_a_location_is_named_only_where_one_was_seen(send, form):
    clean, text = saved(form, icc_profile=PROFILE), PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=True)
    no_fix = samples.exif(gps=False)
    no_fix[ExifTags.IFD.GPSInfo] = {2: (0.0, 0.0, 0.0), 4: (0.0, 0.0, 0.0)}
    for settings, said in [
        ({"exif": samples.exif()}, "location removed"),
        ({"xmp": XMP, "pnginfo": text}, "location removed"),
        ({"exif": samples.exif(gps=False)}, "metadata removed"),
        ({"exif": no_fix}, "metadata removed"),
        ({"exif": b"Exif\0\0damaged"}, "metadata removed"),
    ]:
        assert send(saved(form, icc_profile=PROFILE, **settings)) == (clean, (said,))


def test_further_pictures_and_thumbnails_go(send):
    clean = saved("JPEG")
    assert send(saved("MPO", **MOVING)) == (clean, ("metadata removed",))
    assert send(clean + saved("JPEG", exif=samples.exif())) == (clean, ("location removed",))
    thumbnail = segment(0xE0, clean[6:18] + b"\1\1RGB")
    assert send(clean[:2] + thumbnail + clean[20:]) == (clean, ("metadata removed",))


@pytest.mark.parametrize("form", ["JPEG", "GIF"])
def test_a_comment_goes_from_a_recompressed_image_too(tmp_path, attach, form):
    path = samples.image(tmp_path / "a", form, (2, 2), comment=SECRET)
    attachment, sent = attach(path, target=Target(MINIMAX_VISION))
    assert SECRET not in sent and "metadata removed" in attachment.changes


def test_a_file_whose_layout_is_odd_is_sent_as_its_pixels(send):
    clean = saved("GIF")
    sent, changes = send(clean[:-1] + SECRET + b";")
    assert SECRET not in sent and changes == ("converted from GIF",)
    shown = Image.open(io.BytesIO(clean)).convert("RGB")
    assert Image.open(io.BytesIO(sent)).tobytes() == shown.tobytes()


def test_only_the_still_of_a_motion_photo_leaves_the_process(gateway, tmp_path):
    configure(gateway)
    still, position = saved("JPEG"), "+48.8580+002.2944/"
    apple = {"com.apple.quicktime.location.ISO6709": position}
    clips = [
        samples.mp4(tmp_path / "a.mp4", metadata={"location": position}),
        samples.mp4(tmp_path / "b.mp4", metadata=apple, settings={"movflags": "use_metadata_tags"}),
    ]
    photos = [still + clip.read_bytes() for clip in clips]
    photos.append(with_unknown_block("JPEG", still, SECRET))
    attaching = []
    for number, photo in enumerate(photos):
        (tmp_path / f"{number}.jpg").write_bytes(photo)
        attaching += "-a", str(tmp_path / f"{number}.jpg")
    done = run("ask", "--protocol", "messages", "Where is this?", *attaching)
    assert done.returncode == 0, done.stderr
    assert json.dumps(gateway.requests[-1].body).count(f'"{base64.b64encode(still).decode()}"') == 3
    said = [part.changes for part in saved_branch()[0].parts if hasattr(part, "changes")]
    assert said == [("location removed",), ("location removed",), ("metadata removed",)]

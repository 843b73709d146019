import io
import struct
import zlib

import pytest
from PIL import ExifTags, Image, ImageDraw, PngImagePlugin

from minichat.core.errors import AttachmentError
from minichat.core.params import MediaOptions
from minichat.media.prepare import prepare_bytes
from minichat.media.reading import Target
from minichat.media.remake import shrink
from minichat.media.work import Work
from tests.support import samples

XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description exif:GPSLatitude="48,51.48N" '
    b'tiff:Orientation="1"><exif:GPSLongitude>2,17.66E</exif:GPSLongitude>'
    b"<dc:title>Tower</dc:title></rdf:Description></x:xmpmeta>"
)


def opened(data):
    return Image.open(io.BytesIO(data))


def close(colour, wanted):
    return all(abs(a - b) < 30 for a, b in zip(colour, wanted, strict=False))


def holds_latitude(data):
    return any(struct.pack(f"{order}6I", 48, 1, 51, 1, 29, 1) in data for order in "<>")


@pytest.mark.parametrize("form", ["JPEG", "PNG", "GIF", "WEBP"])
def test_an_image_that_fits_goes_byte_for_byte_whatever_its_extension(tmp_path, attach, form):
    path = samples.image(tmp_path / "a.mp4", form, exif=samples.exif(gps=False))
    attachment, sent = attach(path, detail="high", fps=2)
    assert sent == path.read_bytes()
    assert (attachment.kind, attachment.media_type) == ("image", f"image/{form.lower()}")
    assert (attachment.width, attachment.height, attachment.size) == (64, 48, len(sent))
    assert (attachment.changes, attachment.options) == ((), MediaOptions("high"))
    assert (attachment.preview.width, attachment.preview.height) == (21, 16)
    assert close(attachment.preview.rgb[-3:], samples.RED)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP"])
def test_gps_is_removed_and_all_else_is_kept(tmp_path, attach, form, order):
    tags = samples.exif(orientation=6)
    tags.endian, tags[ExifTags.Base.CameraOwnerName] = order, "a tag after the GPS tag"
    path = samples.image(tmp_path / "a", form, exif=tags.tobytes())
    original = path.read_bytes()
    attachment, sent = attach(path)
    assert holds_latitude(original) and not holds_latitude(sent)
    del tags[ExifTags.IFD.GPSInfo]
    assert dict(opened(sent).getexif()) == dict(tags)
    assert opened(sent).tobytes() == opened(original).tobytes()
    assert (attachment.width, attachment.height) == (48, 64)
    assert attachment.changes == ("location removed",)
    assert path.read_bytes() == original


@pytest.mark.parametrize("form", ["JPEG", "WEBP", "PNG", "PNG zipped"])
def test_gps_is_removed_from_xmp(tmp_path, attach, form):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip="zipped" in form)
    _, sent = attach(samples.image(tmp_path / "a", form.split()[0], xmp=XMP, pnginfo=text))
    xmp = opened(sent).info["xmp"]
    assert b"48,51" not in xmp and b"2,17" not in xmp and b"GPS" not in xmp
    assert b"<dc:title>Tower</dc:title>" in xmp and b'tiff:Orientation="1"' in xmp


def test_gps_is_removed_from_the_text_chunks_that_imagemagick_writes(tmp_path, attach):
    exif = samples.exif(orientation=6).tobytes()
    text = PngImagePlugin.PngInfo()
    text.add_text("Raw profile type exif", f"\nexif\n{len(exif):8}\n{exif.hex()}\n", zip=True)
    text.add_text("exif:GPSLatitude", "48/1, 51/1, 29/1")
    _, sent = attach(samples.image(tmp_path / "a.png", "PNG", pnginfo=text))
    assert b"GPSLatitude" not in sent
    assert dict(opened(sent).getexif()) == dict(samples.exif(gps=False, orientation=6))


def test_gps_is_removed_from_what_a_phone_appends(tmp_path, attach):
    path = samples.jpeg(tmp_path / "motion.jpg", gps=True)
    clip = samples.video(tmp_path / "a.mov", "mov", metadata={"location": "+48.8580+002.2944/"})
    path.write_bytes(path.read_bytes() * 2 + clip.read_bytes())
    _, sent = attach(path)
    assert b"48.858" in path.read_bytes() and b"48.858" not in sent
    assert not holds_latitude(sent)


def test_a_gps_directory_without_a_position_changes_nothing(tmp_path, attach):
    tags = samples.exif(gps=False)
    tags[ExifTags.IFD.GPSInfo] = {0: b"\2\3\0\0"}
    path = samples.image(tmp_path / "a.jpg", "JPEG", exif=tags)
    assert attach(path)[1] == path.read_bytes()


@pytest.mark.parametrize(
    ("form", "mode", "shown"),
    [
        ("HEIF", "RGB", "HEIC"),
        ("AVIF", "RGB", "AVIF"),
        ("TIFF", "RGB", "TIFF"),
        ("JPEG", "CMYK", "CMYK"),
    ],
)
def test_other_forms_are_converted_upright_and_without_gps(tmp_path, attach, form, mode, shown):
    exif = samples.exif(orientation=6).tobytes()
    attachment, sent = attach(samples.image(tmp_path / "a", form, mode=mode, exif=exif))
    image = opened(sent)
    assert attachment.media_type == image.get_format_mimetype() in ("image/jpeg", "image/png")
    assert image.size == (attachment.width, attachment.height) == (48, 64)
    assert close(image.getpixel((44, 4)), (255, 255, 255))
    assert close(image.getpixel((4, 4)), samples.RED)
    assert not image.getexif()
    assert attachment.changes == (f"converted from {shown}", "location removed")


def test_a_bitmap_screenshot_over_the_limit_keeps_every_pixel(tmp_path, attach):
    screen = Image.new("RGB", (2560, 1440), "white")
    ImageDraw.Draw(screen).text((10, 10), "small print", "black")
    screen.save(tmp_path / "a.bmp")
    attachment, sent = attach(tmp_path / "a.bmp")
    assert attachment.media_type == "image/png"
    assert opened(sent).tobytes() == screen.tobytes()


def test_a_png_over_the_limit_keeps_its_size_when_jpeg_is_enough(tmp_path, attach):
    attachment, sent = attach(samples.png(tmp_path / "a.png", (2000, 1700), noisy=True))
    assert len(sent) <= 10_000_000
    assert opened(sent).size == (2000, 1700)
    assert attachment.changes == ("converted from PNG",)


def test_sixteen_bit_grey_is_not_clipped(tmp_path, attach):
    image = Image.new("I;16", (8, 8), 20_000)
    image.putpixel((0, 0), 40_000)
    image.save(tmp_path / "a.tif")
    assert opened(attach(tmp_path / "a.tif")[1]).getpixel((4, 4)) in (127, 128)


def test_the_loss_of_later_pages_is_stated(tmp_path, attach):
    path = samples.image(tmp_path / "a", "TIFF", save_all=True, append_images=[samples.picture()])
    assert "first page only" in attach(path)[0].changes


def test_shrinking_scales_down_until_the_image_would_be_useless(tmp_path, attach, blobs):
    original, _ = attach(samples.jpeg(tmp_path / "a.jpg", (1200, 900), noisy=True, gps=True))
    assert shrink(original, original.size, blobs, Work()) is original
    smaller = shrink(shrink(original, 300_000, blobs, Work()), 120_000, blobs, Work())
    assert len(blobs.read(smaller.sha256)) == smaller.size <= 120_000
    assert opened(blobs.read(smaller.sha256)).size == (smaller.width, smaller.height)
    assert {"location removed", "scaled from 1200×900"} <= set(smaller.changes)
    for too_few in (5_000, 0):
        with pytest.raises(AttachmentError, match=r"a\.jpg would be unreadable"):
            shrink(smaller, too_few, blobs, Work())


def test_shrinking_keeps_transparency(blobs):
    image, data = samples.picture((300, 300), noisy=True), io.BytesIO()
    image.putalpha(100)
    image.save(data, "PNG")
    pasted = prepare_bytes("pasted.png", data.getvalue(), Target(), blobs, Work())
    smaller = shrink(pasted, 100_000, blobs, Work())
    assert opened(blobs.read(smaller.sha256)).getpixel((0, 0))[3] == 100


@pytest.mark.parametrize("form", ["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "HEIF"])
def test_a_cut_off_image_is_refused(tmp_path, attach, form):
    path = samples.image(tmp_path / "cut", form, noisy=True)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(AttachmentError, match="cut is a broken or incomplete"):
        attach(path)


@pytest.mark.parametrize("size", [(12_000, 12_000), (100_000, 100_000), (1, 1_000_000)])
def test_absurd_dimensions_are_refused_from_the_header(tmp_path, attach, size):
    data = samples.png(tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", *size) + data[24:29]
    (tmp_path / "a.png").write_bytes(
        data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:]
    )
    with pytest.raises(AttachmentError, match="too many pixels"):
        attach(tmp_path / "a.png")


def test_a_damaged_tiff_prints_nothing(tmp_path, attach, capfd):
    path = samples.image(tmp_path / "a.tif", "TIFF", noisy=True, compression="tiff_lzw")
    data = path.read_bytes()
    path.write_bytes(data[:20] + b"\xff" * 180 + data[200:])
    with pytest.raises(AttachmentError, match="broken or incomplete TIFF"):
        attach(path)
    assert capfd.readouterr() == ("", "")

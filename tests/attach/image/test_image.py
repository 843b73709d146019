import io
import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from PIL import Image, ImageChops, ImageDraw, ImageOps, ImageStat, TiffImagePlugin

from minichat.attach.image.reader import REDUCE_OVER, fit_embedded, fit_pixels, within
from minichat.attach.image.tiff import read_tiff
from minichat.attach.prepare import prepare_bytes
from minichat.attach.reading import Conversion
from minichat.attach.reconvert import shrink
from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.config.vision import MINIMAX_VISION as VISION
from minichat.core.errors import AttachmentError
from minichat.core.params import MediaOptions
from minichat.core.work import Work
from minichat.store.blobs import Blobs
from tests.support import samples
from tests.support.systems import WINDOWS


def opened(data):
    return Image.open(io.BytesIO(data))


def close(colour, wanted):
    return all(abs(a - b) < 30 for a, b in zip(colour, wanted, strict=False))


@pytest.mark.parametrize("form", ["JPEG", "PNG", "GIF", "WEBP"])
def test_an_image_that_fits_goes_byte_for_byte_whatever_its_extension(tmp_path, attach, form):
    path = samples.image(tmp_path / "a.mp4", form)
    attachment, sent = attach(path, detail="high", fps=2)
    assert sent == path.read_bytes()
    assert (attachment.kind, attachment.media_type) == ("image", f"image/{form.lower()}")
    assert (attachment.width, attachment.height, attachment.size) == (64, 48, len(sent))
    assert (attachment.changes, attachment.options) == ((), MediaOptions("high"))
    assert (attachment.preview.width, attachment.preview.height) == (21, 16)
    assert close(attachment.preview.rgb[-3:], samples.RED)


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
    assert attachment.changes[0] == f"converted from {shown}"
    assert attachment.changes[-1] == "location removed"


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


def test_shrinking_scales_down_until_the_image_would_be_useless(tmp_path, attach, blobs):
    original, _ = attach(samples.jpeg(tmp_path / "a.jpg", (1200, 900), noisy=True, gps=True))
    assert shrink(original, original.size, Conversion(Target(), Room(), blobs, Work())) is original
    conversion = Conversion(Target(), Room(), blobs, Work())
    smaller = shrink(shrink(original, 300_000, conversion), 120_000, conversion)
    assert len(blobs.read(smaller.sha256)) == smaller.size <= 120_000
    assert opened(blobs.read(smaller.sha256)).size == (smaller.width, smaller.height)
    assert {"location removed", "scaled from 1200×900"} <= set(smaller.changes)
    for too_few in (5_000, 0):
        with pytest.raises(AttachmentError, match=r"a\.jpg would be unreadable"):
            shrink(smaller, too_few, Conversion(Target(), Room(), blobs, Work()))


def test_shrinking_keeps_transparency(blobs):
    image, data = samples.picture((300, 300), noisy=True), io.BytesIO()
    image.putalpha(100)
    image.save(data, "PNG")
    pasted = prepare_bytes(
        "pasted.png", data.getvalue(), Conversion(Target(), Room(), blobs, Work())
    )
    smaller = shrink(pasted, 100000, Conversion(Target(), Room(), blobs, Work()))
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


@pytest.mark.skipif(WINDOWS, reason="libtiff is out of reach, so the chat closes stderr instead")
def test_a_damaged_tiff_prints_nothing(tmp_path, attach, capfd):
    path = samples.image(tmp_path / "a.tif", "TIFF", noisy=True, compression="tiff_lzw")
    data = path.read_bytes()
    path.write_bytes(data[:20] + b"\xff" * 180 + data[200:])
    with pytest.raises(AttachmentError, match="broken or incomplete TIFF"):
        attach(path)
    assert capfd.readouterr() == ("", "")


def saved(picture, form, **settings):
    output = io.BytesIO()
    picture.save(output, form, **settings)
    return output.getvalue()


def read(data, blobs, target):
    part = prepare_bytes("a", data, Conversion(target, Room(), blobs, Work()))
    return part, blobs.read(part.sha256)


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP"])
def test_an_image_that_is_upright_only_by_its_tag_is_turned(blobs, form, orientation):
    data = saved(samples.picture(), form, exif=samples.exif(orientation=orientation))
    part, sent = read(data, blobs, Target(VISION, original=True))
    shown, got = ImageOps.exif_transpose(opened(data)), opened(sent)
    assert (got.format, got.size, dict(got.getexif())) == (form, shown.size, {})
    assert max(ImageStat.Stat(ImageChops.difference(got, shown)).mean) < 3
    assert (part.width, part.height) == shown.size
    assert part.changes == ("turned upright", "location removed")


@given(
    size=st.tuples(st.integers(1, 20), st.integers(1, 6000)).flatmap(st.permutations),
    form=st.sampled_from(["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF"]),
    mode=st.sampled_from(["1", "L", "RGB"]),
    original=st.booleans(),
    max_side=st.sampled_from([None, 28, 672]),
)
def test_any_shape_passes_and_is_then_left_alone(
    tmp_path_factory, size, form, mode, original, max_side
):
    blobs = Blobs(tmp_path_factory.getbasetemp(), save=False)
    target = Target(VISION, MediaOptions(max_side=max_side), original)
    part, sent = read(saved(Image.new(mode, size), form), blobs, target)
    assert opened(sent).size == (part.width, part.height)
    assert VISION.image_fault(opened(sent).size) is None
    assert part.changes or opened(sent).size == tuple(size)
    again, resent = read(sent, blobs, target)
    assert (resent, again.changes) == (sent, ())


def test_a_tiny_image_is_enlarged_and_a_sliver_padded(blobs):
    tiny, sliver = saved(samples.picture((2, 2)), "PNG"), samples.picture((2000, 4))
    part, sent = read(tiny, blobs, Target(VISION))
    assert opened(sent).tobytes() == samples.picture((8, 8)).tobytes()
    assert part.changes == (part.note,) == ("enlarged from 2×2",)
    part, sent = read(saved(sliver, "PNG"), blobs, Target(VISION))
    assert opened(sent).size == (2000, 10)
    assert opened(sent).crop((0, 0, 2000, 4)).tobytes() == sliver.tobytes()
    assert part.changes == (part.note,) == ("padded from 2000×4",)
    assert read(tiny, blobs, Target())[1] == tiny


def test_a_large_photo_is_reduced_once_to_what_the_model_sees(blobs):
    photo = saved(samples.picture((2400, 1800), noisy=True), "JPEG", quality=95)
    part, sent = read(photo, blobs, Target(VISION))
    assert (opened(sent).size, part.changes) == ((2016, 1512), ("scaled from 2400×1800",))
    assert REDUCE_OVER < len(sent) < len(photo)
    assert read(sent, blobs, Target(VISION))[1] == sent
    assert read(photo, blobs, Target(VISION, MediaOptions("low")))[0].width == 672
    for whole in (Target(), Target(VISION, original=True), Target(VISION, MediaOptions("high"))):
        assert read(photo, blobs, whole)[1] == photo


def test_a_large_screenshot_is_exactly_what_the_server_would_make_of_it(blobs):
    screen = Image.new("RGB", (2880, 1800), "white")
    ImageDraw.Draw(screen).text((10, 10), "small print\n" * 50, "red", font_size=24)
    part, sent = read(saved(screen, "PNG", compress_level=0), blobs, Target(VISION))
    assert part.media_type == "image/png"
    assert opened(sent).tobytes() == screen.resize((2016, 1260), Image.LANCZOS).tobytes()


def test_an_animation_is_not_reduced_and_one_that_must_stop_says_so(blobs):
    first, second = (samples.picture((700, 600), noisy=True, seed=seed) for seed in (1, 2))
    moving = saved(first, "PNG", save_all=True, append_images=[second], compress_level=0)
    assert len(moving) > REDUCE_OVER and read(moving, blobs, Target(VISION))[1] == moving
    part, _ = read(moving, blobs, Target(VISION, image_bytes=1_000_000))
    assert part.note == "first frame only" and part.note in part.changes


def test_a_heic_with_more_pixels_than_other_formats_may_have_is_scaled_down(blobs):
    part, sent = read(tiled_heic(20, 24), blobs, Target(VISION))
    assert part.changes == ("converted from HEIC", "scaled from 10240×12288")
    assert opened(sent).size == (1680, 2016)
    tile = samples.picture((84, 84)).convert("L")
    last = opened(sent).convert("L").crop((1680 - 84, 2016 - 84, 1680, 2016))
    assert ImageStat.Stat(ImageChops.difference(last, tile)).mean[0] < 5


def test_a_much_reduced_heic_is_upright(blobs):
    photo = samples.image(io.BytesIO(), "HEIF", (501, 333), exif=samples.exif(True, 6).tobytes())
    _, sent = read(photo.getvalue(), blobs, Target(VISION, MediaOptions(max_side=56)))
    assert opened(sent).size == (37, 56)
    assert close(opened(sent).getpixel((33, 4)), (255, 255, 255))
    assert close(opened(sent).getpixel((4, 4)), samples.RED)


def tiled_heic(columns, rows, mode="L"):
    """A grid of 512-pixel tiles, as phones write. To be quick, all share one coded picture."""

    def box(kind, *content):
        return (8 + sum(map(len, content))).to_bytes(4) + kind + b"".join(content)

    def found(kind):
        start = one.index(kind) - 4
        return one[start : start + int.from_bytes(one[start : start + 4])]

    def place(item, start, length):
        return struct.pack(">3H2I", item, 0, 1, len(head) + 8 + start, length)

    one = samples.image(io.BytesIO(), "HEIF", (512, 512), mode=mode).getvalue()
    head, tile, tiles = found(b"ftyp"), found(b"mdat")[8:], range(2, 2 + columns * rows)
    size, count, plain = (512 * columns, 512 * rows), (1 + len(tiles)).to_bytes(2), bytes(4)
    grid = struct.pack(">4B2H", 0, 0, rows - 1, columns - 1, *size)
    places = [place(1, 0, 8), *(place(item, 8, len(tile)) for item in tiles)]
    kinds = [(False, 1, b"grid"), *((True, item, b"hvc1") for item in tiles)]  # True hides it
    items = [box(b"infe", struct.pack(">B2xBH2x4sx", 2, *kind)) for kind in kinds]
    sizes = [box(b"ispe", plain, struct.pack(">2I", *each)) for each in (size, (512, 512))]
    uses = [b"\0\1\1\1", *(item.to_bytes(2) + b"\2\2\x83" for item in tiles)]
    links = struct.pack(f">{2 + len(tiles)}H", 1, len(tiles), *tiles)
    properties = box(b"ipco", *sizes, found(b"hvcC")), box(b"ipma", plain, b"\0\0", count, *uses)
    meta = box(
        b"meta",
        plain + found(b"hdlr") + box(b"pitm", plain, b"\0\1"),
        box(b"iloc", plain, b"\x44\0", count, *places),
        box(b"iinf", plain, count, *items),
        box(b"iref", plain, box(b"dimg", links)),
        box(b"iprp", *properties),
    )
    return head + box(b"mdat", grid, tile) + meta


def read_pages(blobs, clip=None, **room):
    """Four pages of six tokens, each of its own colour, with a thumbnail after the first."""
    file = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as pages:
        for colour in (samples.RED, "black", *samples.COLOURS[1:]):
            tags = {254: 1} if colour == "black" else {274: 6}
            samples.picture(colour=colour).save(pages, "TIFF", tiffinfo=tags)
            pages.newFrame()
    conversion = Conversion(Target(VISION), Room(**room), blobs, Work())
    return read_tiff(replace(conversion.reading("a.tif", file), clip=clip))


def test_every_page_of_a_tiff_goes_upright(blobs):
    parts = read_pages(blobs)
    pages = [opened(blobs.read(part.sha256)) for part in parts]
    assert tuple(page.getpixel((0, 63)) for page in pages) == samples.COLOURS
    assert {page.getpixel((47, 0)) for page in pages} == {(255, 255, 255)}
    assert [part.note for part in parts] == ["page 1", "page 2", "page 3", "page 4"]
    assert [bool(part.preview) for part in parts] == [True, False, False, False]
    assert parts[0].changes == ("4 pages", "converted from TIFF")


@pytest.mark.parametrize("room", [{"images": 2}, {"tokens": 17}])
def test_pages_without_room_are_named_to_the_user_and_the_model(blobs, room):
    first, _ = read_pages(blobs, **room)
    assert first.changes[:2] == ("pages 1-2 of 4", "pages 3-4 left out for lack of room")
    assert first.note == "page 1; the file has 4 pages; pages 3-4 left out for lack of room"


@pytest.mark.parametrize(
    ("clip", "pages"), [((2, 3), [2, 3]), ((3, None), [3, 4]), ((0, 1), [1]), ((4, 9), [4])]
)
def test_a_range_picks_pages(blobs, clip, pages):
    colours = [opened(blobs.read(p.sha256)).getpixel((0, 63)) for p in read_pages(blobs, clip)]
    assert colours == [samples.COLOURS[page - 1] for page in pages]


@pytest.mark.parametrize("clip", [(5, None), (3, 2), (1.5, 3)])
def test_a_range_without_pages_is_refused(blobs, clip):
    with pytest.raises(AttachmentError, match=r"a\.tif has no such pages"):
        read_pages(blobs, clip)


def test_a_black_and_white_scan_keeps_every_pixel(blobs):
    scan = samples.picture((2480, 3508), colour="black").convert("1")
    _, sent = read(saved(scan, "TIFF", compression="group4"), blobs, Target(VISION))
    assert opened(sent).tobytes() == scan.tobytes()


def test_the_pictures_of_a_document_become_parts_within_their_limit(blobs):
    reading = Conversion(Target(VISION), Room(), blobs, Work()).reading("b", io.BytesIO())
    page = samples.picture((900, 900), noisy=True)
    photo = saved(page, "JPEG", exif=samples.exif())
    for fitted in fit_pixels(within(reading, 300_000), page), fit_embedded(reading, photo, 300_000):
        part = fitted.keep(reading, "page 2")
        assert (part.name, part.note, part.preview) == ("b", "page 2", None)
        assert len(blobs.read(part.sha256)) == part.size <= 300_000
        assert b"Acme" not in blobs.read(part.sha256)
    with pytest.raises(AttachmentError, match="b is in a form that can't be read"):
        fit_embedded(reading, b"<svg/>", 300_000)

"""What the viewer draws, the tiles for the transcript, and a closer look at a moment."""

import io
import os
import random
from contextlib import closing
from fractions import Fraction

import av
import pytest
from msgspec.structs import replace
from PIL import Image, ImageStat

from minichat.attach.reading import Conversion
from minichat.attach.reconvert import original_of
from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.attach.video.seek import open_seeker
from minichat.attach.viewing.closer import closer
from minichat.attach.viewing.drawing import Drawer, Spot, viewables_of
from minichat.attach.viewing.thumbnails import thumbnail
from minichat.config.vision import MINIMAX_VISION
from minichat.core.moments import Moment
from minichat.core.params import MediaOptions
from minichat.core.work import Work
from tests.support import samples

TARGET, ROOM = Target(MINIMAX_VISION), (400, 300)


def drawer(blobs, *chips):
    return closing(Drawer(viewables_of(chips), blobs, MINIMAX_VISION, {}))


def second_of(picture):
    """Which of the four colours that a sample video goes through."""
    pixel = picture.convert("RGB").getpixel((picture.width - 4, picture.height - 4))
    distances = [sum(abs(a - b) for a, b in zip(pixel, c, strict=True)) for c in samples.COLOURS]
    return distances.index(min(distances))


def counting_video(path, form, frames=120, fps=24):
    """Each frame shows its number in black and white bars."""
    with av.open(str(path), "w", form) as container:
        stream = container.add_stream("libx264", fps, {"g": "30", "bf": "3"}, width=128, height=32)
        for number in range(frames):
            bars = Image.frombytes("L", (8, 1), bytes(255 * (number >> n & 1) for n in range(8)))
            frame = av.VideoFrame.from_image(bars.resize((128, 32), Image.Resampling.NEAREST))
            frame.pts, frame.time_base = number, Fraction(1, fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


@pytest.mark.parametrize("form", ["mp4", "matroska", "mpegts"])
def test_any_order_of_jumps_and_steps_gives_the_exact_frame(tmp_path, form):
    rng, number = random.Random(1), 0
    path = counting_video(tmp_path / "a", form)
    with path.open("rb") as file, open_seeker("a", file, Work()) as seeker:
        for target in [30, 60, 119, 0, *rng.sample(range(120), 20)]:
            number, time = target, (target + 0.5) / 24
            for step in (0, *[rng.choice((-1, 1))] * 10):
                time = seeker.neighbour(time, step) if step else time
                number = min(max(number + step, 0), 119)
                bars = seeker.picture(time, (128, 32)).convert("L")
                assert sum((bars.getpixel((16 * n + 8, 9)) > 127) << n for n in range(8)) == number


def test_a_range_keeps_the_files_time_with_and_without_the_original(attach, blobs, tmp_path):
    path = samples.mp4(tmp_path / "a.mp4", seconds=8, size=(960, 540), fps=4)
    chip, _ = attach(path, (5, 8), target=TARGET)
    with drawer(blobs, chip) as viewer:
        drawn, seen = (viewer.draw(Spot(0, 6.5, as_model=flag), ROOM) for flag in (False, True))
        assert viewer.draw(Spot(0, 0), ROOM).spot.at == 5
    assert (drawn.size, drawn.is_original, seen.size) == ((960, 540), True, (672, 378))
    assert drawn.picture.size == seen.picture.size == (400, 225)
    sharp, clip = (
        closer(chip, Moment(6.5, end), Conversion(TARGET, Room(), blobs, Work()))
        for end in (None, 7.5)
    )
    assert (sharp.kind, sharp.width, sharp.options.detail) == ("image", 960, "high")
    assert (clip.kind, clip.width, clip.span) == ("video", 960, (6.5, 7.5))

    path.unlink()
    with drawer(blobs, chip) as viewer:
        stored = viewer.draw(Spot(0, 6.5), ROOM)
    assert (stored.size, stored.is_original) == ((672, 378), False)
    blurred, clip = (
        closer(chip, Moment(6.5, end), Conversion(TARGET, Room(), blobs, Work()))
        for end in (None, 7.5)
    )
    assert "original is gone" in blurred.changes[0] and clip.span == (6.5, 7.5)
    frames = [Image.open(io.BytesIO(blobs.read(each.sha256))) for each in (sharp, blurred)]
    assert {*map(second_of, [drawn.picture, seen.picture, stored.picture, *frames])} == {2}


def test_a_split_video_is_one_item(attach, blobs, tmp_path):
    path = samples.mp4(tmp_path / "a.mp4", seconds=8)
    first, second = (attach(path, clip, target=TARGET)[0] for clip in ((0, 3), (3, 8)))
    with drawer(blobs, replace(first, more=(second,), original=None)) as viewer:
        assert [second_of(viewer.draw(Spot(0, at), ROOM).picture) for at in (1.5, 7.5)] == [1, 3]
        assert viewer.draw(Spot(0, 2.9, frames=1), ROOM).spot.at >= 3


def test_as_the_model_gets_it_small_print_is_lost(attach, blobs, tmp_path):
    Image.frombytes("L", (2000, 100), b"\x00\xff" * 100_000).save(path := tmp_path / "a.png")
    chip, _ = attach(path, target=replace(TARGET, options=MediaOptions("low")))
    with drawer(blobs, chip) as viewer:
        own, seen = (viewer.draw(Spot(0, as_model=flag, zoom=8), ROOM) for flag in (False, True))
    assert (own.size, seen.size, own.picture.width) == ((2000, 100), (672, 34), 400)
    assert ImageStat.Stat(own.picture).stddev[0] > 60 > 10 > ImageStat.Stat(seen.picture).stddev[0]


def test_a_photo_is_upright(attach, blobs, tmp_path):
    chip, _ = attach(samples.jpeg(tmp_path / "a.jpg", (640, 480), orientation=6))
    with drawer(blobs, chip) as viewer:
        assert viewer.draw(Spot(0), ROOM).picture.size == (225, 300)


def test_tiles_fill_their_box_even_when_the_stored_copy_is_lost(attach, blobs, tmp_path):
    video, _ = attach(samples.mp4(tmp_path / "a.mp4", seconds=4))
    strip = Image.open(io.BytesIO(thumbnail(video, (656, 120), 4, blobs, Work())))
    assert [second_of(strip.crop((0, 0, 164 * n + 160, 120))) for n in range(4)] == [0, 1, 2, 3]
    lost = replace(attach(samples.png(tmp_path / "a.png"))[0], sha256="0" * 64)
    shown = Image.open(io.BytesIO(thumbnail(lost, (70, 40), 4, blobs, Work())))
    assert shown.size == (70, 40) and shown.getpixel((45, 35))[:3] == samples.RED


def test_a_pdfs_tile_is_sharp_while_its_file_is_there(attach, blobs, tmp_path):
    chip, _ = attach(samples.pdf(tmp_path / "a.pdf", "One\fTwo"))

    def darkest():
        tile = Image.open(io.BytesIO(thumbnail(chip, (600, 800), 4, blobs, Work())))
        return tile.crop((0, 0, 500, 700)).convert("L").getextrema()[0]

    assert darkest() < 100
    (tmp_path / "a.pdf").unlink()
    assert darkest() > 100


def test_every_page_of_a_pdf_can_be_seen_and_which_the_model_gets(attach, blobs, tmp_path):
    text, _ = attach(samples.pdf(tmp_path / "a.pdf", "One\fTwo\fThree\fFour"), (2, 3))
    scan, _ = attach(samples.image(tmp_path / "scan.pdf", "PDF"))
    with drawer(blobs, text, scan) as viewer:
        page = viewer.draw(Spot(0, 9), ROOM)
        assert (page.spot.at, page.first, page.last, page.picture.height) == (3, 2, 3, 300)
        assert page.picture.convert("L").getextrema()[0] < 200  # there is ink on it
        assert viewer.draw(Spot(0, 2, as_model=True), ROOM).picture is None
        assert viewer.draw(Spot(1, as_model=True), ROOM).sent == scan.more[0]
    (tmp_path / "scan.pdf").unlink()
    assert [item.file for item in viewables_of([scan])] == [scan.more[0]]


def test_a_file_that_was_edited_to_the_same_size_is_no_longer_the_original(attach, tmp_path):
    chip, _ = attach(samples.png(tmp_path / "a.png"))
    assert original_of(chip) == tmp_path / "a.png"
    os.utime(tmp_path / "a.png", (0, 0))
    assert original_of(chip) is None

"""Masks, against plain sets of points."""

from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from minichat.attach.video.stills.mask import Mask

SIZE = WIDTH, HEIGHT = 16, 9
ALL = {(x, y) for x in range(WIDTH) for y in range(HEIGHT)}
POINTS = st.sets(st.sampled_from(sorted(ALL)))


def mask_of(points):
    image = Image.new("L", SIZE)
    for point in points:
        image.putpixel(point, 255)
    return Mask.above(image, 128)


def points_of(mask):
    image = mask.image()
    return {point for point in ALL if image.getpixel(point)}


def around(x, y, across, down):
    return {(x + a, y + b) for a in range(-across, across + 1) for b in range(-down, down + 1)}


@given(POINTS, POINTS)
def test_masks_combine_as_sets_do(one, other):
    assert points_of(mask_of(one) - mask_of(other)) == one - other
    assert points_of(mask_of(one) | mask_of(other)) == one | other
    assert (mask_of(one) & mask_of(other)).count == len(one & other)


@given(POINTS, st.integers(-WIDTH, WIDTH), st.integers(-HEIGHT, HEIGHT))
def test_a_move_never_wraps_round(points, right, down):
    moved = {(x + right, y + down) for x, y in points}
    assert points_of(mask_of(points).moved(right, down)) == moved & ALL


@given(POINTS, st.integers(0, 6), st.integers(0, 4))
def test_growing_and_shrinking_reach_just_so_far(points, across, down):
    grown = {point for point in ALL if around(*point, across, down) & points}
    assert points_of(mask_of(points).grown(across, down)) == grown
    rest = ALL - points
    shrunk = {point for point in ALL if around(*point, across, down) <= rest}
    assert points_of(mask_of(rest).shrunk(across, down)) == shrunk


@given(POINTS.filter(bool))
def test_a_band_goes_back_to_its_place(points):
    mask = mask_of(points)
    xs, ys = zip(*points, strict=True)
    assert mask.box() == (min(xs), min(ys), max(xs) + 1, max(ys) + 1)
    assert points_of(mask.band(mask.rows()).placed(min(ys), SIZE)) == points

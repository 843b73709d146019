import pytest

from minichat.attach.describe import describe, estimate_tokens
from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment


def test_an_image_is_described_by_name_dimensions_and_size():
    options = MediaOptions("default")
    chart = Attachment("image", "chart.png", size=214_000, width=1280, height=720, options=options)
    assert describe(chart) == "chart.png · 1280×720 · 214 KB"


def test_options_and_changes_are_described():
    options, changes = MediaOptions("low", 2, 672), ("no audio", "location removed")
    clip = Attachment("video", "a\x1b.mp4", size=9, duration=70, options=options, changes=changes)
    assert describe(clip) == (
        "a.mp4 · 1:10 · 9 B · detail low · 2 fps · max 672 px · no audio · location removed"
    )


def test_a_url_has_no_size():
    assert describe(Attachment("image", "cat", url="https://example.com/cat")) == "cat · image URL"


def tokens(kind="image", size=(4000, 3000), duration=0, **options):
    options = MediaOptions(**options)
    return estimate_tokens(
        Attachment(kind, "a", width=size[0], height=size[1], duration=duration, options=options)
    )


def test_a_picture_costs_a_token_for_each_square_that_is_seen():
    assert [tokens(detail=d) for d in ("low", "default", "high")] == [24 * 18, 72 * 54, 128 * 96]
    assert tokens(size=(1280, 720)) == 46 * 26
    assert 1000 <= tokens(size=(0, 0)) <= 3000
    assert tokens(max_side=400) == 14 * 11


@pytest.mark.parametrize("size", [(1280, 720), (1920, 1080), (3840, 2160)])
def test_a_video_costs_the_same_whatever_its_resolution(size):
    assert tokens("video", size, duration=300) == 300 * 336
    assert tokens("video", size, duration=300, fps=0.5) == 150 * 336


def test_text_costs_by_its_size():
    assert 900 <= estimate_tokens(Attachment("text", "a", size=4000)) <= 1400

from minichat.core.params import MediaOptions
from minichat.core.parts import Attachment
from minichat.media.describe import describe, estimate_tokens


def test_an_image_is_described_by_name_dimensions_and_size():
    options = MediaOptions("default")
    chart = Attachment("image", "chart.png", size=214_000, width=1280, height=720, options=options)
    assert describe(chart) == "chart.png · 1280×720 · 214 KB"


def test_options_and_changes_are_described():
    options, changes = MediaOptions("low", 2, 672), ("no audio", "location removed")
    clip = Attachment("video", "a\x1b.mp4", size=9, duration=70, options=options, changes=changes)
    assert describe(clip) == (
        "a.mp4 · 1:10 · 9 B · detail low · 2 fps · max 672 px · no audio, location removed"
    )


def test_a_url_has_no_size():
    assert describe(Attachment("image", "cat", url="https://example.com/cat")) == "cat · image URL"


def tokens(kind="image", size=(4000, 3000), duration=0, **options):
    options = MediaOptions(**options)
    return estimate_tokens(
        Attachment(kind, "a", width=size[0], height=size[1], duration=duration, options=options)
    )


def test_estimates_lie_in_the_documented_ranges():
    assert tokens(detail="low") <= 600 < tokens() <= 5000 < tokens(detail="high") <= 16_000
    assert 1000 <= tokens(size=(1280, 720)) <= 3000
    assert 1000 <= tokens(size=(0, 0)) <= 3000
    assert tokens(max_side=400) == tokens(size=(400, 300))


def test_a_video_costs_each_frame_that_is_sampled():
    assert tokens("video", duration=10, fps=2) == 2 * tokens("video", duration=10) == 20 * tokens()


def test_text_costs_by_its_size():
    assert 900 <= estimate_tokens(Attachment("text", "a", size=4000)) <= 1400

import math
from itertools import combinations
from pathlib import Path

import pytest
from msgspec.structs import replace
from rich.color import Color, ColorSystem

from minichat.config.themes import COLOURS, DEFAULT_THEME, all_themes, load_theme
from minichat.core.errors import UsageError
from minichat.render.colours import in_256_colours
from minichat.render.styles import Styles

FOLDER = Path(__file__).parents[2] / "themes"
BUILT_IN = sorted(path.stem for path in FOLDER.glob("*.toml"))
IN_RGB = [name for name in BUILT_IN if name != "terminal"]
INKS = (
    "foreground muted accent success warning error "
    "keyword string number comment function type code math heading link"
)
MINIMAL = """dark = true
background = "#000000"
surface = "#111111"
foreground = "#ffffff"
muted = "#aaaaaa"
border = "#333333"
accent = "#00aaff"
success = "#00ff00"
warning = "#ffff00"
error = "#ff0000"
selection = "#222244"
"""


def luminance(colour):
    """As WCAG 2 defines it."""
    channels = [value / 255 for value in bytes.fromhex(colour[1:])]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(one, other):
    low, high = sorted([luminance(one), luminance(other)])
    return (high + 0.05) / (low + 0.05)


def as_256_colours_show_it(theme):
    fitted = in_256_colours(theme)
    sent = {key: Color.parse(getattr(fitted, key)) for key in COLOURS}
    shown = {k: c.downgrade(ColorSystem.EIGHT_BIT).get_truecolor().hex for k, c in sent.items()}
    return replace(theme, **shown)


def test_the_built_in_themes_load(tmp_path):
    themes, problems = all_themes(tmp_path / "absent")
    assert (list(themes), problems) == (BUILT_IN, [])
    assert {DEFAULT_THEME, "minichat-light", "high-contrast"} < set(themes)
    assert [name for name, theme in themes.items() if theme.ansi] == ["terminal"]


@pytest.mark.parametrize("name", IN_RGB)
def test_text_has_enough_contrast(name, tmp_path):
    theme = load_theme(name, tmp_path)
    least = 7 if name == "high-contrast" else 4.5
    assert theme.dark == (luminance(theme.background) < 0.5)
    for key in INKS.split():
        ink = getattr(theme, key)
        assert min(contrast(ink, theme.background), contrast(ink, theme.surface)) >= least, key
        assert contrast(ink, theme.selection) >= 3, key


@pytest.mark.parametrize("name", IN_RGB)
@pytest.mark.parametrize("fit", [lambda theme: theme, as_256_colours_show_it], ids=["all", "256"])
def test_text_on_a_fill_is_readable_and_the_selected_row_stands_out(name, fit, tmp_path):
    theme = fit(load_theme(name, tmp_path))
    for key in INKS.split():
        for fill in (theme.background, theme.surface, theme.band):
            assert contrast(getattr(theme, key), fill) >= 4.5, (key, fill)
    assert theme.background not in (theme.surface, theme.band)
    row = Styles(theme).get("selected muted")
    assert contrast(row.bgcolor.name, theme.background) >= 3
    assert contrast(row.bgcolor.name, row.color.name) >= 4.5


@pytest.mark.parametrize("name", IN_RGB)
def test_each_meaning_has_its_own_colour(name, tmp_path):
    theme = load_theme(name, tmp_path)
    keys = ("accent", "heading", "link", "error", "warning")
    colours = {key: bytes.fromhex(getattr(theme, key)[1:]) for key in keys}
    for one, other in combinations(keys, 2):
        assert math.dist(colours[one], colours[other]) >= 35, (one, other)
    assert math.dist(colours["accent"], colours["error"]) >= 90


@pytest.mark.parametrize(
    ("name", "grey"), [(DEFAULT_THEME, "#262626"), ("minichat-light", "#eeeeee")]
)
def test_code_blocks_are_the_nearest_grey_in_256_colours(name, grey, tmp_path):
    assert as_256_colours_show_it(load_theme(name, tmp_path)).surface == grey


def test_a_theme_without_a_band_or_a_selected_colour_derives_them(tmp_path):
    (tmp_path / "mine.toml").write_text(MINIMAL)
    styles = Styles(load_theme("mine", tmp_path))
    assert styles.get("band").bgcolor.name == "#111111"
    row = styles.get("selected")
    assert (row.color.name, row.bgcolor.name) == ("#000000", "#00aaff")


def test_a_file_from_a_windows_editor_is_read(tmp_path):
    text = MINIMAL.replace('accent = "#00aaff"', 'Accent = "Bright_Blue"').replace("\n", "\r\n")
    (tmp_path / "Mine.TOML").write_bytes(text.encode("utf-8-sig"))
    theme = load_theme("MINE", tmp_path)
    assert (theme.name, theme.accent, theme.keyword) == ("mine", "bright_blue", "bright_blue")


def test_a_users_theme_hides_a_built_in_one(tmp_path):
    (tmp_path / "nord.toml").write_text(MINIMAL)
    assert load_theme("nord", tmp_path) == all_themes(tmp_path)[0]["nord"]
    assert load_theme("nord", tmp_path).accent == "#00aaff"


def test_an_unknown_name_suggests_the_nearest(tmp_path):
    with pytest.raises(UsageError, match="Did you mean 'dracula'"):
        load_theme("drakula", tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("accent", "acent", "'acent' is unknown. Did you mean 'accent'?"),
        ("#00aaff", "bleu", "Did you mean 'blue'?"),
        ("#00aaff", "#0af", "accent = '#0af' is not a colour"),
        ('"#00aaff"', "[1]", "accent = [1] is not a colour"),
        ("true", '"yes"', "must be true or false"),
        ('muted = "#aaaaaa"', "", "missing keys: muted"),
        ("dark =", "dark", "line 1"),
        ("true", "true # é", "cannot read"),
    ],
)
def test_a_bad_file_is_reported_and_skipped(old, new, expected, tmp_path):
    path = tmp_path / "bad.toml"
    path.write_text(MINIMAL.replace(old, new), encoding="latin-1")
    themes, (problem,) = all_themes(tmp_path)
    assert list(themes) == BUILT_IN
    assert str(path) in problem and expected in problem
    assert load_theme(DEFAULT_THEME, tmp_path).dark
    with pytest.raises(UsageError) as raised:
        load_theme("bad", tmp_path)
    assert str(raised.value) == problem

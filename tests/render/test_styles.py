import pytest
from rich.color import ColorSystem
from rich.style import Style

from benchmarks.fuzz_markdown import rows_of, whole
from minichat.config.themes import all_themes, load_theme
from minichat.render.markdown.highlight import _ROLES
from minichat.render.rows import Row, Span
from minichat.render.styles import Styles, to_ansi

INTERFACE = "muted accent success warning error border bold italic reverse reasoning surface user"
REPLY = (
    "# a\n### b\n###### c\n*d* ~~e~~ `f` [g](https://h.org) $i$\n"
    "> - [x] j\n\nk|l\n-|-\n\n```sh\nm\n```"
)


@pytest.fixture
def styles(tmp_path):
    return Styles(load_theme("minichat-dark", tmp_path))


def test_every_theme_has_every_role(tmp_path):
    used = {span.style for row in rows_of(whole(REPLY), 40) for span in row.spans}
    for theme in all_themes(tmp_path)[0].values():
        styles = Styles(theme)
        for style in [*used, *INTERFACE.split(), *_ROLES.values(), "chosen"]:
            assert styles.get(style).color
        assert styles.get("match").underline


def test_plain_has_no_background_and_selection_nothing_else(styles):
    assert styles.get("") == Style(color=styles.theme.foreground)
    assert styles.get("selection") == Style(bgcolor=styles.theme.selection)


def test_later_roles_lie_on_top(styles):
    assert styles.get("accent bold fg:#010203 bg:#040506") == Style.parse("bold #010203 on #040506")


def test_an_unknown_role_is_an_error(styles):
    with pytest.raises(ValueError, match="shiny"):
        styles.get("bold shiny")


def test_ansi_follows_the_colour_system(styles):
    row = Row((Span("hi", "fg:#ff0000"),))
    assert to_ansi(row, styles, ColorSystem.TRUECOLOR, 80) == "\x1b[38;2;255;0;0mhi\x1b[0m"
    assert to_ansi(row, styles, "256", 80) == "\x1b[38;5;196mhi\x1b[0m"
    assert to_ansi(row, styles, None, 80) == "hi"


def test_a_link_reaches_the_terminal(styles):
    (row,) = rows_of(whole("<https://a.org/b>"), 40)
    assert ";https://a.org/b\x1b\\" in to_ansi(row, styles, "256", 80)

"""The roles that rows name, as Rich styles in a theme's colours."""

from functools import cached_property, lru_cache

from rich.color import ColorSystem
from rich.style import Style

from minichat.config.themes import Theme
from minichat.render.colours import contrast, in_256_colours
from minichat.render.rows import Row
from minichat.render.widths import pinned

_COLOR_SYSTEMS = {
    "standard": ColorSystem.STANDARD,
    "256": ColorSystem.EIGHT_BIT,
    "truecolor": ColorSystem.TRUECOLOR,
    "windows": ColorSystem.WINDOWS,
}


class Styles:
    """Besides the named roles there are `fg:#rrggbb`, `bg:#rrggbb` and `url:ADDRESS`.

    `time:`, `page:`, `file:`, `key:` and `do:` have no look. They say what a click does.
    """

    def __init__(self, theme: Theme) -> None:
        self.theme = theme
        self._roles = _roles(theme)
        # Each thumbnail colour and each link is a style of its own, so the cache is bounded.
        self._cached = lru_cache(maxsize=4096)(self._combine)

    def get(self, style: str) -> Style:
        return self._cached(style)

    @cached_property
    def for_256_colours(self) -> "Styles":
        return Styles(in_256_colours(self.theme))

    def _combine(self, style: str) -> Style:
        if style == "selection":  # laid over other styles, whose colours must show through
            return self._roles[style]
        # `selected` goes on top, since no other colour is sure to be readable on it.
        roles = sorted(style.split(), key=lambda role: role == "selected")
        return Style.chain(self._roles["text"], *map(self._role, roles))

    def _role(self, role: str) -> Style:
        match role.partition(":"):
            case "fg", ":", colour:
                return Style(color=colour)
            case "bg", ":", colour:
                return Style(bgcolor=colour)
            case "url", ":", address:
                return Style(link=address)
            case "time" | "page" | "file" | "key" | "do", ":", _:
                return Style()
        if role not in self._roles:
            raise ValueError(f"unknown style role {role!r}")
        return self._roles[role]


def to_ansi(row: Row, styles: Styles, color_system: ColorSystem | str | None, width: int) -> str:
    """A row for a terminal of that width.

    The system may be named as Rich's Console does; None gives no styles.
    """
    texts = pinned([span.text for span in row.spans], width)
    if color_system is None:
        return "".join(texts)
    system = _COLOR_SYSTEMS[color_system] if isinstance(color_system, str) else color_system
    if system == ColorSystem.EIGHT_BIT:
        styles = styles.for_256_colours
    return "".join(
        _downgraded(styles.get(span.style), system).render(text, color_system=system)
        for span, text in zip(row.spans, texts, strict=True)
    )


def _downgraded(style: Style, system: ColorSystem) -> Style:
    """A Rich style keeps the codes of its first rendering, so each system needs its own."""
    return style + Style.from_color(
        style.color and style.color.downgrade(system),
        style.bgcolor and style.bgcolor.downgrade(system),
    )


def _roles(theme: Theme) -> dict[str, Style]:
    def ink(colour: str) -> Style:
        # Bright black is invisible on some backgrounds and on the selection, so dim stands in.
        if colour == "bright_black":
            return Style(color="default", dim=True)
        return Style(color=colour, dim=False if theme.ansi else None)

    def filled(colour: str) -> Style:
        if theme.ansi:
            return ink(colour) + Style(reverse=True, bold=True)
        readable = max("#000000", "#ffffff", key=lambda each: contrast(each, colour))
        return Style(color=readable, bgcolor=colour, bold=True)

    colours = ("muted", "accent", "success", "warning", "error", "border", "math")
    syntax = ("keyword", "string", "number", "comment", "function", "type")
    return {name: ink(getattr(theme, name)) for name in colours + syntax} | {
        "text": Style(color=theme.foreground),
        "bold": Style(bold=True),
        "italic": Style(italic=True),
        "underline": Style(underline=True),
        "strike": Style(strike=True),
        "reverse": Style(reverse=True),
        "surface": Style(bgcolor=theme.surface),
        "selection": Style(bgcolor=theme.selection),
        "match": filled(theme.warning) + Style(underline=True),
        "band": Style(bgcolor=theme.band),
        "selected": filled(theme.selected),
        "chosen": filled(theme.selected),
        "user": ink(theme.foreground),
        "reasoning": ink(theme.muted),
        "heading": ink(theme.heading) + Style(bold=True),
        "link": ink(theme.link) + Style(underline=True),
        "code": ink(theme.code) + Style(bgcolor=theme.surface),
        # With no surface colour of its own, a code block is marked by a bar.
        "gutter": Style(
            bgcolor=theme.border if theme.surface == theme.background else theme.surface
        ),
    }

"""What an empty chat shows: the four things to know, and what its project gives."""

from collections.abc import Sequence

from minichat.attach.describe import describe, price
from minichat.config.route import Route
from minichat.core.language import tr, translated
from minichat.core.parts import Attachment
from minichat.core.text import one_line
from minichat.render.layout import BLANK, glossary, hints, spread
from minichat.render.rows import Row, Span
from minichat.render.sections import Drawn, Section
from minichat.render.wrap import wrap
from minichat.ui.keymap import Keymap

_MOST_LINES = 6


def welcome(keymap: Keymap, *, scripted: bool) -> list[Section]:
    key = keymap.long_label
    sending = tr(
        "sends. {newline} starts a new line, and {back} stops a reply.",
        newline=key("newline"),
        back=key("back"),
    )
    finding = tr(
        "lists the commands. {history} finds old chats, and {help} helps.",
        history=key("history"),
        help=key("help"),
    )
    tips = (
        (key("send"), sending),
        (tr("@path"), tr("attaches an image, a video or a document. So does a drop.")),
        (
            key("effort"),
            tr("sets how hard it thinks. {key} sets the protocol.", key=key("protocol")),
        ),
        ("/", finding),
    )
    lead = tr("What's on your mind?")
    if scripted:
        lead = tr("This is the demo: its replies are scripted.")

    def draw(width: int) -> list[Row]:
        return [BLANK, *wrap([Span(lead, "bold")], width), BLANK, *glossary(tips, width, "muted")]

    return [Drawn(draw)]


def project_contents(chips: Sequence[Attachment], route: Route) -> list[Section]:
    if not chips:
        return []

    def draw(width: int) -> list[Row]:
        rows = wrap([Span(tr("The project's files go with your first message:"), "muted")], width)
        for chip in chips[:_MOST_LINES]:
            tokens = Span(" " + translated(price(chip, route)), "muted")
            name = [Span("▤ ", "accent"), Span(translated(describe(chip)))]
            rows.append(spread(name, [tokens], width))
        if len(chips) > _MOST_LINES:
            rows.append(Row((Span(tr("and {count:,} more", count=len(chips) - _MOST_LINES)),)))
        return rows

    return [Drawn(draw)]


def agents_offer(keymap: Keymap, text: str) -> list[Section]:
    lines = [one_line(line) for line in text.splitlines() if line.strip()]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = ["…"]

    def draw(width: int) -> list[Row]:
        lead = Span(tr("This folder has an AGENTS.md, which is not sent:"))
        quoted = [spread([Span("│ ", "accent"), Span(line, "muted")], [], width) for line in lines]
        key = hints([(keymap.label("remedy"), tr("read it, and start a project with it"))])
        return [*wrap([lead], width), *quoted, *wrap(key, width)]

    return [Drawn(draw)]

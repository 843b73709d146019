"""What an empty chat shows: the four things to know."""

from minichat.core.language import tr
from minichat.render.layout import BLANK, glossary
from minichat.render.rows import Row, Span
from minichat.render.sections import Drawn, Section
from minichat.render.wrap import wrap
from minichat.ui.keymap import Keymap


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

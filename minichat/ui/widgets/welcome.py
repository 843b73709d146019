"""What an empty chat shows: the four things to know."""

from minichat.render.layout import BLANK, glossary
from minichat.render.rows import Row, Span
from minichat.render.sections import Drawn, Section
from minichat.render.wrap import wrap
from minichat.ui.keymap import Keymap


def welcome(keymap: Keymap, scripted: bool) -> list[Section]:
    key = keymap.long_label
    tips = (
        (
            key("send"),
            f"sends. {key('newline')} starts a new line, and {key('back')} stops a reply.",
        ),
        ("@path", "attaches an image, a video or a document. So does a drop."),
        (key("effort"), f"sets how hard it thinks. {key('protocol')} sets the protocol."),
        ("/", f"lists the commands. {key('history')} finds old chats, and {key('help')} helps."),
    )
    lead = "This is the demo: its replies are scripted." if scripted else "What's on your mind?"

    def draw(width: int) -> list[Row]:
        return [BLANK, *wrap([Span(lead, "bold")], width), BLANK, *glossary(tips, width, "muted")]

    return [Drawn(draw)]

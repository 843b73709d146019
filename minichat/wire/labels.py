"""What the model is told about each attachment."""

import re
from html import escape

from minichat.core.parts import Attachment
from minichat.core.text import clock, one_line


def media_label(part: Attachment) -> str:
    """Goes ahead of an image or a video, so that the model can name it and keep the file's time."""
    sentences = [f"{part.kind.capitalize()}: {one_line(part.name, 255)}"]
    if part.at is not None:
        sentences = [f"Still: {one_line(part.name, 255)} at {clock(part.at)}"]
    if part.region:
        sentences.append(f"A crop: {list(part.region)} in thousandths")
    if part.span:
        start, end = map(clock, part.span)
        sentences[0] += f", from {start} to {end} of the file"
        if part.span[0]:
            sentences.append(
                f"This clip's own clock starts at 0:00, so add {start} to give the file's time"
            )
    if part.sound == "unheard":
        sentences.append("It has sound, which you can't hear")
    if part.note:
        sentences.append(one_line(part.note, 2000).rstrip("."))
    return f"[{'. '.join(sentences)}]"


def quoted_notes(reasoning: str) -> str:
    """Stopped thinking goes in the prompt, since a server may drop an earlier turn's reasoning."""
    quoted = "\n".join(f"> {line}" for line in reasoning.strip().split("\n"))
    return f"You were interrupted. These are your own notes so far:\n\n{quoted}"


def wrapped(part: Attachment, content: str) -> str:
    """A text file between tags that it can't close: no file can hold its own hash."""
    closes_it = re.search(r"<\s*/\s*file\b", content, re.IGNORECASE)
    tag = f"file-{part.sha256[:24]}" if closes_it else "file"
    note = f' note="{_attribute(part.note)}"' if part.note else ""
    return f'<{tag} name="{_attribute(part.name)}"{note}>\n{content}\n</{tag}>'


def _attribute(text: str) -> str:
    return escape(one_line(text, 2000), quote=False).replace('"', "&quot;")

"""The current branch as one HTML file that loads nothing. Its one script seeks in a video."""

import base64
import hashlib
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from itertools import islice

from minichat.core.conversation import Conversation
from minichat.core.moments import Moment, part_at, video_at
from minichat.core.parts import Attachment
from minichat.core.text import clock, one_line, printable
from minichat.transfer.export.html_markup import Markup, link
from minichat.transfer.export.outline import OutlineEntry, outline, subtitle_of, title_of
from minichat.transfer.json_format import Shareable

# Browsers know these by other names than the API does.
_BROWSER_TYPES = {"video/mov": "video/mp4", "video/avi": "video/x-msvideo"}
_HEAD = """<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; \
media-src data:; style-src {style_hash}; script-src {script_hash}; \
base-uri 'none'; form-action 'none'">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<header><h1 dir="auto">{title}</h1><p class="facts">{subtitle}</p></header>
<main>
"""


class _Videos:
    """The videos on the page so far, which the times in later answers lead to."""

    def __init__(self) -> None:
        self.files: list[Attachment] = []

    def add(self, file: Attachment) -> str:
        """Gives the id for its element."""
        self.files.append(file)
        return f"video-{len(self.files)}"

    def link(self, moment: Moment) -> str:
        chip = video_at(self.files, moment.start)
        if not chip:
            return ""
        part, time = part_at(chip, moment.start)
        if part not in self.files:
            return ""
        return f'<a href="#video-{self.files.index(part) + 1}" data-at="{round(time, 3)}">'


def write_html(shared: Shareable) -> Iterator[str]:
    conversation = shared.conversation
    markup = Markup()
    videos = _Videos()
    style = _resource("page.css")
    script = _resource("page.js") if _has_video(conversation) else ""
    yield _HEAD.format(
        style_hash=_allowed(style),
        script_hash=_allowed(script) if script else "'none'",
        title=escape(title_of(conversation)),
        subtitle=escape(subtitle_of(conversation)),
        style=style,
    )
    system = printable(conversation.params.system)
    if system:
        yield _details("thought", "System prompt", _plain(system))
    for entry in outline(conversation):
        classes = entry.role if entry.speaker else f"{entry.role} more"
        yield f'<section class="{classes}">\n'
        yield from _entry(entry, markup, shared, videos)
        yield "</section>\n"
    yield '</main>\n<footer class="facts">Exported from minichat</footer>\n'
    if script:
        yield f"<script>{script}</script>\n"
    yield "</body>\n</html>\n"


def _has_video(conversation: Conversation) -> bool:
    chips = (chip for turn in conversation.branch(conversation.tip) for chip in turn.attachments)
    return any(part.kind == "video" for chip in chips for part in chip.parts)


def _resource(name: str) -> str:
    return files("minichat.transfer.export").joinpath(name).read_text(encoding="utf-8")


def _allowed(source: str) -> str:
    """How a content security policy names just this style sheet or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _entry(
    entry: OutlineEntry, markup: Markup, shared: Shareable, videos: _Videos
) -> Iterator[str]:
    if entry.speaker:  # the band says it to the eye, and this to a screen reader
        yield f'<h2 class="speaker">{escape(entry.speaker)}</h2>\n'
    if entry.reasoning.strip():
        yield _details("thought", entry.reasoning_label, _plain(entry.reasoning))
    for line in entry.searches:
        yield f'<p class="facts" dir="auto">{escape(line)}</p>\n'
    if entry.text.strip():
        if entry.role == "user":
            yield _plain(entry.text)
        else:
            yield markup.answer(entry.text, videos.link if videos.files else None)
    for fold in entry.folds:
        yield _details("exact", fold.label, markup.code(fold.text, fold.language))
    captioned = iter(entry.files)
    for chip, caption in captioned:
        if chip.more:
            parts = [(chip, caption), *islice(captioned, len(chip.more))]
            yield from _chip_of_parts(parts, markup, shared, videos)
        else:
            yield from _attachment(chip, caption, markup, shared, videos)
    if entry.sources:
        items = "".join(f"<li>{link(page.url, escape(page.title))}</li>" for page in entry.sources)
        yield f'<p class="facts">Sources</p>\n<ol>{items}</ol>\n'
    if entry.warning:
        yield f'<p class="warning">{entry.warning}</p>\n'
    if line := _quiet_line(entry):
        yield f'<p class="facts ending">{escape(line)}</p>\n'


def _quiet_line(entry: OutlineEntry) -> str:
    name = entry.answerer
    if entry.speaker == "Summary":
        name = entry.speaker
    return " · ".join(filter(None, (name, entry.facts)))


def _chip_of_parts(
    parts: list[tuple[Attachment, str]], markup: Markup, shared: Shareable, videos: _Videos
) -> Iterator[str]:
    """One fold holds a document's pages, a folder's files or a recording's stills."""
    chip, label = parts[0]
    if chip.kind == "video":  # the clips of a long video stay in sight, as a whole one does
        for part, caption in parts:
            yield from _attachment(part, caption, markup, shared, videos)
        return
    yield f'<details class="parts"><summary>{escape(label)}</summary><div>\n'
    for part, caption in parts:
        yield from _attachment(part, _inner_caption(part, chip, caption), markup, shared, videos)
    yield "</div></details>\n"


def _inner_caption(part: Attachment, chip: Attachment, caption: str) -> str:
    """Without what the fold's label has said."""
    if part.name != chip.name:
        return caption
    if part.at is not None:
        return clock(part.at)
    if part.page:
        return f"Page {part.page}"
    return one_line(part.note) or part.kind.capitalize()


def _attachment(
    file: Attachment, caption: str, markup: Markup, shared: Shareable, videos: _Videos
) -> Iterator[str]:
    if file.url:
        yield f'<p class="facts">{link(file.url, escape(caption))}</p>\n'
    elif not shared.has(file):
        yield f'<p class="facts">{escape(caption)} · the stored copy is missing</p>\n'
    elif file.kind == "text":
        language = file.name.rpartition(".")[2]
        yield _details("exact", caption, markup.code(printable(shared.text(file)), language))
    else:
        if file.kind == "image":
            opening = f'img tabindex="0" alt="{escape(printable(file.name))}"'
            closing = ""
        else:
            opening = f'video id="{videos.add(file)}" controls preload="metadata"'
            closing = "</video>"
        media_type = escape(_BROWSER_TYPES.get(file.media_type, file.media_type))
        yield f'<figure><{opening} src="data:{media_type};base64,'
        yield from shared.base64(file)
        yield f'">{closing}'
        yield f'<figcaption class="facts">{escape(caption)}</figcaption></figure>\n'


def _details(kind: str, label: str, body: str) -> str:
    return f'<details class="{kind}"><summary>{escape(label)}</summary>{body}</details>\n'


def _plain(text: str) -> str:
    words = escape(text.strip("\n"), quote=False)
    return f'<div class="plain" dir="auto">{words}</div>\n'

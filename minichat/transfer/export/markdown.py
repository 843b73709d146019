"""The current branch as Markdown. No turn can hide or swallow the ones after it."""

import re
from collections.abc import Iterator
from html import escape
from urllib.parse import quote

from minichat.core.markdown import CODE_SPAN, fenced
from minichat.core.text import printable
from minichat.transfer.export.outline import OutlineEntry, outline, subtitle_of, title_of
from minichat.transfer.export.portable_markdown import portable_stretches
from minichat.transfer.json_format import Shareable

_TAG = r"<(?!https?://[^\s<>]*>)(?=[A-Za-z/!?])"
# Tags and images are live in a viewer. What is escaped already, or is code, is passed over.
_LIVE = re.compile(rf"\\.|{CODE_SPAN}|(?P<live>{_TAG}|!(?=\[))")
_MAY_BE_LIVE = re.compile(r"<[A-Za-z/!?]|!\[")
_PUNCTUATION = re.compile(r"[\\`*\[\]<>&~$]|(?<![^\W_])_|_(?![^\W_])|#$")
_FACT_SIGNS = re.compile(r"[\\`*\[\]<>&]")  # a model's id may be among the facts


def write_markdown(shared: Shareable) -> Iterator[str]:
    conversation = shared.conversation
    yield f"# {_literal(title_of(conversation))}\n\n{subtitle_of(conversation)}\n"
    system = printable(conversation.params.system)
    if system:
        yield f"\n{_details('System prompt', _as_typed(system))}\n"
    for entry in outline(conversation):
        for block in _blocks(entry, shared):
            yield f"\n{block}\n"


def _blocks(entry: OutlineEntry, shared: Shareable) -> Iterator[str]:
    if entry.speaker:
        yield f"## {_literal(entry.speaker)}"
    if entry.facts:
        yield f"*{_FACT_SIGNS.sub(_escaped, entry.facts)}*"
    if entry.reasoning.strip():
        yield _details(entry.reasoning_label, _as_typed(entry.reasoning))
    if entry.searches:
        yield "  \n".join(f"> {_literal(line)}" for line in entry.searches)
    if entry.text.strip():
        yield _as_typed(entry.text) if entry.role == "user" else _contained(entry.text)
    for fold in entry.folds:
        yield _details(fold.label, fenced(fold.text, fold.language))
    for file, caption in entry.files:
        if file.url:
            yield f"Attached: {_link(caption, file.url)}"
        elif file.kind == "text" and shared.has(file):
            yield _details(f"Attached: {caption}", fenced(printable(shared.text(file))))
        else:
            yield f"Attached: {_literal(caption)}"
    if entry.sources:
        pages = enumerate(entry.sources, 1)
        yield "**Sources**"
        yield "\n".join(f"{n}. {_link(page.title, page.url)}" for n, page in pages)
    if entry.warning:
        yield f"> **{entry.warning}**"


def _link(label: str, url: str) -> str:
    address = quote(url, safe="%/:?#[]@!$&'*+,;=")
    return f"[{_literal(label)}]({address})"


def _details(label: str, body: str) -> str:
    return f"<details>\n<summary>{escape(label, quote=False)}</summary>\n\n{body}\n\n</details>"


def _as_typed(text: str) -> str:
    """Not written as Markdown, so where a viewer would change it, it is fenced, not escaped."""
    bare = text.strip("\n")
    return bare if _contained(text) == bare else fenced(text)


def _contained(text: str) -> str:
    """With every fence closed, and no tag or image that a viewer would act on."""
    pieces = []
    for source, is_code in portable_stretches(text.strip("\n")):
        if not is_code and _MAY_BE_LIVE.search(source):
            source = _LIVE.sub(_defuse, source)
        pieces.append(source)
    return "".join(pieces)


def _defuse(found: re.Match[str]) -> str:
    return {"<": "&lt;", "!": r"\!"}.get(found["live"], found[0])


def _literal(line: str) -> str:
    return _PUNCTUATION.sub(_escaped, line)


def _escaped(found: re.Match[str]) -> str:
    return "&lt;" if found[0] == "<" else "\\" + found[0]

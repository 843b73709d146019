"""Pages that an answer cites, and the PDFs that they point into."""

import re
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from minichat.core.parts import Attachment, DiskFile, Original
from minichat.core.turns import Turn

PDF = "application/pdf"  # only a chip that is made here, for the viewer, has this type

_NUMBER = "[1-9][0-9]{0,4}"
_TO = rf"(?: ?[-–—~～到至] ?{_NUMBER})?"
_CITED = re.compile(
    rf"(?<![A-Za-z0-9_.])(?i:pages? |pp?\. ?)({_NUMBER}){_TO}(?![0-9A-Za-z_]|[.,:][0-9])"
    rf"|第 ?({_NUMBER}){_TO} ?[页頁]"
)
_EXTENSION = re.compile(r"\.pdf(?![a-z0-9])")
_SENTENCE_END = re.compile(r"(?<!\bp)(?<!\bpp)[.!?;]\s|[。！？；\n]")
_LEADS_TO_A_NAME = re.compile(r"\s+(?:of|in)\s+\W{0,3}")
# As the PDF reader counts pages, and as the tools give them.
_COUNT = re.compile(r"([0-9,]+) pages?|pages? [0-9–]+ of ([0-9]+)")
_MATCH = re.compile(r"^(.+?\.(?i:pdf)):page ([0-9]{1,6}):", re.MULTILINE)
_READ = re.compile(r"\[(.+\.(?i:pdf)): (?:all )?page.*\]\n")
_HEADING = re.compile(r"^\[Page ([0-9]{1,6})[]:]", re.MULTILINE)


class Pdf(NamedTuple):
    file: Attachment
    pages: Container[int]  # those that it is known to have


def cited_pages(text: str) -> Iterator[tuple[int, int, int]]:
    """The first page of each citation, after the offsets at which it starts and stops."""
    for found in _CITED.finditer(text) if may_cite_page(text) else ():
        yield found.start(), found.end(), int(found[1] or found[2])


def may_cite_page(text: str) -> bool:
    """A quick test that is true of all text that cites a page."""
    lower = text.lower()
    return "page" in lower or "p." in lower or "第" in text


class Pdfs:
    """Gathers the PDFs of a branch, turn by turn."""

    def __init__(self) -> None:
        self.found: tuple[Pdf, ...] = ()  # the latest is last
        self._chips: list[Attachment] = []

    def add(self, turn: Turn) -> None:
        for chip in turn.attachments:
            self._chips.append(chip)
            self.found += tuple(_sent_in(chip))
        for result in turn.results:
            for name, pages in _read_in(result.text).items():
                self.found += (Pdf(self._named(name), pages),)

    def _named(self, name: str) -> Attachment:
        """One that no chip has is in the working folder, and has no `original` yet."""
        for chip in reversed(self._chips):
            if chip.name == name and chip.original:
                return chip
            for file in chip.on_disk:
                if file.name == name:
                    return chip_of(file)
        return Attachment("text", name, PDF)


def pdf_at(pdfs: Sequence[Pdf], page: int, before: str, after: str) -> Attachment | None:
    """The PDF that the text around a citation names nearest, else the latest with the page."""
    having = [pdf.file for pdf in reversed(pdfs) if page in pdf.pages]
    if not having:
        return None
    names = {pdf.file.name.lower() for pdf in pdfs}
    for sentences, _, named in sorted(_mentions(names, before.lower(), after.lower())):
        for file in having:
            if file.name.lower() in named:
                return file
        if not sentences:  # it plainly means a file that has no such page
            return None
    return having[0]


def _mentions(names: set[str], before: str, after: str) -> Iterator[tuple[int, int, list[str]]]:
    """How many sentences and letters away each is, and the names that it may mean."""
    text = f"{before}\0{after}"
    for extension in _EXTENSION.finditer(text):
        end = extension.end()
        written = [name for name in names if _ends_with(text, end, name)]
        named = written or [n for n in names if _ends_with(text, end, n.rpartition("/")[2])]
        if not named:
            continue
        if end <= len(before):
            between = before[end:]
        else:
            length = max(map(len, written)) if written else len(named[0].rpartition("/")[2])
            between = text[len(before) + 1 : end - length]
            if _LEADS_TO_A_NAME.fullmatch(between):
                between = ""
        yield len(_SENTENCE_END.findall(between)), len(between), named


def _ends_with(text: str, end: int, name: str) -> bool:
    """As a whole name: a.pdf is not the end of data.pdf."""
    start = end - len(name)
    return text.endswith(name, 0, end) and not re.match("[a-z0-9-]", text[start - 1 : start])


def _sent_in(chip: Attachment) -> Iterator[Pdf]:
    if chip.original and chip.original.path.lower().endswith(".pdf"):
        first, last = chip.original.clip or (1, None)
        count = _page_count(chip)
        yield Pdf(chip, range(int(first), int(min(last or count, count)) + 1))
    elif chip.on_disk:
        texts = {part.name: part for part in chip.more if part.kind == "text"}
        for file in chip.on_disk:
            if file.name in texts and file.name.lower().endswith(".pdf"):
                yield Pdf(chip_of(file), range(1, _page_count(texts[file.name]) + 1))


def _page_count(text: Attachment) -> int:
    """0 for a PDF that was only named."""
    for change in text.changes:
        if found := _COUNT.fullmatch(change):
            return int((found[1] or found[2]).replace(",", ""))
    return 0


def chip_of(file: DiskFile) -> Attachment:
    size, modified = file.stamp or (0, 0)
    original = Original(file.path, size, modified, file.clip)
    return Attachment("text", file.name, PDF, size=size, original=original)


@lru_cache(256)
def _read_in(result: str) -> dict[str, set[int]]:
    """The pages that a result of read_file or search_files holds, by their file."""
    if read := _READ.match(result):
        return {read[1]: set(map(int, _HEADING.findall(result))) or {1}}
    pages: dict[str, set[int]] = {}
    for name, page in _MATCH.findall(result) if ":page " in result else ():
        pages.setdefault(name, set()).add(int(page))
    return pages

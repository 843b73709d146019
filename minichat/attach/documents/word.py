"""What the converter omits from a Word file: comments, headers and footers."""

import re
from html import escape

from minichat.attach.documents.zip_package import Amendment, ZipPackage, attribute, comment, words
from minichat.core.language import phrase

_REFERENCE = re.compile(rb'<(\w+):commentReference \1:id="(\d+)"\s*/>')


def amend_word(package: ZipPackage, main: str) -> Amendment:
    amendment = Amendment()
    comments = {
        attribute(one, "id"): comment(attribute(one, "author"), words(one))
        for name in package.related(main, "comments").values()
        for one in package.elements(name, "comment")
    }

    def in_place(found: re.Match[bytes]) -> bytes:
        text = escape(comments.pop(found[2].decode(), "")).encode()
        return b'<%b:t xml:space="preserve"> %b</%b:t>' % (found[1], text, found[1])

    body = package.read(main)
    if comments:
        amendment.members[main] = _REFERENCE.sub(in_place, body)
        amendment.appendix += comments.values()  # those whose place wasn't found
    if re.search(rb"<\w+:(?:ins|del) ", body):
        amendment.changes.append(phrase("tracked changes shown as accepted"))
    for kind, tag in (("header", "hdr"), ("footer", "ftr")):
        members = package.related(main, kind).values()
        texts = (words(one) for name in members for one in package.elements(name, tag))
        amendment.appendix += [f"[Page {kind}: {text}]" for text in dict.fromkeys(texts) if text]
    return amendment

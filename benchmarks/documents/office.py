"""Compare what is sent of each document in a folder with what an independent reader finds.

    python benchmarks/documents/office.py FOLDER [--engine anydoc] [--verbose]

Word, OpenDocument text, RTF and EPUB are compared with pandoc, and slides with python-pptx.
LibreOffice first converts .doc, .ppt and .odp. A number counts with its sign and with whether
it is raised or lowered, and a table's cell with its column. What was hidden is sent here, since
the other readers show it.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from html import escape, unescape
from pathlib import Path

import lxml.html

from minichat.attach.reading import Conversion, read
from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.core.work import Work
from minichat.store.blobs import Blobs

CONVERTED = {".doc": "docx", ".ppt": "pptx", ".odp": "pptx"}
SUFFIXES = {".docx", ".odt", ".rtf", ".epub", ".pptx", *CONVERTED}
NUMBER = re.compile(r"[\^_]?(?:(?<![\w-])[-−])?\d+(?:[.,]\d+)*")
BLOCKS = ("p", "td", "th", "li", "br", "div", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6", "pre")


def ours(path, scratch):
    blobs = Blobs(scratch / "blobs")
    conversion = Conversion(Target(with_hidden=True), Room(images=0), blobs, Work())
    with path.open("rb") as file:
        return blobs.read(read(conversion.reading(path.name, file)).sha256).decode()


def anydoc(path, scratch):
    import anydoc

    return anydoc.to_markdown(path)


def reference(path, scratch):
    """As HTML."""
    if path.suffix in CONVERTED:
        kind = CONVERTED[path.suffix]
        profile = f"-env:UserInstallation={(scratch / 'profile').as_uri()}"
        command = [
            "soffice",
            profile,
            "--headless",
            "--convert-to",
            kind,
            "--outdir",
            scratch,
            path,
        ]
        subprocess.run(command, check=True, capture_output=True)
        path = scratch / f"{path.stem}.{kind}"
    if path.suffix == ".pptx":
        import pptx

        return "".join(shapes_as_html(slide.shapes) for slide in pptx.Presentation(path).slides)
    command = ["pandoc", "--sandbox", "--to=html", "--wrap=none", "--mathml", path]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode()


def shapes_as_html(shapes):
    html = ""
    for shape in shapes:
        if shape.is_placeholder and shape.placeholder_format.type.name == "SLIDE_NUMBER":
            continue
        if hasattr(shape, "shapes"):
            html += shapes_as_html(shape.shapes)
        elif shape.has_text_frame:
            html += frame_as_html(shape.text_frame)
        elif getattr(shape, "has_table", False):
            html += "<table>"
            for row in shape.table.rows:
                cells = ("" if c.is_spanned else frame_as_html(c.text_frame) for c in row.cells)
                html += "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"
            html += "</table>"
    return html


def frame_as_html(frame):
    html = ""
    for paragraph in frame.paragraphs:
        for run in paragraph._p.content_children:
            properties = run.find("{*}rPr")
            baseline = 0 if properties is None else int(properties.get("baseline", 0))
            tag = {1: "sup", -1: "sub", 0: "span"}[(baseline > 0) - (baseline < 0)]
            html += f"<{tag}>{escape(run.text)}</{tag}>".replace("\v", "<br>")
        html += "<br>"
    return html


def expected(html):
    root = lxml.html.fromstring(f"<div>{html}</div>")
    # Formulas are written differently by each reader, and these marks are pandoc's own.
    for one in root.xpath("//math | //a[@role='doc-noteref' or @role='doc-backlink']"):
        one.drop_tree()
    for one in root.iter("sup", "sub"):
        if one.text_content().strip():
            one.text = {"sup": "^", "sub": "_"}[one.tag] + (one.text or "")
            one.tail = " " + (one.tail or "")
    for one in root.iter(*BLOCKS):
        one.text, one.tail = " " + (one.text or ""), " " + (one.tail or "")
    cells = Counter()
    for table in root.iter("table"):
        taken = set()
        for row, tr in enumerate(table.xpath("tr | */tr")):
            column = 0
            for cell in tr.xpath("td | th"):
                while (row, column) in taken:
                    column += 1
                for down in range(int(cell.get("rowspan", 1))):
                    taken |= {(row + down, column + i) for i in range(int(cell.get("colspan", 1)))}
                if letters(cell.text_content()):
                    cells[column, letters(cell.text_content())] += 1
    return Counter(NUMBER.findall(root.text_content())), cells


def found(markdown):
    text = re.sub(r"\]\([^ ]*\)|\[\^\d+\]|\[Picture \d+[^]]*\]|\*+|~~|\\(?!\|)", "", markdown)
    text = text.replace("<sup>", "^").replace("<sub>", "_")
    text = unescape(re.sub(r"</su[pb]>|<br>", " ", text))
    cells = Counter()
    for line in text.splitlines():
        if line.lstrip("> ").startswith("|"):
            for column, cell in enumerate(re.split(r"(?<!\\)\|", line)[1:]):
                cells[column, letters(cell)] += 1
    return Counter(NUMBER.findall(text)), cells


def letters(text):
    return re.sub(r"[\W_]", "", text)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--engine", choices=["ours", "anydoc"], default="ours")
    parser.add_argument("--verbose", action="store_true", help="list what is missing")
    arguments = parser.parse_args()
    engine = {"ours": ours, "anydoc": anydoc}[arguments.engine]
    totals = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        for path in sorted(arguments.folder.rglob("*")):
            if path.suffix in SUFFIXES:
                compare(path, engine, Path(folder), totals[path.suffix], arguments.verbose)
    columns = ["files", "no reference", "refused", "numbers", "numbers missed", "cells"]
    columns.append("cells missed")
    print("| format | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for suffix, total in sorted(totals.items()):
        print(f"| {suffix} | " + " | ".join(str(total[column]) for column in columns) + " |")


def compare(path, engine, scratch, total, verbose):
    total["files"] += 1
    try:
        text = engine(path, scratch)
    except Exception as error:
        total["refused"] += 1
        text = ""
        if verbose:
            print(f"{path.name}: refused: {error!r}")
    try:
        wanted = expected(reference(path, scratch))
    except Exception:
        total["no reference"] += 1
        return
    for name, want, got in zip(("numbers", "cells"), wanted, found(text), strict=True):
        missed = want - got
        total[name] += want.total()
        total[f"{name} missed"] += missed.total()
        if missed and verbose:
            print(f"{path.name}: {missed.total()} {name}: {str(list(missed))[:200]}")


if __name__ == "__main__":
    main()

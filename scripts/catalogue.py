"""Bring the Chinese catalogues up to date with the source, and compile them.

python -m scripts.catalogue [PACKAGE ...]

Each package has a .po file in minichat/locale/zh. New phrases are added to it with an empty
translation, and are listed. Fill those in, and run this again.
"""

import ast
import io
import sys
from pathlib import Path

from babel.messages import Catalog
from babel.messages.mofile import read_mo, write_mo
from babel.messages.pofile import read_po, write_po

from minichat.core.language import CATALOGUES

SOURCE, FOLDER = CATALOGUES.parent, CATALOGUES / "zh"
TEMPLATES = {"phrase": 1, "tr": 1, "blank": 1, "plural": 2}  # how many of their arguments are one
# These take a template, or a phrase that was made elsewhere.
ERRORS = {"UsageError", "AttachmentError", "StoreError", "NoRoom", "NoTranscriber", "NoPicture"}
ERRORS |= {"MinichatError", "Cancelled"}
PACKAGES = sorted(path.parent.name for path in SOURCE.glob("*/__init__.py"))
_HEADER = "# minichat in Simplified Chinese, model-translated."


def phrases_in(package: str) -> list[str]:
    found = []
    for path in sorted((SOURCE / package).rglob("*.py")):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            name = getattr(call.func, "id", "")
            if name in ERRORS and (call.keywords or isinstance(call.args[0], ast.Constant)):
                name = "phrase"
            for template in call.args[: TEMPLATES.get(name, 0)]:
                if isinstance(template, ast.Constant):
                    found.append(template.value)
                elif path.name not in ("language.py", "errors.py"):
                    raise SystemExit(f"{path}:{call.lineno}: the template must be a literal")
    return list(dict.fromkeys(found))


def translations(package: str) -> dict[str, str]:
    path = FOLDER / f"{package}.po"
    if not path.exists():
        return {}
    with path.open("rb") as file:
        return {message.id: message.string for message in read_po(file) if message.id}


def update(package: str, others: dict[str, str]) -> list[str]:
    """Returns the phrases that have no translation."""
    known, wanted = translations(package), phrases_in(package)
    if not wanted:
        return []
    catalogue = Catalog("zh_Hans", header_comment=_HEADER, project="minichat", fuzzy=False)
    for template in wanted:
        catalogue.add(template, known.get(template) or others.get(template, "")).flags.clear()
    text = io.BytesIO()
    write_po(text, catalogue, width=0, no_location=True, omit_header=True)
    head = f'{_HEADER}\nmsgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n'
    (FOLDER / f"{package}.po").write_bytes(head.encode() + text.getvalue().rstrip() + b"\n")
    if compiled(package) != {message.id: message.string for message in catalogue if message.id}:
        with (FOLDER / f"{package}.mo").open("wb") as file:
            write_mo(file, catalogue)
    return [message.id for message in catalogue if message.id and not message.string]


def compiled(package: str) -> dict[str, str]:
    path = Path(FOLDER, f"{package}.mo")
    if not path.exists():
        return {}
    with path.open("rb") as file:
        return {message.id: message.string for message in read_mo(file) if message.id}


if __name__ == "__main__":
    # Read before any is rewritten, so that a phrase which has moved keeps its translation.
    every = {k: v for each in PACKAGES for k, v in translations(each).items() if v}
    for name in sys.argv[1:] or PACKAGES:
        for missing in update(name, every):
            print(f"{name}: {missing!r}")

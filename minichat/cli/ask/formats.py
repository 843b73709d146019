"""`ask --code` and `ask --schema`: an answer that is printed only once it has the right form."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from minichat.chat.chat import Chat
from minichat.cli.output import complain, write_out
from minichat.core.events import Notice
from minichat.core.language import joined, phrase
from minichat.core.parts import Text
from minichat.core.turns import Turn
from minichat.render.markdown.document import Document

if TYPE_CHECKING:
    from minichat.cli.ask.schema import Schema

CODE_ONLY = "Reply with the code in one fenced block, and with no other block."
CORRECTIONS = 2


def print_code(answer: Sequence[Turn]) -> bool:
    """False if there is none. Of several rounds, the last that has code counts."""
    blocks = []
    for turn in reversed(answer):
        blocks = _code_blocks(turn.text)
        if blocks:
            break
    if not "".join(blocks).strip():
        said = answer[-1].text.strip()
        complain(phrase("The answer holds no code block. It says:\n{said}", said=said))
        return False
    if len(blocks) > 1:
        complain(
            phrase(
                "The answer holds {count} code blocks. All of them are printed.", count=len(blocks)
            )
        )
    write_out("\n".join(block + "\n" for block in blocks))
    return True


async def ask_until_it_fits(chat: Chat, last: Turn | None, schema: "Schema") -> None:
    for number in range(1, CORRECTIONS + 1):
        if not last or last.status != "complete":
            return
        _, faults = _json_in(last, schema)
        if not faults:
            return
        news = phrase(
            "The answer does not fit the schema. Asking again, {number} of {most}.",
            number=number,
            most=CORRECTIONS,
        )
        chat.emit(Notice(news))
        last = await chat.ask([Text(schema.correction(faults), pasted=True)])


def fitting_json(last: Turn, schema: "Schema") -> tuple[str, str | None]:
    """The answer's JSON, and an error if it doesn't fit."""
    text, faults = _json_in(last, schema)
    if faults:
        return text, joined("\n  ", [phrase("The answer does not fit the schema:"), *faults])
    return text, None


def _json_in(turn: Turn, schema: "Schema") -> tuple[str, list[str]]:
    """The JSON and its faults. Models put it in a fence, or after a word about searching."""
    texts = [part.text for part in turn.parts if isinstance(part, Text)]
    blocks = _code_blocks(turn.text)
    candidates = [turn.text]
    if len(texts) > 1:
        candidates.append(texts[-1])
    if len(blocks) == 1:
        candidates.append(blocks[0])
    text = next((each for each in candidates if schema.is_json(each)), candidates[-1]).strip()
    return text, schema.faults(text)


def _code_blocks(text: str) -> list[str]:
    document = Document()
    document.append(text)
    return document.code_blocks

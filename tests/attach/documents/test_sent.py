"""What the gateway receives of each kind of document."""

import base64
import json
import re

from msgspec.structs import replace

from minichat.attach.describe import estimate_tokens
from minichat.attach.room import Room
from minichat.attach.target import Target
from minichat.config.vision import MINIMAX_VISION
from minichat.core.params import MediaOptions
from tests.support import documents, pdfs, samples
from tests.support.running import chatting, configure, say


async def test_the_text_and_pictures_of_every_kind_arrive(gateway, protocol, tmp_path):
    configure(gateway)
    (table := tmp_path / "a.csv").write_bytes("名称,数量\r\n苹果,五个\r\n".encode("gbk"))
    essay = f"<text:p>An open essay{documents.ODF_PICTURE}</text:p>"
    expected = {
        pdfs.write(tmp_path / "a.pdf", pdfs.lines("Cover letter"), pdfs.SCAN): "Cover letter",
        documents.word(tmp_path / "a.docx"): "| North | 417 |",
        documents.slides(tmp_path / "a.pptx"): "Speak slowly",
        documents.workbook(tmp_path / "a.xlsx"): "=SUM(B2:B3)",
        documents.open_document(tmp_path / "a.odt", "text", essay): "An open essay",
        documents.epub(tmp_path / "a.epub"): "It began at dawn.",
        documents.notebook(tmp_path / "a.ipynb"): "plot(years)",
        documents.web_page(tmp_path / "a.html"): "Two words",
        table: "苹果,五个",
    }
    async with chatting(protocol=protocol) as chat:
        answer = await say(chat, "Compare", *expected)
    assert answer.status == "complete", answer.problem
    (request,) = gateway.requests
    body = json.dumps(json.loads(request.raw), ensure_ascii=False)
    places = ["page 2", "picture 1, on sheet Sales", "picture 1, cell 2"]
    assert [words for words in [*expected.values(), *places] if words not in body] == []
    assert "var x" not in body
    scan, *pictures = map(base64.b64decode, re.findall(r'(?:;base64,|"data": ")([\w+/=]+)', body))
    assert scan.startswith(b"\xff\xd8") and pictures == [documents.png()] * 6


def test_a_documents_pictures_cost_tokens(tmp_path, attach):
    path = documents.word(tmp_path / "a.docx", samples.COLOURS[:3])
    whole, _ = attach(path, target=Target(MINIMAX_VISION))
    each = MINIMAX_VISION.picture_tokens("image", (64, 48), MediaOptions())
    text = estimate_tokens(replace(whole, more=()))
    assert estimate_tokens(whole) == text + 3 * each
    cut, sent = attach(
        path, target=Target(MINIMAX_VISION), room=Room(tokens=text + 2 * each + each // 2)
    )
    assert len(cut.more) == 2 and b"[Left out: picture 3 (no room)]" in sent

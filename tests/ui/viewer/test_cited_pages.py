"""Pages that an answer cites open the viewer there."""

import pytest

from minichat.core.pages import Pdf, cited_pages, pdf_at
from minichat.core.parts import Attachment
from minichat.demo.script import Answer, Call, Say
from tests.support import samples
from tests.support.driving import configure, running

PDFS = [
    Pdf(Attachment("text", name), range(1, count + 1))
    for name, count in {"docs/a.pdf": 9, "data.pdf": 9, "short.pdf": 2}.items()
]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("See page 1, or p. 3, or p.10.", ["short.pdf", "data.pdf", None]),
        ("page 3 of a.pdf, pp. 3–5 of data.pdf", ["docs/a.pdf", "data.pdf"]),
        ("A.pdf has it at some length (p. 3). data.pdf doesn't.", ["docs/a.pdf"]),
        ("见docs/a.pdf第 2 页，data.pdf第3-4页", ["docs/a.pdf", "data.pdf"]),
        ("short.pdf, page 5", [None]),
        ("a homepage 3, step. 4, page 3.5, 第 3 章", []),
    ],
)
def test_a_page_means_the_pdf_named_nearest_else_the_latest_with_it(text, meant):
    files = [pdf_at(PDFS, page, text[:a], text[b:]) for a, b, page in cited_pages(text)]
    assert [file and file.name for file in files] == meant


async def test_pages_open_by_click_and_key_also_when_a_tool_read_them(gateway, home, tmp_path):
    (tmp_path / "pile").mkdir()
    for name in ("a.pdf", "pile/b.pdf", "c.pdf"):
        samples.pdf(tmp_path / name, "One\fTwo\fThree\fFour")
    configure(home, 'allow_tools = ["search_files"]')
    gateway.script(
        Answer(Call("search_files", {"pattern": "Four", "path": "c.pdf"})),
        Answer(Say("See page 2 of a.pdf. In b.pdf, p. 3. Then c.pdf 第 4 页. Not page 9.")),
    )
    async with running(tmp_path, gateway, tools=True) as user:
        await user.say("Where? @a.pdf @pile/ ")
        await user.click("page 2")
        await user.sees("a.pdf", "age 2 of 4", "Your file")
        await user.press("escape", "tab", "t", "t", "enter")
        await user.sees("pile/b.pdf", "age 3 of 4")
        await user.press("escape")
        await user.sees("Enter view")
        await user.pilot.pause()
        await user.press("t", "enter")
        await user.sees("c.pdf", "age 4 of 4")
        await user.press("escape")
        await user.sees("Enter view")
        assert len(list(user.view.panes.transcript.citations.all())) == 3
        (tmp_path / "a.pdf").unlink()
        await user.click("page 2")
        await user.sees("a.pdf was moved or changed")

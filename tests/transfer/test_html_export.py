"""Answers as HTML, and their links into the embedded video."""

import base64
import hashlib
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml.html import fromstring

from minichat.core.conversation import Conversation
from minichat.core.parts import Attachment, Text
from minichat.core.turns import Turn
from minichat.store.blobs import Blobs
from minichat.transfer.export.files import export_text
from minichat.transfer.export.html_markup import Markup


def page(blobs, files, answer):
    conversation = Conversation()
    for role, parts in (("user", (*files, Text("At 1:15?"))), ("assistant", (Text(answer),))):
        conversation.add(turn := Turn(role, parts, conversation.tip))
        conversation.tip = turn.id
    return "".join(export_text(conversation, blobs, "html"))


def test_times_lead_to_the_right_part_on_its_own_clock(home):
    blobs = Blobs(home)

    def part(start, end, *more):
        sha256, _ = blobs.put(io.BytesIO(b"%d" % start))
        return Attachment("video", "a.mp4", "video/mp4", sha256, span=(start, end), more=more)

    answer = "1:15, **2:30–2:40**, `1:20`, [1:21](https://example.com), 0:10, 3:30\n\n    1:22"
    html = page(blobs, [part(60, 120, part(120, 180))], answer)
    links = re.findall(r'<a href="#(.*?)" data-at="(.*?)">(.*?)</a>', html)
    assert links == [("video-1", "15.0", "1:15"), ("video-2", "30.0", "2:30–2:40")]
    assert re.findall('<video id="(.*?)"', html) == ["video-1", "video-2"]
    (script,) = re.findall("<script>(.*?)</script>", html, re.S)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assert f"script-src 'sha256-{digest}';" in html
    assert "script-src 'none'" in page(blobs, [], answer)


def test_the_end_of_a_long_answer_is_markdown_too():
    html = Markup().answer("Some *words* here.\n\n" * 15_000 + "|a|\n|-:|\n|1|\n\n3. last")
    assert '<td class="right">1</td>' in html and '<ol start="3"><li>last' in html


@pytest.mark.parametrize("between", ["\n", " "])
def test_a_huge_paragraph_is_whole_and_still_markdown(between):
    html = Markup().answer(between.join(["[*a*]"] * 4000))
    assert f"<p>{between.join(['[<em>a</em>]'] * 4000)}</p>" in html


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<answer>\n*a*\n</answer>", "<p>&lt;answer&gt;\n<em>a</em>\n&lt;/answer&gt;</p>"),
        ("    a < $b$ ~", "<pre><code>a &lt; $b$ ~</code></pre>"),
        (r"\<a `<b>` <https://a.b>", '&lt;a <code>&lt;b&gt;</code> <a href="https://a.b">'),
        ("~5~ ~~no~~", "~5~ <s>no</s>"),
        ("|a|b|\n|-|-|\n|$$|$$|", "<td>$$</td><td>$$</td>"),
        ("|a|\n|-|\n|$P(a|b)$|", "<mi>b</mi>"),
        ("$$\na_1 * b_2\n$$", '<math display="block"><msub><mi>a</mi><mn>1</mn></msub>'),
        ("So:\n$$\na\n=\n- b\n$$", '<math display="block"><mi>a</mi><mo>=</mo>'),
        ("> \\[\n> a\n> \\]", '<blockquote><p><math display="block"><mi>a</mi></math>'),
        (r"$$a \tag{7}$$", "<mtext>(7)</mtext>"),
        (r"$$a \\ b$$", "</mtr><mtr>"),
        (r"$\frac{a}$", r'<code class="formula">$\frac{a}$</code>'),
        (r"$\unheard x<y$", r'<code class="formula">$\unheard x&lt;y$</code>'),
        ("a <std::vector>", "a &lt;std::vector&gt;"),
        ('[a][b]\n\n[b]: https://a.b "c"', '<a href="https://a.b" title="c">a</a>'),
        ("- > " * 60 + "deep", "&gt; deep"),
        ("这是**“重点”**内容", "这是<strong>“重点”</strong>内容"),
        ("[a](notes.md) ![b](https://a.b/c)", 'a (notes.md) <a href="https://a.b/c">Image: b</a>'),
    ],
)
def test_what_models_write(source, expected):
    assert expected in Markup().answer(source)


_PIECES = ["<i>", "<", ">", '"', "`", "```", "$", "$$", "\\", "\n", "\n\n", "**", "：", "~", "|"]
_PIECES += ["[", "](", "![", ")", "http://a", "x", " ", "    ", "- ", "|-|\n", "&lt;"]


@given(st.lists(st.sampled_from(_PIECES), max_size=40).map("".join))
def test_no_text_makes_a_tag(text):
    html = Markup().answer(text)
    tags = "div|p|pre|code|strong|em|s|ul|li|blockquote|hr|br|h[12]|table|t[rdh]|span|a"
    html = re.sub(r'</?m[a-z]+(?: [a-z-]+="[^"<>]*")*/?>', "", html)
    rest = re.sub(rf'</?(?:{tags})(?: (?:class|dir|href|title)="[^"<>]*")*>', "", html)
    assert not re.search("[<>]", rest)


@pytest.mark.parametrize(
    "latex",
    [
        r"\text{<b>bold</b>}",
        r"\operatorname{<b>}",
        r"\href{https://example.com}{x}",
        r"\begin{align}a\label{video-1}\end{align}",
        r"\begin{align}a\label{x}\\ \eqref{x}\end{align}",
        r"a \tag{<b>}",
        r"\color{red} x",
    ],
)
def test_a_formula_makes_only_mathml(latex):
    (paragraph,) = fromstring(Markup().answer(f"$${latex}$$"))
    elements = list(paragraph.iterdescendants())
    assert elements
    for element in elements:
        assert element.tag == "code" or element.tag.startswith("m")
        assert not {"href", "id", "style"} & set(element.attrib)


def test_pages_are_inside_their_fold(home):
    blobs = Blobs(home)
    sha256, _ = blobs.put(io.BytesIO(b"words"))
    pages = tuple(Attachment("image", "a.pdf", "image/png", sha256, page=n) for n in (1, 2))
    document = Attachment("text", "a.pdf", "text/plain", sha256, more=pages)
    photo = Attachment("image", "b.png", "image/png", sha256)
    html = fromstring(page(blobs, [document, photo], "Yes"))
    assert html.xpath("//details[@class='parts']//figcaption/text()") == ["Page 1", "Page 2"]
    assert html.xpath("//section/figure/img/@alt") == ["b.png"]

"""A model's LaTeX as MathML, which browsers typeset without a script."""

import re
from html import escape

from math_core import LatexError, LatexToMathML

_LONGEST = 4000  # characters. The converter recurses, and far deeper nesting would overflow it
_CONVERTER = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)
_TAG = re.compile(r"<[^>]*>")
# The names of MathML's elements all start with m. A reference to an equation would be an <a>.
_MATHML_TAG = re.compile(r'</?m[a-z]+(?: (?!href|on)[a-z]+="[^"<]*")*/?>')
_ID = re.compile(r' id="[^"]*"')
_NUMBERED = re.compile(r"\\begin\{(?:equation|align|gather|multline)")


def formula(latex: str, source: str, *, display: bool) -> str:
    """One that can't be converted is shown as its source, as the model wrote it."""
    mathml = _converted(latex, display=display)
    if mathml and all(map(_MATHML_TAG.fullmatch, _TAG.findall(mathml))):
        return _TAG.sub(_for_the_page, mathml)
    return f'<code class="formula">{escape(source, quote=False)}</code>'


def _converted(latex: str, *, display: bool) -> str | None:
    if len(latex) > _LONGEST:
        return None
    # Models put these straight between dollars, where LaTeX itself wants an environment.
    needs_environment = r"\tag" in latex or (r"\\" in latex and r"\begin" not in latex)
    if display and needs_environment and not _NUMBERED.search(latex):
        latex = r"\begin{gather*}" + latex + r"\end{gather*}"
    try:
        return _CONVERTER.convert_with_local_state(latex, displaystyle=display)
    except LatexError:
        return None


def _for_the_page(tag: re.Match[str]) -> str:
    """The page's policy forbids a style attribute, so page.css applies the few that matter."""
    return _ID.sub("", tag[0]).replace(' style="', ' data-style="')

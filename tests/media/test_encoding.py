"""Our call into chardet's insides guesses what its public one does."""

import chardet
from hypothesis import given
from hypothesis import strategies as st

from minichat.media.documents.encoding import detect

SENTENCES = [
    "Plain words. ",
    "Déjà vu à Paris. ",
    "缓存决定了延迟。",
    "C:\\DOS のパスです。",
    "Привет, мир. ",
]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "gb18030", "cp932", "cp1251"]


@given(st.sampled_from(SENTENCES), st.sampled_from(ENCODINGS), st.integers(0, 40), st.binary())
def test_the_guess_is_chardets_own(sentence, encoding, repeats, noise):
    data = (sentence * repeats).encode(encoding, "ignore") + noise[:2]
    era = chardet.EncodingEra.MODERN_WEB
    assert detect(data) == chardet.detect(data, encoding_era=era)["encoding"]

from hypothesis import given
from hypothesis import strategies as st

from minichat.core.draft import Draft

EDITS = st.tuples(st.integers(0, 12), st.sampled_from(["@", "a", "@b", "x@", "@@ ", None]))


@given(st.lists(EDITS, max_size=12))
def test_only_a_typed_at_sign_is_a_mention_whatever_is_edited_around_it(edits):
    draft, typed = Draft(), []
    for place, inserted in edits:
        text, at = draft.text, min(place, len(draft.text))
        if inserted:
            draft = draft.edited(text[:at] + inserted + text[at:], at + len(inserted))
            typed[at:at] = [inserted == "@"] * len(inserted)
        else:
            draft = draft.edited(text[:at] + text[at + 1 :], at)
            del typed[at : at + 1]
        assert draft.mentions == tuple(n for n, is_typed in enumerate(typed) if is_typed)


def test_an_at_sign_inside_a_begun_path_is_kept():
    draft = Draft("@icon@2x.png @secret", mentions=(0,))
    assert draft.typed_text() == "@icon@2x.png \0secret"


def test_an_editor_cannot_arm_what_was_pasted():
    assert Draft("see @a").rewritten("see @a @b").mentions == ()
    assert Draft("see").rewritten("see @b").mentions == (4,)

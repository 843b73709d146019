from itertools import pairwise

import av
from hypothesis import given
from hypothesis import strategies as st

from minichat.attach.speech import audio
from minichat.core.work import Work
from tests.support.speech import RATE, recording, samples_of, tone


def pieces_of(path, span):
    with av.open(str(path)) as container:
        return list(audio.pieces(audio.main_track("a", container), 0, span, Work(), seconds=20))


def test_a_piece_ends_in_a_pause(tmp_path):
    path = recording(tmp_path / "a.wav", 30, quiet=[(18.2, 18.6)])
    first, second = pieces_of(path, (0, 30))
    assert 18.2 < first.end < 18.6 and (second.start, second.end) == (first.end, 30)


@given(st.integers(0, 4400), st.integers(100, 4500))
def test_the_pieces_of_a_range_hold_each_of_its_samples_once(tmp_path, start, length):
    path, span = tmp_path / "a.wav", (start / 100, min((start + length) / 100, 45))
    if not path.exists():
        recording(path, 45)
    pieces = pieces_of(path, span)
    assert all(1 <= piece.end - piece.start + 1e-9 <= 20.001 for piece in pieces)
    assert all(one.end == other.start for one, other in pairwise(pieces))
    sent = b"".join(samples_of(piece.wav).tobytes() for piece in pieces)
    assert sent == tone(45)[round(span[0] * RATE) : round(span[1] * RATE)].tobytes()


def test_sound_after_a_dropout_keeps_its_time(tmp_path):
    with av.open(str(tmp_path / "a.mka"), "w", "matroska") as container:
        stream = container.add_stream("pcm_s16le", RATE, layout="mono")
        for second in (0, 3, 1000):
            frame = av.AudioFrame("s16", "mono", RATE, align=1)
            frame.planes[0].update(tone(1).tobytes())
            frame.sample_rate, frame.pts = RATE, second * RATE
            container.mux(stream.encode(frame))
    filled, late = pieces_of(tmp_path / "a.mka", (0, 2000))
    assert samples_of(filled.wav) == tone(4, quiet=[(1, 3)])
    assert (late.start, late.end) == (1000, 1001)

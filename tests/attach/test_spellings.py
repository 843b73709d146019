"""Names that look the same as what the user types, and are stored with other characters."""

from pathlib import Path

import pytest

from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources.completion import complete
from minichat.attach.sources.paths import dropped, mentions, resolve
from minichat.attach.target import Target
from minichat.core.errors import AttachmentError
from minichat.core.work import Work
from minichat.files.index import FileIndex
from tests.support.running import wait_for
from tests.support.speech import film, srt
from tests.support.trees import SPELLINGS, write

spellings = pytest.mark.parametrize(("stored", "typed"), SPELLINGS)


@spellings
def test_a_path_is_found_however_it_is_given(tmp_path, stored, typed):
    write(tmp_path, {f"{stored}/{stored}.txt": "words"})
    path = f"{typed}/{typed}.txt"
    escaped = path.replace(" ", "\\ ")
    found = [
        *resolve(path, tmp_path),
        *resolve(f"{path}:1-1", tmp_path),
        *dropped(f"'{tmp_path / path}'", tmp_path),
        *mentions(f'see @"{path}"', tmp_path)[0].sources,
        *mentions(f"see @{escaped}.", tmp_path)[0].sources,
    ]
    assert [Path(source.location).read_text() for source in found] == ["words"] * 5
    assert "/" in found[0].name


@spellings
def test_a_glob_matches_it(tmp_path, blobs, stored, typed):
    write(tmp_path, {f"{stored}/{stored}.txt": "words", f"{stored}/other.txt": "more"})
    for pattern in (f"{typed}/{typed}.*", f"*/{typed}.t?t"):
        [source] = resolve(pattern, tmp_path)
        chip = prepare(source, Conversion(Target(), Room(), blobs, Work()))
        assert [blobs.read(part.sha256) for part in chip.more] == [b"words"]


@spellings
def test_it_is_completed(tmp_path, stored, typed):
    write(tmp_path, {f"deep/{stored}.txt": ""})
    [whole] = complete(f'"deep/{typed}.', tmp_path)
    assert mentions(f"@{whole}", tmp_path)
    index = FileIndex(tmp_path)
    index.refresh()
    wait_for(lambda: index.walks_done)
    assert index.search(typed) == [f"deep/{stored}.txt"]


@spellings
def test_subtitles_are_found_beside_their_video(tmp_path, attach, stored, typed):
    write(tmp_path, {f"{typed}.srt": srt((0, 1, "Hello."))})
    chip, _ = attach(film(tmp_path / f"{stored}.mkv", 1))
    assert [part.kind for part in chip.more] == ["text"]


def test_the_exact_name_wins_and_two_lookalikes_are_not_guessed_between(tmp_path):
    write(tmp_path, {"a\u202fb": "", "a\xa0b": ""})
    assert resolve("a\xa0b", tmp_path)[0].location == tmp_path / "a\xa0b"
    with pytest.raises(AttachmentError, match="Can't find"):
        resolve("a b", tmp_path)

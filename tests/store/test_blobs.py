import io
import os

import pytest

from minichat.core.errors import StoreError
from minichat.store.blobs import Blobs
from tests.support.running import files_in


@pytest.mark.parametrize("save", [True, False])
def test_a_scratch_file_is_kept_only_if_it_is_put(tmp_path, save):
    blobs = Blobs(tmp_path / "files", save)
    with blobs.scratch() as abandoned:
        abandoned.write(b"half")
    for _ in range(2):
        with blobs.scratch() as file:
            file.write(b"....video")
            file.seek(0)
            file.write(b"head")
            sha256, size = blobs.put(file)
    assert (blobs.read(sha256), size) == (b"headvideo", 9)
    assert list(files_in(tmp_path / "files").values()) == [b"headvideo"] * save


def test_neither_a_scratch_file_nor_known_content_is_copied(blobs, home):
    with blobs.scratch() as file:
        file.write(b"video")
        inode = os.fstat(file.fileno()).st_ino
        sha256, _ = blobs.put(file)
    blobs.put(io.BytesIO(b"video"))
    assert (home / "attachments" / sha256).stat().st_ino == inode


def test_advice_on_a_missing_file_fits_the_chat_and_ask(tmp_path):
    with pytest.raises(StoreError, match=r"/context in the chat or --leave-out in `ask`"):
        Blobs(tmp_path).open("0" * 64)

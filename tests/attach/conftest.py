import msgspec
import pytest

from minichat.attach.prepare import prepare
from minichat.attach.reading import Conversion
from minichat.attach.room import Room
from minichat.attach.sources.paths import Source
from minichat.attach.target import Target
from minichat.core.params import MediaOptions
from minichat.core.work import Work
from minichat.store.blobs import Blobs


@pytest.fixture
def blobs(tmp_path):
    return Blobs(tmp_path / "blobs", save=False)


@pytest.fixture
def attach(blobs):
    """Prepare a file, and give the attachment with the bytes that would be sent."""

    def attach(location, clip=None, limit=45_000_000, work=None, target=None, room=None, **options):
        target = target or Target(options=MediaOptions(**options), video_bytes=limit)
        attachment = prepare(
            Source(location, clip), Conversion(target, room or Room(), blobs, work or Work())
        )
        msgspec.json.encode(attachment)  # it fails if a phrase was left in a stored field
        return attachment, blobs.read(attachment.sha256) if attachment.sha256 else b""

    return attach

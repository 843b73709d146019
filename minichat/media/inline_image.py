"""An image for a server that takes neither URLs nor GIFs."""

import io

from msgspec.structs import replace
from PIL import Image

from minichat.config.sight import Sight
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.parts import Attachment
from minichat.media.readers import prepare_file
from minichat.media.reading import Target
from minichat.media.source import Source
from minichat.media.work import Work
from minichat.store.blobs import Blobs


def inline_image(
    image: Attachment, sight: Sight | None, blobs: Blobs, ca_bundle: str, work: Work
) -> Attachment:
    target = Target(sight, image.options)
    try:
        if image.url:
            image = _fetched(image, target, blobs, ca_bundle, work)
        if image.media_type == "image/gif":
            image = _first_frame(image, target, blobs, work)
    except AttachmentError as error:
        raise AttachmentError(
            phrase(
                "This server needs a copy of the image, and none could be made. {reason} "
                "To go on without it, leave it out with /context or --leave-out.",
                reason=error.args[0],
            )
        ) from None
    return replace(image, preview=None)


def _fetched(
    link: Attachment, target: Target, blobs: Blobs, ca_bundle: str, work: Work
) -> Attachment:
    from minichat.media.download import download

    with blobs.scratch() as file:
        # The chat may be an imported one, whose addresses anyone may have written.
        download(Source(link.url, public_only=True), file, ca_bundle, work)
        file.seek(0)
        image = prepare_file(link.name, file, target, blobs, work)
    if image.kind != "image":
        raise AttachmentError(phrase("{name} is not an image.", name=link.name))
    return image.with_changes(phrase("fetched from its URL"), *image.worded_changes)


def _first_frame(gif: Attachment, target: Target, blobs: Blobs, work: Work) -> Attachment:
    png = io.BytesIO()
    with blobs.open(gif.sha256) as file, Image.open(file, formats=["GIF"]) as picture:
        loss = phrase("first frame only") if getattr(picture, "is_animated", False) else ""
        picture.save(png, "PNG")
    png.seek(0)
    still = prepare_file(gif.name, png, target, blobs, work)
    still = replace(still, note="; ".join(filter(None, (gif.note, loss))))
    converted = phrase("converted from {old_form}", old_form="GIF")
    return still.with_changes(*gif.worded_changes, converted, loss)

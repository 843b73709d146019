"""An image for a server that takes neither URLs nor GIFs."""

import io

from msgspec.structs import replace

from minichat.attach.reading import Conversion, read
from minichat.attach.sources.source import Source
from minichat.core.errors import AttachmentError
from minichat.core.language import phrase
from minichat.core.parts import Attachment


def inline_image(image: Attachment, conversion: Conversion) -> Attachment:
    conversion.work.require_worker()
    conversion = conversion.with_target(options=image.options)
    try:
        if image.url:
            image = _fetch(image, conversion)
        if image.media_type == "image/gif":
            image = _first_frame(image, conversion)
    except AttachmentError as error:
        raise AttachmentError(
            "This server needs a copy of the image, and none could be made. {reason} "
            "To go on without it, leave it out with /context or --leave-out.",
            reason=error.args[0],
        ) from None
    return replace(image, preview=None)


def _fetch(link: Attachment, conversion: Conversion) -> Attachment:
    from minichat.attach.sources.download import download

    with conversion.blobs.scratch() as file:
        # The chat may be an imported one, whose addresses anyone may have written.
        download(Source(link.url, public_only=True), file, conversion.ca_bundle, conversion.work)
        image = read(conversion.reading(link.name, file))
    if image.kind != "image":
        raise AttachmentError("{name} is not an image.", name=link.name)
    return image.with_changes(phrase("fetched from its URL"), *image.worded_changes)


def _first_frame(gif: Attachment, conversion: Conversion) -> Attachment:
    from PIL import Image

    png = io.BytesIO()
    with conversion.blobs.open(gif.sha256) as file, Image.open(file, formats=["GIF"]) as picture:
        loss = phrase("first frame only") if getattr(picture, "is_animated", False) else ""
        picture.save(png, "PNG")
    still = read(conversion.reading(gif.name, png)).with_note(gif.note, loss)
    converted = phrase("converted from {old_form}", old_form="GIF")
    return still.with_changes(*gif.worded_changes, converted, loss)

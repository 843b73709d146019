"""The media types that the API takes, under its own names for them."""

EXTENSION_OF_TYPE = {
    "image/jpeg": "jpg",
    "image/png": "png",
    "image/gif": "gif",
    "image/webp": "webp",
    "video/mp4": "mp4",
    "video/mov": "mov",
    "video/avi": "avi",
    "video/x-matroska": "mkv",
    "text/plain": "txt",
}
TYPE_OF_EXTENSION = {extension: name for name, extension in EXTENSION_OF_TYPE.items()} | {
    "jpeg": "image/jpeg",
    "m4v": "video/mp4",
}

"""What is printed after a fault in minichat itself."""

from minichat import __version__
from minichat.core.language import joined, phrase

_FRAMES = 6


def crash_report(error: BaseException) -> str:
    """Places in the code only: variables could hold a key or a conversation."""
    import traceback
    from pathlib import Path

    from minichat.config.credentials import redact
    from minichat.core.text import one_line

    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    frames = traceback.extract_tb(error.__traceback__)[-_FRAMES:]
    places = [f"  {'/'.join(Path(f.filename).parts[-3:])}:{f.lineno} in {f.name}" for f in frames]
    return joined(
        "\n",
        [
            phrase("version {version} hit an internal error.", version=__version__),
            *places,
            f"  {type(error).__name__}: {one_line(redact(str(error)))}",
            phrase("`minichat -c` reopens what was saved. Please report the lines above."),
        ],
    )

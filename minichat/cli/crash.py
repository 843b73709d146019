"""What is printed after a fault in minichat itself."""

from minichat import __version__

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
    return "\n".join(
        [
            f"version {__version__} hit an internal error.",
            *places,
            f"  {type(error).__name__}: {one_line(redact(str(error)))}",
            "`minichat -c` reopens what was saved. Please report the lines above.",
        ]
    )

"""The private names of Textual that each patch needs. Where one is gone, the patch is skipped.

An override of a private method needs no row if nothing else counts on it: when the method is
gone, the override is simply never called.
"""

import pkgutil
from functools import cache
from types import FunctionType

_KEY_PARSER = {
    "textual._ansi_sequences": "ANSI_SEQUENCES_KEYS",
    "textual._keyboard_protocol": "FUNCTIONAL_KEYS MODIFIER_FUNCTIONAL_KEYS",
    "textual._xterm_parser": "SPECIAL_KEY_TO_CHARACTER XTermParser",
    "textual._xterm_parser:XTermParser": "_sequence_to_key_events feed mouse_pixels",
    "textual.keys": "_character_to_key",
}

# For each patch: a module or a class, and the names in it.
NEEDS: dict[str, dict[str, str]] = {
    "unix_driver": {
        **_KEY_PARSER,
        "textual._ansi_sequences": "ANSI_SEQUENCES_KEYS SYNC_START SYNC_END",
        "textual.drivers.linux_driver:LinuxDriver": (
            "_auto_restart _enable_bracketed_paste _file _key_thread _must_signal_resume "
            "_run_input_thread _sigtstp_application"
        ),
    },
    "windows_driver": {
        **_KEY_PARSER,
        "textual.drivers.win32": "XTermParser",
        "textual.drivers.windows_driver:WindowsDriver": "_event_thread _writer_thread",
        "textual.drivers._writer_thread": "MAX_QUEUED_WRITES",
        "textual.drivers._writer_thread:WriterThread": "_queue",
    },
    "output": {"textual.app:App": "_batch_count _build_driver _display _driver"},
    "painting": {
        "textual._ansi_sequences": "SYNC_START SYNC_END",
        "textual._compositor:Compositor": "update_widgets visible_widgets",
        "textual.app:App": "_batch_count _driver _sync_available",
        "textual.screen:Screen": "_compositor _compositor_refresh _layout_required",
    },
    "crash": {"textual.app:App": "_handle_exception"},
    "first_theme": {"textual.app:App": "_refresh_truecolor_filter"},
    "strips": {"textual.strip:Strip": "_render_cache"},
    "text_area": {"textual.widgets:TextArea": "_theme"},
}


@cache
def can_patch(patch: str) -> bool:
    return not missing_names(patch)


def missing_names(patch: str) -> list[str]:
    missing = []
    for place, names in NEEDS[patch].items():
        try:
            owner = pkgutil.resolve_name(place if ":" in place else f"{place}:")
        except (ImportError, AttributeError):
            missing.append(place)
        else:
            missing += [f"{place}.{name}" for name in names.split() if not _has(owner, name)]
    return missing


def _has(owner: object, name: str) -> bool:
    if hasattr(owner, name):
        return True
    # An attribute of instances is not on the class, but the method that sets it names it.
    for base in getattr(owner, "__mro__", ()):
        for member in vars(base).values():
            if isinstance(member, FunctionType) and name in member.__code__.co_names:
                return True
    return False

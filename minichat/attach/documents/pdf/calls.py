"""The functions of PDFium that are called for every line of text.

Checking the arguments takes ctypes twice as long as the call itself, so these go without.
Give them only handles, integers and `ctypes.byref`: anything else may crash.
"""

import ctypes
from typing import Any

from pypdfium2 import raw


def _unchecked(function: Any) -> Any:
    copy = type(function)(ctypes.cast(function, ctypes.c_void_p).value)
    copy.restype, copy.argtypes = function.restype, None
    return copy


character_box = _unchecked(raw.FPDFText_GetLooseCharBox)
character_matrix = _unchecked(raw.FPDFText_GetMatrix)
character_object = _unchecked(raw.FPDFText_GetTextObject)
character_origin = _unchecked(raw.FPDFText_GetCharOrigin)
clip_path = _unchecked(raw.FPDFPageObj_GetClipPath)
count_clip_paths = _unchecked(raw.FPDFClipPath_CountPaths)
count_marks = _unchecked(raw.FPDFPageObj_CountMarks)
fill_colour = _unchecked(raw.FPDFPageObj_GetFillColor)
font_size = _unchecked(raw.FPDFText_GetFontSize)
is_unmapped = _unchecked(raw.FPDFText_HasUnicodeMapError)
object_type = _unchecked(raw.FPDFPageObj_GetType)
page_object = _unchecked(raw.FPDFPage_GetObject)
render_mode = _unchecked(raw.FPDFTextObj_GetTextRenderMode)

"""Recordings to judge by and never to tune on, with other fonts, layouts and paces."""

from benchmarks.recordings import browser, slides, xterm
from benchmarks.recordings.making import FULL_HD, HD, RETINA, Recordings
from benchmarks.recordings.style import Style

OTHER = {"other_layout": True}
HELD: Recordings = {
    "xterm.mp4": (xterm.shell, Style(RETINA, 60, "Noto Mono", 26, dark=True, pace=1.6, **OTHER)),
    "editor.mp4": (xterm.editor, Style(HD, 50, "Liberation Mono", 15, pace=0.8, **OTHER)),
    "browser.mp4": (browser.browser, Style(FULL_HD, 50, "Roboto", dark=True, pace=1.4, **OTHER)),
    "slides.mp4": (slides.builds, Style(HD, 300, "DejaVu Serif", 23, dark=True, pace=1.5, **OTHER)),
    "meeting.mp4": (slides.meeting, Style(HD, 120, "Open Sans", 25, dark=True, pace=2.4, **OTHER)),
}

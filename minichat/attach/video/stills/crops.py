"""Which part of a screen a still is cut down to."""

from minichat.attach.video.stills.mask import Box, Mask
from minichat.attach.video.stills.sample import Sample


def around(sample: Sample, going: Mask, waiting: Mask) -> Box:
    """The ink that is going, with the unsent ink near it."""
    unit, size = sample.unit, sample.size
    box = _spread(going.box(), waiting, 4 * unit, 4 * unit)
    # To the ends of its lines, so that no word is cut.
    lines = (waiting | going) & Mask.of_box(size, box)
    for _ in range(size[0] // unit):
        longer = lines | (lines.grown(unit, 0) & sample.text)
        if not longer - lines:
            break
        lines = longer
    return lines.box().padded(unit, unit // 2 + 1, size)


def is_a_sliver(sample: Sample, box: Box, ink: Mask) -> bool:
    """The edge of a picture that is scrolling away, and whose rest has been sent."""
    unit = sample.unit
    is_thin = box.bottom - box.top <= 2 * unit and box.right - box.left > 3 * unit
    return is_thin and not ink & (sample.text - sample.photos.shrunk(0, unit // 2))


def _spread(box: Box, mask: Mask, across: int, down: int) -> Box:
    """The box, widened over all of the mask that can be reached in steps of these lengths."""
    while True:
        reach = Mask.of_box(mask.size, box.padded(across, down, mask.size))
        wider = (mask & reach | Mask.of_box(mask.size, box)).box()
        if wider == box:
            return box
        box = wider

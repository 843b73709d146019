"""Sets of pixels. Each is one large integer, so that combining two takes microseconds."""

from functools import cache, lru_cache
from typing import NamedTuple

from PIL import Image

Size = tuple[int, int]


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def area(self) -> int:
        return (self.right - self.left) * (self.bottom - self.top)

    def halves(self) -> tuple["Box", "Box"]:
        """Cut across its longer side."""
        if self.right - self.left >= self.bottom - self.top:
            middle = (self.left + self.right) // 2
            return self._replace(right=middle), self._replace(left=middle)
        middle = (self.top + self.bottom) // 2
        return self._replace(bottom=middle), self._replace(top=middle)

    def padded(self, across: int, down: int, size: Size) -> "Box":
        return Box(
            max(self.left - across, 0),
            max(self.top - down, 0),
            min(self.right + across, size[0]),
            min(self.bottom + down, size[1]),
        )


class Mask:
    """The top left pixel is the highest bit. The width is a multiple of 8."""

    __slots__ = ("_bits", "size")

    def __init__(self, size: Size, bits: int = 0) -> None:
        self.size = size
        self._bits = bits

    @classmethod
    def above(cls, image: Image.Image, level: int) -> "Mask":
        """The pixels of a grey image that are brighter than `level`."""
        marked = image.point(_threshold(level), "1")
        box = marked.getbbox()
        if not box:
            return cls(image.size)
        # Packing is the slow step, so the empty rows above and below are left out of it.
        _, top, _, bottom = box
        rows = marked.crop((0, top, image.width, bottom)).tobytes()
        return cls(image.size, int.from_bytes(rows) << (image.height - bottom) * image.width)

    def placed(self, top: int, size: Size) -> "Mask":
        """This band of rows, within a frame of that size."""
        return Mask(size, self._bits << (size[1] - top - self.size[1]) * size[0])

    def band(self, box: Box) -> "Mask":
        """The rows of a box that is as wide as the frame."""
        width, height = self.size[0], box.bottom - box.top
        lowered = self._bits >> (self.size[1] - box.bottom) * width
        return Mask((width, height), lowered & ((1 << width * height) - 1))

    def rows(self) -> Box:
        """The band that holds a mask which isn't empty."""
        width, height = self.size
        lowest = (self._bits & -self._bits).bit_length()
        top = height - 1 - (self._bits.bit_length() - 1) // width
        return Box(0, top, width, height - (lowest - 1) // width)

    @classmethod
    def full(cls, size: Size) -> "Mask":
        return cls.of_box(size, Box(0, 0, *size))

    @classmethod
    def of_box(cls, size: Size, box: Box) -> "Mask":
        return cls(size, _box_bits(size, box))

    def __bool__(self) -> bool:
        return bool(self._bits)

    def __and__(self, other: "Mask") -> "Mask":
        return Mask(self.size, self._bits & other._bits)

    def __or__(self, other: "Mask") -> "Mask":
        return Mask(self.size, self._bits | other._bits)

    def __sub__(self, other: "Mask") -> "Mask":
        return Mask(self.size, self._bits ^ (self._bits & other._bits))

    @property
    def count(self) -> int:
        return self._bits.bit_count()

    @property
    def share(self) -> float:
        return self.count / (self.size[0] * self.size[1])

    def image(self) -> Image.Image:
        width, height = self.size
        return Image.frombytes("1", self.size, self._bits.to_bytes(width * height // 8))

    def box(self) -> Box:
        """The smallest that holds a mask which isn't empty."""
        rows = self.rows()
        edges = self.band(rows).image().getbbox()
        assert edges
        return rows._replace(left=edges[0], right=edges[2])

    def moved(self, right: int, down: int) -> "Mask":
        """What leaves the frame is lost."""
        if not self._bits:
            return self
        width, height = self.size
        places = down * width + right
        bits = self._bits >> places if places >= 0 else self._bits << -places
        if not right and down >= 0:
            return Mask(self.size, bits)
        # This also drops what wrapped round into the next row.
        landing = Box(max(right, 0), 0, width + min(right, 0), height)
        return Mask(self.size, bits & _box_bits(self.size, landing))

    def grown(self, across: int, down: int) -> "Mask":
        """With every pixel that is within these distances of it."""
        if not self:
            return self
        width = self.size[0]
        bits = self._bits
        for step in _steps(across):
            inner = _left_of(self.size, width - step)  # so that nothing wraps into another row
            bits |= (bits & inner) >> step | bits << step & inner
        for step in _steps(down):
            bits |= bits >> step * width | bits << step * width
        return Mask(self.size, bits & _left_of(self.size, width))

    def shrunk(self, across: int, down: int) -> "Mask":
        """Only the pixels that it surrounds for these distances."""
        if not self:
            return self
        width = self.size[0]
        bits = self._bits
        for step in _steps(across):
            inner = _left_of(self.size, width - step)
            bits &= (bits & inner) >> step & bits << step & inner
        for step in _steps(down):
            bits &= bits >> step * width & bits << step * width
        return Mask(self.size, bits)


@lru_cache(128)
def _left_of(size: Size, column: int) -> int:
    return _box_bits(size, Box(0, 0, column, size[1]))


@cache
def _steps(distance: int) -> list[int]:
    """Steps that add up to the distance. Each is as long as it can be without leaving a gap."""
    steps: list[int] = []
    while (done := sum(steps)) < distance:
        steps.append(min(done + 1, distance - done))
    return steps


@lru_cache(128)
def _box_bits(size: Size, box: Box) -> int:
    width, height = size
    row = ((1 << max(box.right - box.left, 0)) - 1) << (width - box.right)
    rows = row.to_bytes(width // 8) * (box.bottom - box.top)
    return int.from_bytes(rows) << (height - box.bottom) * width


@cache
def _threshold(level: int) -> list[int]:
    return [0] * (level + 1) + [255] * (255 - level)

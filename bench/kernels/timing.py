"""A piece of work on the card, and how long someone took over it."""

import statistics
from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    """The array is outer x length x inner, and signals run along its middle axis."""

    work: str
    dtype: str
    data: str
    outer: int
    length: int
    inner: int
    taps: int = 1
    stride: int = 1

    @property
    def bytes_moved(self) -> int:
        """The least that must be read and written; for a decoder, what it writes."""
        size = self.outer * self.length * self.inner * (4 if self.dtype == "f32" else 8)
        return size if self.work in ("stats", "psd", "rms", "inflate") else 2 * size


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: list[float]
    right: bool

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

"""The inputs. Each repeats a pool of random values, with a prime period that no block or tile shares, so
that it is made at the speed of the disk and its right answers are known without reading it."""

import os
import shutil
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np

Array = Any
CHANNELS = 1024


@dataclass(frozen=True)
class Dataset:
    scratch: Path

    @property
    def folder(self) -> Path:
        raise NotImplementedError

    @property
    def paths(self) -> list[Path]:
        return [self.folder / "0000.h5"]

    def write(self) -> None:
        raise NotImplementedError

    def make(self) -> None:
        """Leaves the files on the disk and in the page cache, so that no write-back disturbs a run."""
        self.folder.mkdir()
        self.write()
        with ThreadPoolExecutor(16) as threads:
            list(threads.map(_flush, self.paths))

    def evict(self) -> None:
        for path in self.paths:
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _flush(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


@dataclass(frozen=True)
class Floats(Dataset):
    """Flat, contiguous, normal float32."""

    period: int
    periods: int

    @classmethod
    def of_size(cls, scratch: Path, size: int) -> "Floats":
        period = 1_000_003 if size >= 4 << 20 else 1009
        return cls(scratch, period, max(1, round(size / 4 / period)))

    @property
    def folder(self) -> Path:
        return self.scratch / f"floats-{self.length}"

    @property
    def length(self) -> int:
        return self.period * self.periods

    @cached_property
    def pool(self) -> Array:
        return np.random.default_rng(1).standard_normal(self.period, np.float32)

    def write(self) -> None:
        with h5py.File(self.paths[0], "w") as file:
            data = file.create_dataset("data", (self.length,), "f4")
            for first in range(0, self.length, self.period):
                data[first : first + self.period] = self.pool


@dataclass(frozen=True)
class Recording(Dataset):
    """Time x channels of int16, as noise about each channel's own level, in one file or many."""

    files: int
    file_blocks: int
    block_rows: int
    compressed: bool
    width: int = CHANNELS
    values: Path | None = None  # A .npy file of time x channels, whose values repeat in place of the noise.

    POOL_BLOCKS = 13
    CHUNK_CHANNELS = 256

    @property
    def folder(self) -> Path:
        return self.scratch / f"{type(self).__name__}-{self.files}-{self.rows}-{self.width}-{self.compressed}"

    @property
    def paths(self) -> list[Path]:
        return [self.folder / f"{number:04}.h5" for number in range(self.files)]

    @property
    def rows(self) -> int:
        return self.files * self.file_blocks * self.block_rows

    @property
    def size(self) -> int:
        return 2 * self.rows * self.width

    @cached_property
    def pool(self) -> Array:
        shape = (self.POOL_BLOCKS, self.block_rows, self.width)
        if self.values:
            given = np.load(self.values).astype("<i2")
            return np.resize(np.tile(given, (1, -(-self.width // given.shape[1])))[:, : self.width], shape)
        random = np.random.default_rng(2)
        noise = random.standard_normal(shape, np.float32)
        return (200 * noise + random.uniform(-500, 500, self.width).astype(np.float32)).astype("<i2")

    def channels(self, numbers: Array) -> Array:
        """Whole channels in float64, one a row."""
        period = self.pool[:, :, numbers].reshape(-1, len(numbers)).T.astype(np.float64)
        return np.tile(period, -(-self.rows // period.shape[1]))[:, : self.rows]

    def rows_from(self, first: int, end: int) -> Array:
        period = self.pool.reshape(-1, self.width)
        return period[np.arange(first, end) % len(period)]

    def chunk(self, place: tuple[int, int]) -> bytes:
        values = self.pool[place[0], :, place[1] : place[1] + self.CHUNK_CHANNELS].copy()
        return zlib.compress(values.view(np.uint8).reshape(-1, 2).T.tobytes(), 4)

    def write(self) -> None:
        columns = range(0, self.width, self.CHUNK_CHANNELS)
        places = [(block, column) for block in range(len(self.pool)) for column in columns if self.compressed]
        with ThreadPoolExecutor() as threads:
            chunks = dict(zip(places, threads.map(self.chunk, places)))
        storage = {"chunks": (self.block_rows, self.CHUNK_CHANNELS), "compression": "gzip", "shuffle": True}
        shape = (self.file_blocks * self.block_rows, self.width)
        for number, path in enumerate(self.paths):
            with h5py.File(path, "w") as file:
                data = file.create_dataset("data", shape, "<i2", **(storage if self.compressed else {}))
                for row in range(0, shape[0], self.block_rows):
                    block = (number * self.file_blocks + row // self.block_rows) % self.POOL_BLOCKS
                    if not self.compressed:
                        data[row : row + self.block_rows] = self.pool[block]
                        continue
                    for column in columns:
                        data.id.write_direct_chunk((row, column), chunks[block, column])

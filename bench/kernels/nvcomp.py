"""NVIDIA's decoder as a yardstick, from the package nvidia-libnvcomp. It checks no Adler-32."""

from __future__ import annotations

import ctypes
import zlib
from ctypes import c_size_t, c_void_p
from pathlib import Path
from typing import Any

from bench.kernels.peers import CuPy, optional
from bench.kernels.timing import Timing

ZLIB_HEADER, ZLIB_TRAILER = 2, 4


class DefaultOptions(ctypes.Structure):
    _fields_ = (("zeros", ctypes.c_char * 64),)


def inflate(library: CuPy, stream: bytes, count: int) -> list[Timing]:
    """Of `count` chunks that all come from one zlib stream; empty where nvCOMP 6 is absent."""
    package, cupy = optional("nvidia.libnvcomp"), library.cupy
    path = Path(package.__path__[0], "lib64", "libnvcomp.so.6") if package else None
    if not path or not path.exists():
        return []
    nvcomp, chunk = ctypes.CDLL(str(path)), zlib.decompress(stream)
    deflated = cupy.asarray(library.numpy.frombuffer(stream[ZLIB_HEADER:-ZLIB_TRAILER], "u1"))
    inflated, statuses = cupy.zeros((count, len(chunk)), "u1"), cupy.zeros(count, "i4")
    starts = inflated.data.ptr + len(chunk) * cupy.arange(count, dtype="u8")
    lists = [cupy.full(count, each, "u8") for each in (deflated.data.ptr, deflated.size, len(chunk), 0)]
    needed = c_size_t()
    nvcomp.nvcompBatchedDeflateDecompressGetTempSize(
        c_size_t(count),
        c_size_t(len(chunk)),
        DefaultOptions(),
        ctypes.byref(needed),
        c_size_t(inflated.size),
        None,
    )
    scratch = cupy.empty(needed.value + 1, "u1")

    def at(array: Any) -> c_void_p:
        return c_void_p(array.data.ptr)

    def work() -> Any:
        return nvcomp.nvcompBatchedDeflateDecompressAsync(
            *map(at, lists),
            c_size_t(count),
            at(scratch),
            needed,
            at(starts),
            DefaultOptions(),
            at(statuses),
            None,
        )

    right = work() == 0 and not statuses.any() and inflated[-1].get().tobytes() == chunk
    return [Timing("nvCOMP", library.seconds(work), right)]

"""Usage: python bench/python_calls.py

Times calls of the installed package: on a small host array and, with PyTorch and a GPU, on 1 GiB there.
A rate is the array's size over the time, however often a step reads or writes it.
"""

import importlib.util
import statistics
import time
from collections.abc import Callable
from typing import Any

import h5sweep
import numpy as np


def median_seconds(call: Callable[[], object], repeats: int) -> float:
    """A job is finished when its call returns, on a GPU too. The first call is not counted."""
    seconds = []
    for _ in range(1 + repeats):
        began = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds[1:])


def kernel_seconds(call: Callable[[], object], repeats: int) -> float:
    """What the card spends in one call's kernels, by PyTorch's profiler."""
    from torch import profiler

    with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as trace:
        for _ in range(repeats):
            call()
    kernels = [event for event in trace.key_averages() if "_kernel" in event.key]
    return float(sum(event.device_time_total for event in kernels)) / 1e6 / repeats


def report(name: str, values: Any, repeats: int, axis: int = 0, **options: object) -> None:
    for step, call in {
        "stats": lambda: h5sweep.array(values, **options).stats(axis=axis),
        "demean": lambda: h5sweep.array(values, **options).demean(axis=axis).compute(),
    }.items():
        seconds = median_seconds(call, repeats)
        share = "" if isinstance(values, np.ndarray) else f"{kernel_seconds(call, repeats) / seconds:.2f}"
        rate = values.nbytes / seconds / 1e9
        print(f"| {name} | `{step}`, axis {axis} | {1e3 * seconds:.2f} | {rate:.4g} | {share} |", flush=True)


def main() -> None:
    print("| float32 array | Step | ms | GB/s | Share of the kernels |\n|---|---|---|---|---|")
    small = np.random.default_rng(1).standard_normal((100, 10), np.float32)
    report("100 by 10, on the host", small, 200)
    report("100 by 10, on the host, `threads=1`", small, 200, threads=1)
    if not importlib.util.find_spec("torch"):
        return
    import torch

    if torch.cuda.is_available():
        report("100 by 64, on the GPU", torch.randn(100, 64, device="cuda"), 21)
        report("1 GiB in 64 columns, on the GPU", torch.randn(1 << 22, 64, device="cuda"), 21)
        report("1 GiB in 64 rows, on the GPU", torch.randn(64, 1 << 22, device="cuda"), 21, axis=1)


if __name__ == "__main__":
    main()

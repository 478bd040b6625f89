"""Times the CUDA back end beside its peers and the card's ceilings, and prints a Markdown table.

The exit status is 1 if any result is wrong, and 77 without a GPU.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench.datasets import Recording
from bench.kernels import nvcomp
from bench.kernels.peers import Peers
from bench.kernels.timing import Job, Timing

LENGTHS = (16, 33, 100, 256, 1001, 4096, 16384, 65536, 10**6)
GROUPS = ("stats", "divide", "counting", "windows", "demean", "masks", "signals", "inflate")
Row = dict[str, str]


class Program:
    """bench_kernels, which keeps its arrays on the card between requests."""

    def __init__(self, path: Path, mib: int) -> None:
        command = [str(path.resolve()), str(mib)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.card = self.read()

    def read(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        if not line:
            sys.exit(self.process.wait() or 1)
        return line.strip()

    def time(self, job: Job, name: str = "h5sweep") -> Timing:
        fields = (job.work, job.dtype, job.data, job.outer, job.length, job.inner, job.taps, job.stride)
        print(*fields, file=self.process.stdin, flush=True)
        outcome, *seconds = self.read().split()
        return Timing(name, [float(s) for s in seconds], outcome == "right")


def spread(timing: Timing) -> float:
    """Half the range between the quartiles, over the median."""
    low, _, high = statistics.quantiles(timing.seconds, n=4)
    return (high - low) / 2 / timing.median


def row(title: str, job: Job, ours: Timing, peer: Timing | None) -> Row:
    cells = {
        "Work": title,
        "GB/s": f"{job.bytes_moved / ours.median / 1e9:.0f}",
        "Beside": "absent",
        "Ratio": "",
    }
    if peer:
        ratio = peer.median / ours.median
        cells |= {"Beside": peer.name, "Ratio": f"{ratio:.2f} ± {ratio * (spread(ours) + spread(peer)):.2f}"}
    wrong = [timing.name for timing in (ours, peer) if timing and not timing.right]
    return cells | {"Result": "WRONG: " + ", ".join(wrong) if wrong else "right"}


def best(timings: list[Timing]) -> Timing | None:
    """The fastest, unless one is wrong."""
    return min(timings, key=lambda timing: (timing.right, timing.median), default=None)


def statistics_rows(program: Program, size: int) -> Iterator[Row]:
    for dtype in ("f32", "f64"):
        for data, words in (
            ("normal", "normal"),
            ("sine", "sine"),
            ("lognormal", "lognormal, sigma 2"),
            ("gaps", "30% NaN"),
            ("spikes", "sparse spikes"),
            ("wide", "120 binades"),
        ):
            job = Job("stats", dtype, data, 1, size // (4 if dtype == "f32" else 8), 1)
            ours, cub = program.time(job), program.time(replace(job, work="cub"), "CUB sum")
            yield row(f"Five statistics, {dtype}, {words}", job, ours, cub)


def scaled(timing: Timing, factor: float) -> Timing:
    return replace(timing, seconds=[s * factor for s in timing.seconds])


def along(axis: str, work: str, length: int, size: int, taps: int = 1) -> Job:
    signals = max(1, size // 4 // length)
    outer, inner = (signals, 1) if axis == "last" else (1, signals)
    return Job(work, "f32", "normal", outer, length, inner, taps)


def demean_rows(program: Program, peers: Peers, size: int, copy: Timing) -> Iterator[Row]:
    for axis in ("last", "first"):
        for length in LENGTHS:
            job = along(axis, "demean", length, size)
            title, ours = f"`demean`, {axis} axis, length {length}", program.time(job)
            yield row(title, job, ours, best(peers.demean(job)))
            if axis == "last" and length <= 4096:
                yield row(title, job, ours, scaled(copy, job.bytes_moved / (2 * size)))


def counting_rows(program: Program, peers: Peers, size: int) -> Iterator[Row]:
    for title, job in (
        ("Medians of rows of 384", along("last", "median", 384, size)),
        ("Medians of 1,024 columns", along("first", "median", size // 4 // 1024, size)),
        ("Median of all", along("last", "median", size // 4, size)),
        ("Histogram of 256 bins", along("last", "histogram", size // 4, size, 256)),
    ):
        yield row(title, job, program.time(job), best(peers.counting(job)))


def mask_rows(program: Program, peers: Peers, size: int, copy: Timing) -> Iterator[Row]:
    for axis, length in (("last", 2**20), ("first", size // 4 // 1024)):
        for taps in (4, 31, 255, 2047):
            job = along(axis, "correlate", length, size, taps)
            title, ours = f"Convolution, {axis} axis, {taps} taps", program.time(job)
            if taps == 4:
                yield row(title, job, ours, scaled(copy, job.bytes_moved / (2 * size)))
            elif taps == 31:
                yield row(title, job, ours, best(peers.direct(job) + peers.fft(job)))
            else:
                yield row(title, job, ours, best(peers.fft(job)))


def signal_rows(program: Program, peers: Peers, size: int, copy: Timing) -> Iterator[Row]:
    length = size // 4 // 384
    for axis in ("last", "first"):
        for low, high in ((300, 6000), (30, 1200)):
            job = replace(along(axis, "butterworth", length, size, low), stride=high)
            title = f"Order 4 band-pass, {low} to {high} Hz of 30 kHz, {axis} axis"
            yield row(title, job, program.time(job), best(peers.signal(job)))
        job = along(axis, "detrend", length, size)
        yield row(f"`detrend`, {axis} axis", job, program.time(job), best(peers.signal(job)))
        job = along(axis, "taper", length, size)
        yield row(f"`taper`, {axis} axis", job, program.time(job), copy)
        job = along(axis, "psd", length, size, 1024)
        yield row(f"`psd`, 1,024 a segment, {axis} axis", job, program.time(job), best(peers.signal(job)))


def window_rows(program: Program, peers: Peers, size: int, copy: Timing) -> Iterator[Row]:
    job = Job("rms", "f32", "normal", size // 4 // 1000 // 1024, 1000, 1024)
    theirs = best([library.rms(job) for library in peers.torch])
    yield row("rms in windows of 1,000, first axis", job, program.time(job), theirs)
    for axis, length in (("last", 2**20), ("first", size // 4 // 1024)):
        for window in (3, 365):
            job = along(axis, "rolling", length, size, window)
            yield row(f"`rolling`, {axis} axis, window {window}", job, program.time(job), copy)


def inflate_rows(program: Program, peers: Peers, size: int, values: Path | None) -> Iterator[Row]:
    samples = {"noise": Recording(Path(), 1, 1, 1024, True)}
    if values:
        samples[values.name] = Recording(Path(), 1, 1, 1024, True, values=values)
    for name, recording in samples.items():
        stream = recording.chunk((0, 0))
        chunk_bytes = len(zlib.decompress(stream))
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(stream)
            job = Job("inflate", "f32", file.name, size // chunk_bytes, chunk_bytes // 4, 1, 1, len(stream))
            ours = program.time(job)
        theirs = [timing for library in peers.cupy for timing in nvcomp.inflate(library, stream, job.outer)]
        yield row(f"Inflating shuffled int16 in chunks of 512 KiB, {name}", job, ours, best(theirs))


def groups_of_rows(program: Program, size: int, values: Path | None) -> dict[str, Iterator[Row]]:
    """A group runs only when it is read."""
    peers, job = Peers(), Job("divide", "f32", "normal", 1, size // 4, 1)
    copy = program.time(replace(job, work="copy"), "device copy")
    return {
        "stats": statistics_rows(program, size),
        "divide": (row("Divide", one, program.time(one), copy) for one in [job]),
        "counting": counting_rows(program, peers, size),
        "windows": window_rows(program, peers, size, copy),
        "demean": demean_rows(program, peers, size, copy),
        "masks": mask_rows(program, peers, size, copy),
        "signals": signal_rows(program, peers, size, copy),
        "inflate": inflate_rows(program, peers, size, values),
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.kernels.table", description=__doc__)
    parser.add_argument("program", type=Path, help="bench_kernels, from a build with -DH5SWEEP_BENCH=ON")
    parser.add_argument("--mib", type=int, default=1024, help="the size of each array, at least 4")
    parser.add_argument("--json", type=Path, help="also write the rows to this file")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS, help="these groups of rows")
    parser.add_argument("--values", type=Path, help="time x channels in .npy, to inflate besides noise")
    options = parser.parse_args()
    if options.mib < 4:
        parser.error("--mib must be at least 4")
    program = Program(options.program, options.mib)
    groups = groups_of_rows(program, options.mib << 20, options.values)
    rows = [cells for group in options.only for cells in groups[group]]
    print(f"{program.card}, {options.mib} MiB. A ratio is the other's median time over h5sweep's.\n")
    for cells in (rows[0].keys(), ["---"] * len(rows[0]), *(r.values() for r in rows)):
        print("|", " | ".join(cells), "|")
    if options.json:
        options.json.write_text(
            json.dumps({"card": program.card, "mib": options.mib, "rows": rows}, indent=1)
        )
    return int(any(r["Result"].startswith("WRONG") for r in rows))


if __name__ == "__main__":
    sys.exit(main())

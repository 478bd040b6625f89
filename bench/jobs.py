"""The jobs, each with its input, its sides and its right answer."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import scipy.signal

from bench import ceilings, climate, sides, signals
from bench.checks import (
    EXACT_TOLERANCE,
    OUR_TOLERANCE,
    ChannelsCheck,
    MedianCheck,
    OutputCheck,
    StatisticsCheck,
)
from bench.datasets import CHANNELS, Array, Floats, Recording
from bench.job import Job
from bench.sides import Lineup

GIB = 1 << 30


def _mask(taps: int) -> Array:
    """A lopsided low-pass, so that a reversed mask would show."""
    return scipy.signal.firwin(taps, 0.2) * np.linspace(0.5, 1.5, taps)


def _spell(mask: Array) -> str:
    return ",".join(map(repr, mask.tolist()))


def _filtered(x: Array, mask: Array, padding: Any) -> Array:
    padded = np.pad(x, ((0, 0), (len(mask) // 2,) * 2), padding)
    return scipy.signal.oaconvolve(padded, mask[None], "valid", axes=1)


class Catalogue(Lineup):
    """The method of each job's name makes it for a size in bytes."""

    band_pass = signals.band_pass
    psd = signals.psd
    electrodes = signals.electrodes
    fibre = signals.fibre

    def _floats(self, size: int) -> tuple[Floats, str]:
        data = Floats.of_size(self.machine.scratch, size)
        return data, str(data.paths[0])

    def stats(self, size: int) -> list[Job]:
        data, path = self._floats(size)
        found = self.with_scripts(["stats", path], {"script": "stats", "inputs": [path]})
        cores = self.machine.cores
        found.append(sides.ceiling("read", "pread", lambda: ceilings.read(data.paths[0], cores)))
        if self.on_gpu:
            upload = partial(ceilings.read_and_upload, data.paths[0], cores)
            found.append(sides.ceiling("upload", "read and upload", upload, ("a GPU",)))
        found.append(sides.nco(self.machine, path, 4 * data.length, "stats"))
        check = StatisticsCheck(lambda: data.pool, data.periods)
        return [Job("stats", "`stats`, float32", data, 4 * data.length, found, check)]

    def cold(self, size: int) -> list[Job]:
        (job,) = self.stats(size)
        ours, theirs = ("gpu", "torch") if self.on_gpu else ("cpu", "numpy")
        found = [side for key in (ours, theirs, "read") for side in job.sides if side.key == key]
        return [replace(job, name="cold", title="`stats`, cold cache", sides=found, is_cold=True)]

    def one_core(self, size: int) -> list[Job]:
        (job,) = self.stats(size)
        path = str(job.dataset.paths[0])
        found = [sides.h5sweep(self.machine, "cpu", ["stats", path, "--threads", "1"], (1,))]
        found += [side for side in job.sides if side.key == "numpy"]
        whole = sides.script(self.machine, "numpy", {"script": "stats", "inputs": [path], "whole": True})
        found.append(replace(whole, memory=3 * job.size))
        return [replace(job, name="one-core", title="`stats` on one core", sides=found, phase="kernels")]

    def median(self, size: int) -> list[Job]:
        data, path = self._floats(size)
        device = "gpu" if self.on_gpu else "cpu"
        ours = sides.h5sweep(self.machine, device, ["stats", "--percentiles", "50", path], self.ranks)
        plain = sides.h5sweep(self.machine, device, ["stats", path], self.ranks)
        found = [
            ours,
            replace(plain, key="stats", label="h5sweep's `stats`", kind="ceiling", has_result=False),
        ]
        check = MedianCheck(data.pool, data.periods)
        return [Job("median", "The exact median, float32", data, 4 * data.length, found, check)]

    def demedian(self, size: int) -> list[Job]:
        length, period = 384, 10007 if size >= 16 << 20 else 101
        data = Floats(self.machine.scratch, period, length * max(1, round(size / 4 / period / length)))
        path = str(data.paths[0])
        words = ["demedian", "--signal-length", str(length), path, "--threads", "1"]
        request = {"script": "demedian", "inputs": [path], "length": length}
        found = [
            sides.h5sweep(self.machine, "cpu", words, (1,)),
            sides.script(self.machine, "numpy", request),
        ]

        def reference(rows: Array) -> Array:
            signals = data.pool[((rows - rows % length)[:, None] + np.arange(length)) % period]
            return data.pool[rows % period, None] - np.median(signals.astype(np.float64), 1, keepdims=True)

        check, title = OutputCheck((data.length,), None, reference), "`demedian` on one core, rows of 384"
        return [Job("demedian", title, data, 4 * data.length, found, check, "kernels")]

    def tiny(self, size: int) -> list[Job]:
        (job,) = self.stats(size)
        words = ["stats", str(job.dataset.paths[0])]
        found = [sides.h5sweep(self.machine, "auto", words, (1,), False), sides.python_imports(self.machine)]
        return [replace(job, name="tiny", title="`stats`, a tiny job", sides=found)]

    def sweep(self, size: int) -> list[Job]:
        """Light and heavy work on ever shorter starts of one file."""
        data, path = self._floats(size)
        mask = _mask(255)
        heavy = ["convolve", "--mask", _spell(mask), "--boundary", "wrap", "then", "stats"]
        jobs = []
        for title, words, period, tolerance in (
            ("`stats`", ["stats"], lambda: data.pool, EXACT_TOLERANCE),
            (
                "255 taps, then `stats`",
                heavy,
                lambda: _filtered(data.pool[None], mask, "wrap")[0],
                OUR_TOLERANCE,
            ),
        ):
            for periods in sorted({max(1, data.periods // 4**power) for power in range(5)}):
                part = [*words, path, f"--slice=:{periods * data.period}"]
                found = [sides.h5sweep(self.machine, device, part, (1,)) for device in ("gpu", "cpu", "auto")]
                check = StatisticsCheck(period, periods, tolerance)
                jobs.append(Job("sweep", title, data, 4 * periods * data.period, found, check))
        return jobs

    def normalize(self, size: int, shards: int = 0) -> list[Job]:
        data, path = self._floats(size)
        words = ["normalize", path, *(["--shards", str(shards)] if shards else [])]
        found = self.with_scripts(words, {"script": "normalize", "inputs": [path], "shards": shards})
        for side in found:
            if shards and side.is_script and side.ranks == (1,):
                side.same_as_in = "normalize"
        label = f"pwrite to {shards} files" if shards else "pwrite to one file"
        folder, threads = self.machine.output.parent, shards or min(2, self.machine.cores)
        found.append(
            sides.ceiling(
                "write", label, partial(ceilings.write, folder, 4 * data.length, shards or 1, threads)
            )
        )
        if not shards:
            found.append(sides.nco(self.machine, path, 4 * data.length, "normalize"))

        def reference(rows: Array) -> Array:
            return data.pool[rows % data.period, None] / np.float64(data.periods * math.fsum(abs(data.pool)))

        name, title = (
            ("shards", f"`normalize --shards {shards}`") if shards else ("normalize", "`normalize`, one file")
        )
        check = OutputCheck((data.length,), None, reference)
        return [Job(name, title, data, 4 * data.length, found, check)]

    def shards(self, size: int) -> list[Job]:
        return self.normalize(size, 16)

    def chain(self, size: int, gzip_output: bool = False) -> list[Job]:
        data = self._recording(size, True)
        mask, path = _mask(63), str(data.paths[0])
        words = (
            f"demean --axis 0 then convolve --axis 0 --mask {_spell(mask)} then normalize --axis 0".split()
        )
        request: dict[str, Any] = {"script": "chain", "inputs": [path], "mask": mask.tolist()}
        if gzip_output:
            words += ["--compress", "gzip:1", "--chunks", "1024,256"]
            request["storage"] = {"chunks": (1024, 256), "compression": 1, "shuffle": True}
        found = self.with_scripts([*words, path], request)
        if self.on_gpu:
            found.insert(-1, sides.script(self.machine, "torch", {**request, "keep": True}))
        columns = np.array([0, 255, 256, CHANNELS - 1])

        def reference(rows: Array) -> Array:
            x = data.channels(columns)
            y = _filtered(x - x.mean(1, keepdims=True), mask, "constant")
            return y[:, rows].T / abs(y).sum(1)

        check = OutputCheck((data.rows, CHANNELS), columns, reference)
        name, title = "chain", "`demean`, 63 taps, `normalize`; gzip int16"
        if gzip_output:
            name, title = "chain-gzip", f"{title}, gzip output"
        return [Job(name, title, data, data.size, found, check)]

    def chain_gzip(self, size: int) -> list[Job]:
        return self.chain(size, gzip_output=True)

    def recordings(self, size: int, compressed: bool = True) -> list[Job]:
        data = Recording(self.machine.scratch, max(8, size // (2 * 1024 * CHANNELS)), 1, 1000, compressed)
        paths, taps = [str(path) for path in data.paths], 3301
        words = (
            f"demean --axis 0 then filter --axis 0 --bandpass 1,40 --rate 1000 --taps {taps} then decimate "
            "--axis 0 --factor 10 then normalize --axis 0 --norm l2 --slice :,200:900 --compress zstd"
        ).split()
        request = {"script": "recordings", "inputs": paths, "columns": [200, 900]}
        settings = {"taps": taps, "band": [1, 40], "rate": 1000, "factor": 10}
        found = self.with_scripts([*words, *paths], {**request, **settings}, "cupy")
        columns = np.array([0, 55, 56, 699])

        def reference(rows: Array) -> Array:
            x = data.channels(200 + columns)
            band = scipy.signal.firwin(taps, [1, 40], pass_zero=False, fs=1000)
            y = _filtered(x - x.mean(1, keepdims=True), band, "symmetric")
            y = _filtered(y, scipy.signal.firwin(201, 0.1), "symmetric")[:, ::10]
            return y[:, rows].T / np.sqrt((y * y).sum(1))

        name = "recordings" if compressed else "recordings-plain"
        title = f"{data.files} files of {'gzip' if compressed else 'plain'} int16, filtered and decimated"
        check = OutputCheck((data.rows // 10, 700), columns, reference)
        return [Job(name, title, data, data.size, found, check)]

    def recordings_plain(self, size: int) -> list[Job]:
        return self.recordings(size, compressed=False)

    def _recording(self, size: int, compressed: bool) -> Recording:
        blocks = max(1, size // (2 * 1024 * CHANNELS))
        return Recording(self.machine.scratch, 1, blocks, 1024, compressed, values=self.values)

    def channels(self, size: int, compressed: bool = False) -> list[Job]:
        data, columns = self._recording(size, compressed), np.array([0, 255, 256, CHANNELS - 1])
        found = self.ours(["stats", "--axis", "0", str(data.paths[0])])
        check = ChannelsCheck(columns, lambda: (data.channels(columns) ** 2).sum(1))
        name, kind = ("channels-gzip", "gzip") if compressed else ("channels", "plain")
        return [Job(name, f"`stats --axis 0`, {kind} int16", data, data.size, found, check)]

    def channels_gzip(self, size: int) -> list[Job]:
        return self.channels(size, compressed=True)

    def long_filter(self, size: int) -> list[Job]:
        data, columns, taps = self._recording(size, False), np.array([0, CHANNELS - 1]), 33001
        words = f"filter --axis 0 --bandpass 0.1,40 --rate 1000 --taps {taps} then stats --axis 0".split()

        def reference() -> Array:
            band = scipy.signal.firwin(taps, [0.1, 40], pass_zero=False, fs=1000)
            return (_filtered(data.channels(columns), band, "symmetric") ** 2).sum(1)

        found, check = (
            self.ours([*words, str(data.paths[0])]),
            ChannelsCheck(columns, reference, OUR_TOLERANCE),
        )
        title = "33,001 taps, then `stats`; plain int16"
        return [Job("long-filter", title, data, data.size, found, check)]

    def climate(self, size: int) -> list[Job]:
        data = climate.SeaSurface(self.machine.scratch, max(40, size // climate.MAP_BYTES))
        paths = [str(path) for path in data.paths]
        found = self.ours(climate.WORDS.split() + paths)
        found += [climate.xarray(self.machine, paths), climate.cdo(self.machine, paths)]
        title = "Monthly anomaly, area mean and rolling mean; gzip int16"
        return [Job("climate", title, data, data.days * climate.MAP_BYTES, found, data.check)]


# In the order of a run: each job's size, and its weight in the time budget at that size.
GPU_PLAN = {
    "tiny": (4096, 3),
    "stats": (16 * GIB, 25),
    "median": (16 * GIB, 10),
    "normalize": (16 * GIB, 75),
    "shards": (16 * GIB, 25),
    "chain": (4 * GIB, 130),
    "chain-gzip": (4 * GIB, 480),
    "recordings": (2000 << 20, 30),
    "recordings-plain": (2000 << 20, 15),
    "channels": (16 * GIB, 25),
    "channels-gzip": (16 * GIB, 35),
    "long-filter": (GIB, 25),
    "electrodes": (16 * GIB, 180),
    "sweep": (16 * GIB, 25),
    "cold": (16 * GIB, 25),
}
CPU_PLAN = {
    "tiny": (4096, 3),
    "stats": (2 * GIB, 20),
    "one-core": (2 * GIB, 10),
    "median": (2 * GIB, 10),
    "demedian": (512 << 20, 15),
    "normalize": (2 * GIB, 30),
    "cold": (2 * GIB, 15),
    "chain": (256 << 20, 40),
    "recordings": (128 << 20, 40),
    "band-pass": (128 << 20, 20),
    "psd": (128 << 20, 20),
    "electrodes": (256 << 20, 60),
    "fibre": (240 << 20, 120),
    "climate": (GIB, 60),
}

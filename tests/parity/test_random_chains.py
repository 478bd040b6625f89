"""A random chain on 1 to 7 ranks, under tight caps, gives the bits of its steps run one by one on the CPU.

A seed decides all of a case. H5SWEEP_FIRST_SEED and H5SWEEP_CHAINS choose the seeds.
"""

import math
import os
import shlex
import sys

import h5py
import numpy as np
import pytest
from encoders import CODECS, add_with_codec
from results import attempt_tightly, digest, listed_steps
from steps import LAST_STEPS, STEPS, Draw

MOST_RANKS = 7
LONGEST_AXIS = {1: 2_000_000, 2: 2500, 3: 150}


def cases(device, default_count, marks=()):
    first = int(os.environ.get("H5SWEEP_FIRST_SEED", "0"))
    seeds = range(first, first + int(os.environ.get("H5SWEEP_CHAINS", default_count)))
    return [pytest.param(device, seed, marks=marks, id=f"{device}-{seed}") for seed in seeds]


def random_values(rng):
    """From a few values, which stay on a card between passes, to many tiles."""
    draw = Draw(None, rng, [1])
    axes = draw.whole(1, 3)
    longest = LONGEST_AXIS[axes]
    most = draw.among(12, longest)
    shape = [draw.size(most) for _ in range(axes)]
    if rng.random() < 0.3:
        shape = [draw.whole(longest // 4, longest) for _ in shape]
    noise = rng.standard_normal(shape)
    wide = noise * 2.0 ** rng.integers(-30, 30, shape)
    values = draw.among(noise, 1e4 + noise, np.round(3 * noise), np.exp(3 * noise) - 1, wide)
    values[rng.random(shape) < draw.among(0, 0, 0, 0.0005, 0.3)] = np.nan
    return values.astype(draw.among("f4", "f8"))


def packed(rng, values):
    """The values in another type, roughly, and the attributes that go with that."""
    dtype = np.dtype(rng.choice(["<", ">"]) + rng.choice(["i1", "u1", "i2", "u2", "i4", "i8", "f2", "f4"]))
    is_missing = np.isnan(values)
    top = 100 if dtype.itemsize == 1 else 30000
    scaled = np.nan_to_num(values) / np.nanmax(np.abs(values), initial=1) * top
    stored = (np.abs(scaled) if dtype.kind == "u" else scaled).astype(dtype)
    attributes = {}
    if is_missing.any():
        stored[is_missing] = top + 16
        attributes[rng.choice(["_FillValue", "missing_value"])] = stored[is_missing][0]
    if rng.random() < 0.5:
        real = rng.choice([np.float32, np.float64])
        attributes |= {"scale_factor": real(0.037), "add_offset": real(-2.5)}
    return stored, attributes


def store_somehow(tool, rng, values):
    stored, attributes = packed(rng, values) if rng.random() < 0.5 else (values, {})
    if rng.random() < 0.4:
        return tool.store(stored, attributes)
    most_cuts = round(400 ** (1 / values.ndim))
    chunks = tuple(-(-length // int(rng.integers(1, most_cuts + 1))) for length in values.shape)
    if rng.random() < 0.3:
        with h5py.File(path := tool.new_path(), "w") as file:
            add_with_codec(file, "data", stored, chunks, rng.choice(list(CODECS))).attrs.update(attributes)
        return path
    codec = rng.choice([None, "lzf", "gzip", "gzip", "gzip"])
    filters = {"compression": codec, "shuffle": rng.random() < 0.6, "fletcher32": rng.random() < 0.2}
    return tool.store(stored, attributes, chunks=chunks, **filters)


def random_step(tool, rng, shape, is_last):
    names = [name for name in STEPS if is_last or name not in LAST_STEPS]
    while True:
        name = names[rng.integers(len(names))]
        options = STEPS[name](Draw(tool, rng, shape))
        if options is not None:
            return [name, *options.split()]


def storing(tool, rng, step, path):
    """A --store that holds what the step makes of the file, if any does."""
    values = np.abs(tool.values(*step, path, "--dataset", "data", "--device", "cpu"))
    largest = float(np.nanmax(values, initial=1))
    scale = rng.choice(["auto", repr(largest / 100)])
    return ["--store", f"i{rng.choice([8, 16, 32])}:{scale}"] if largest < math.inf else []


def run_one_by_one(tool, rng, path):
    """Draws each step for the file that the last one wrote. Returns the chain's words and its result."""
    words = []
    for left in reversed(range(rng.integers(1, 6))):
        with h5py.File(path) as file:
            step = random_step(tool, rng, file["data"].shape, is_last=left == 0)
        if left == 0 and step[0] not in LAST_STEPS and rng.random() < 0.25:
            step += storing(tool, rng, step, path)
        path = tool.output(*step, path, "--dataset", "data", "--device", "cpu", "--threads", 1)
        words += ["then", *step]
    return words[1:], path


def how_to_repeat(device, seed):
    settings = {
        name: os.environ[name]
        for name in ("H5SWEEP", "H5SWEEP_BUILD", "H5SWEEP_MPIEXEC")
        if name in os.environ
    }
    settings |= {"H5SWEEP_FIRST_SEED": seed, "H5SWEEP_CHAINS": 1}
    words = [f"{name}={value}" for name, value in settings.items()]
    return shlex.join(
        ["env", *words, sys.executable, "-m", "pytest", f"{__file__}::test_chain[{device}-{seed}]"]
    )


@pytest.mark.parametrize(
    ("card", "seed"),
    cases("cpu", 28) + cases("fake", 14) + cases("gpu", 140, pytest.mark.gpu),
    indirect=["card"],
)
def test_chain(tool, card, seed):
    device = "cpu" if card == "cpu" else "gpu"
    # pytest shows what a test has printed if it fails.
    print(f"To repeat this case:\n{how_to_repeat(card, seed)}")
    rng = np.random.default_rng(seed)
    values = random_values(rng)
    source = store_somehow(tool, rng, values)
    chain, expected = run_one_by_one(tool, rng, source)

    output, ranks = tool.new_path(), 1 + seed % MOST_RANKS
    words = [*chain, source, "-o", output, "--device", device, "--threads", rng.integers(1, 5)]
    if LAST_STEPS.isdisjoint(chain) and rng.random() < 0.2:
        words += ["--compress", "gzip:1"]
    if rng.random() < 0.6:
        # The least caps alone would cut a large input into so many tiles that a case took minutes.
        spare = values.nbytes // int(rng.choice([2, 16]))
        process = attempt_tightly(tool, *words, ranks=ranks, on_gpu=device == "gpu", spare=spare)
    else:
        process = tool.attempt(*words, ranks=ranks)
    print(f"The job, which should give {expected}:\n{shlex.join(process.args)}")
    assert process.returncode == 0, process.stderr
    assert digest(output) == digest(expected)


def test_every_step_joins_the_chains(tool):
    assert set(STEPS) == listed_steps(tool)

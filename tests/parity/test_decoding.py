"""What a GPU decodes has the bits, notes and errors of what the readers decode."""

import re
import zlib

import h5py
import numpy as np
import pytest
from results import CARDS, digest

pytestmark = pytest.mark.parametrize("card", CARDS, indirect=True)

SHAPE = (1210, 805)
GZIP = {"chunks": (64, 80), "compression": "gzip"}
SHUFFLED = {**GZIP, "shuffle": True}
CHAIN = ["convolve", "--mask", "1,2,3,2,1", "--axis", 0, "--boundary", "wrap", "then", "demean", "--axis", 1]
RULES = {"scale_factor": np.float32(0.1), "add_offset": np.float32(-3), "_FillValue": 7, "valid_max": 100}


def counts(rng, dtype, shape=SHAPE):
    return rng.integers(0 if np.dtype(dtype).kind == "u" else -120, 120, shape).astype(dtype)


def notes(process):
    return [line for line in process.stderr.splitlines() if "note:" in line or "warning:" in line]


def compare(tool, *words, doing, ranks=1):
    """`doing` is what the plan must say that the GPU does. Returns the notes."""
    outputs = tool.new_path(), tool.new_path()
    on_cpu = tool.run(*words, "-o", outputs[0], "--device", "cpu", "--threads", 2, ranks=ranks)
    on_gpu = tool.run(*words, "-o", outputs[1], "--device", "gpu", "--threads", 2, "--timing", ranks=ranks)
    assert re.findall(r"; the GPU (\w+)", on_gpu.stderr) == ([doing] if doing else []), on_gpu.stderr
    assert digest(outputs[1]) == digest(outputs[0])
    assert notes(on_gpu) == notes(on_cpu)
    return "\n".join(notes(on_gpu))


@pytest.mark.parametrize("dtype", ["i1", "u1", "<i2", ">u2", ">i4", "<u4", "<i8", ">f2", "<f4", ">f8"])
def test_every_type_is_inflated_and_unpacked(tool, card, rng, dtype):
    values = counts(rng, dtype)
    compare(tool, *CHAIN, tool.store(values, **GZIP), doing="inflates")
    said = compare(tool, "abs", tool.store(values, RULES, **SHUFFLED), doing="inflates")
    assert f"{np.sum((values == 7) | (values > 100))} of {values.size} values are missing" in said


@pytest.mark.parametrize("storage", [{}, {"chunks": (100, 7)}, {**SHUFFLED, "compression": "lzf"}])
def test_other_storage_is_widened(tool, card, rng, storage):
    compare(tool, *CHAIN, tool.store(counts(rng, ">i2"), RULES, **storage), doing="widens", ranks=2)


@pytest.mark.parametrize(
    "selection", [["--slice", "5:-3,17:"], ["--slice", "::3,1::2"], ["--drop", "1=3,50,51"]]
)
def test_selections(tool, card, rng, selection):
    """With less to inflate, ranks that share a card would leave it to idle cores."""
    path = tool.store(counts(rng, "i2", (8 * SHAPE[0], SHAPE[1])), RULES, fletcher32=True, **SHUFFLED)
    compare(tool, *CHAIN, path, *selection, doing="inflates", ranks=3)


def test_signals_of_a_flat_array(tool, card, rng):
    path = tool.store(counts(rng, "i2", 900_000), chunks=(5700,), compression="gzip", shuffle=True)
    compare(tool, "demean", path, "--signal-length", 1000, doing="inflates")


def test_unwritten_unfiltered_and_unusual_chunks(tool, card, rng):
    path = tool.store(None, shape=SHAPE, dtype="i2", fillvalue=-5, **GZIP)
    raw = counts(rng, "i2", GZIP["chunks"]).tobytes()
    with h5py.File(path, "r+") as file:
        file["data"][100:500, 50:] = counts(rng, "i2", (400, 755))
        file["data"].id.write_direct_chunk((0, 80), raw, filter_mask=1)
        # The card declines bytes after the stream, and the readers overlook them.
        file["data"].id.write_direct_chunk((1152, 80), zlib.compress(raw) + b"more")
    compare(tool, *CHAIN, path, doing="inflates")


def test_joined_and_virtual_inputs(tool, card, rng):
    kinds = [("<i2", SHUFFLED), (">i2", SHUFFLED), ("<i2", {}), ("<i2", GZIP)]
    parts = [tool.store(counts(rng, dtype), RULES, **storage) for dtype, storage in kinds]
    compare(tool, *CHAIN, *parts, doing="inflates")
    compare(tool, *CHAIN, *parts, tool.store(counts(rng, "i2"), **GZIP), doing=None)
    for overlap, doing in [(0, "inflates"), (100, "widens")]:
        layout = h5py.VirtualLayout((4 * SHAPE[0] + 9, SHAPE[1]), "i2")
        for k, part in enumerate(parts):
            start = k * (SHAPE[0] - overlap)
            layout[start : start + SHAPE[0]] = h5py.VirtualSource(part, "data", SHAPE)
        with h5py.File(path := tool.new_path(), "w") as file:
            file.create_virtual_dataset("data", layout, fillvalue=3)
        compare(tool, *CHAIN, path, doing=doing)


def test_rounding_is_noted(tool, card, rng):
    values = counts(rng, "i8")
    values[300, 300] = 2**53 + 1
    assert "were rounded" in compare(tool, "abs", tool.store(values, **SHUFFLED), doing="inflates")


def test_missing_values_are_refused(tool, card, rng):
    words = ["stats", tool.store(counts(rng, "i2"), RULES, **SHUFFLED), "--nan", "error", "--threads", 2]
    assert tool.error(*words, "--device", "gpu") == tool.error(*words, "--device", "cpu")


@pytest.mark.parametrize("harm", ["bit", "adler", "cut", "short", "long", "fletcher"])
def test_a_damaged_chunk_gives_the_readers_error(tool, card, rng, harm):
    path = tool.store(counts(rng, "i2"), fletcher32=harm == "fletcher", **SHUFFLED)
    compare(tool, "stats", path, doing="inflates")
    with h5py.File(path, "r+") as file:
        stream = bytearray(file["data"].id.read_direct_chunk((320, 80))[1])
        if harm in ("short", "long"):
            stream = zlib.compress(bytes(64 * 80 * 2 + (2 if harm == "long" else -2)))
        elif harm == "cut":
            del stream[-40:]
        else:
            stream[300 if harm == "bit" else -1] ^= 4
        file["data"].id.write_direct_chunk((320, 80), bytes(stream))
    said = tool.error("stats", path, "-o", "out.h5", "--device", "gpu", "--threads", 2)
    assert "the chunk at [320, 80]: it is damaged" in said
    assert said == tool.error("stats", path, "-o", "out.h5", "--device", "cpu", "--threads", 2)

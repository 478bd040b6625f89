"""Filters that HDF5 knows only through plugins: those that need none here, and those that it loads."""

import bz2
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from encoders import CODECS, add_encoded, add_with_codec
from test_input_values import read

BZIP2, FOR_TESTING = 307, 300

# Like bitshuffle, it adds to its settings whenever a dataset is created, so those of one do not suit another.
# It flips the bits that the number of its settings has.
SHIFTING_PLUGIN = """
#include <stddef.h>
#include <stdint.h>

int H5Pget_filter_by_id2(int64_t, int, unsigned *, size_t *, unsigned *, size_t, char *, unsigned *);
int H5Pmodify_filter(int64_t, int, unsigned, size_t, const unsigned *);

static int set_local(int64_t creation, int64_t type, int64_t space) {
    unsigned flags, settings[9] = {0};
    size_t count = 8;
    H5Pget_filter_by_id2(creation, NUMBER, &flags, &count, settings, 0, NULL, NULL);
    return H5Pmodify_filter(creation, NUMBER, flags, count + 1, settings);
}

static size_t flip(unsigned flags, size_t count, unsigned *settings, size_t bytes, void *room, char **data) {
    for (size_t i = 0; i < bytes; i++)
        (*data)[i] ^= count;
    return bytes;
}

static const struct {
    int version, number, encodes, decodes;
    const void *name, *can_apply, *set_local, *filter;
} filter = {1, NUMBER, 1, 1, "shifting", NULL, set_local, flip};

int H5PLget_plugin_type(void) { return 0; }
const void *H5PLget_plugin_info(void) { return &filter; }
"""


# A scale in zstd stays in it, and h5py could not read that.
@pytest.mark.parametrize("name", [name for name in CODECS if name != "zstd"])
def test_codecs_that_need_no_plugin(tool, rng, name):
    """The readers decode the values, and HDF5 the scale that is cut with them."""
    encode = CODECS[name][0]
    values, times = rng.integers(-9, 9, 20_000, "i4"), np.arange(20_000, dtype="i4") // 4
    with h5py.File(tool.folder / "in.h5", "w") as file:
        for dataset, content in (("data", values), ("t", times)):
            add_with_codec(file, dataset, content, (4501,), name)
        file["t"].make_scale()
        file["data"].dims[0].attach_scale(file["t"])
    tool.environment["HDF5_PLUGIN_PATH"] = str(tool.folder)
    with h5py.File(tool.output("correlate", "--mask", 1, "in.h5", "--slice", "3:", "--threads", 2)) as file:
        np.testing.assert_array_equal(file["data"], values[3:])
        np.testing.assert_array_equal(file["t"], times[3:])
    assert "not installed" not in tool.run("info", "in.h5").stdout
    with h5py.File(tool.folder / "in.h5", "a") as file:
        file["data"].id.write_direct_chunk((4501,), encode(values[:4501])[:-5])
    assert f"the chunk at [4501]: it is damaged: its {name.split()[0]} stream" in tool.error("stats", "in.h5")


def test_a_plugin_of_the_system(tool, rng):
    plugin = next(Path("/usr/lib").glob("*/hdf5/*/plugins/libh5bz2.so"), None)
    if not plugin:
        pytest.skip("needs hdf5-filter-plugin")
    values = rng.standard_normal(10_000)
    with h5py.File(tool.folder / "in.h5", "w") as file:
        add_encoded(file, "data", values, (300,), bz2.compress, compression=BZIP2)
    tool.environment.pop("HDF5_PLUGIN_PATH", None)
    np.testing.assert_array_equal(read(tool, "in.h5", "--threads", 2, ranks=2), values)
    assert "not installed" not in tool.run("info", "in.h5").stdout
    tool.environment["HDF5_PLUGIN_PATH"] = str(tool.folder)
    assert "bzip2" in tool.error("stats", "in.h5")


def test_a_large_dataset_is_copied_with_its_plugins_settings(tool, rng):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    plugin = tool.folder / "libshifting.so"
    command = ["cc", f"-DNUMBER={FOR_TESTING}", "-w", "-shared", "-fPIC", "-xc", "-", "-o", plugin]
    subprocess.run(command, input=SHIFTING_PLUGIN, text=True, check=True)
    tool.environment["HDF5_PLUGIN_PATH"] = str(tool.folder)
    source, values = tool.store(np.ones(3)), rng.standard_normal(1 << 21)
    with h5py.File(source, "a") as file:
        storage = {"compression": FOR_TESTING, "compression_opts": (0,)}
        add_encoded(
            file, "large", values, (1 << 17,), lambda chunk: (chunk.view("u1") ^ 1).tobytes(), **storage
        )
    copy = tool.output("demean", source, "-d", "data", "--keep-all")
    np.testing.assert_array_equal(read(tool, copy, "-d", "large", dataset="large"), values)

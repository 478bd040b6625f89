"""Layouts, filters, links and virtual datasets, and what is said when they cannot be read."""

import fcntl
import resource
import zlib

import h5py
import numpy as np
import pytest
from test_input_values import read


@pytest.mark.parametrize(
    "storage",
    [
        {"compression": "gzip", "shuffle": True, "fletcher32": True},
        {"compression": "lzf", "shuffle": True},
        {"compression": "lzf", "scaleoffset": 0},
        {"compression": "szip"},
    ],
)
def test_filters(tool, rng, storage):
    x = rng.integers(-99, 99, (203, 57)).astype("i2")
    np.testing.assert_array_equal(read(tool, tool.store(x, chunks=(32, 10), **storage), ranks=2), x)


def test_a_chunk_may_skip_filters(tool):
    x = np.arange(8, dtype="<i4")
    path = tool.store(0 * x, chunks=(4,), compression="gzip", shuffle=True)
    with h5py.File(path, "a") as file:
        file["data"].id.write_direct_chunk((0,), zlib.compress(x[:4].tobytes()), filter_mask=1)
        file["data"].id.write_direct_chunk((4,), x[4:].tobytes(), filter_mask=3)
    np.testing.assert_array_equal(read(tool, path), x)


def test_a_chunk_larger_than_the_scratch_space(tool):
    x = np.arange(3 << 20, dtype="i4")
    path = tool.store(x, chunks=x.shape, compression="lzf", shuffle=True)
    assert tool.statistics("stats", path, "--threads", 3)["sum"] == x.sum()
    assert "--memory" in tool.error("stats", path, "--memory", "8M")


def spoil_chunk(path, index):
    with h5py.File(path) as file:
        chunk = file["data"].id.get_chunk_info(index)
    with open(path, "r+b") as raw:
        raw.seek(chunk.byte_offset + chunk.size // 2)
        raw.write(b"\xff" * 16)


@pytest.mark.parametrize(
    ("storage", "naming"), [({"compression": "gzip"}, "gzip"), ({"fletcher32": True}, "checksum")]
)
def test_a_damaged_chunk_is_named_unless_the_slice_avoids_it(tool, rng, storage, naming):
    path = tool.store(rng.standard_normal(4000), chunks=(1000,), **storage)
    spoil_chunk(path, 2)
    message = tool.error("stats", path, ranks=2)
    assert path.name in message and "[2000]" in message and naming in message
    assert tool.statistics("stats", path, "--slice", ":2000")["count"] == 2000


def test_a_damaged_index_is_not_taken_for_unwritten_chunks(tool):
    path = tool.store(np.ones(4000), chunks=(1000,))
    path.write_bytes(path.read_bytes().replace(b"TREE\x01", b"XXXX\x01"))
    assert path.name in tool.error("stats", path)


def test_an_absent_filter_is_named(tool):
    with h5py.File(tool.folder / "in.h5", "w") as file:
        data = file.create_dataset(
            "data", (4,), "f4", chunks=(4,), compression=32026, allow_unknown_filter=True
        )
        data.id.write_direct_chunk((0,), b"packed")
    message = tool.error("stats", "in.h5")
    assert "32026 (blosc2)" in message and "HDF5_PLUGIN_PATH" in message


def test_unallocated_data_behind_a_user_block(tool):
    with h5py.File(tool.folder / "in.txt", "w", userblock_size=2048) as file:
        file.create_dataset("data", (5,), "f4", fillvalue=3)
    assert tool.statistics("stats", "in.txt")["sum"] == 15


def test_external_raw_files(tool, rng):
    x = rng.standard_normal((50, 7)).astype(">f4")
    (tool.folder / "sub").mkdir()
    first, second = tool.folder / "sub/a.bin", tool.folder / "sub/b.bin"
    first.write_bytes(b"head" + x.tobytes()[:601])
    second.write_bytes(x.tobytes()[601:])
    with h5py.File(tool.folder / "sub/in.h5", "w") as file:
        file.create_dataset(
            "data", x.shape, x.dtype, external=[("a.bin", 4, 601), ("b.bin", 0, h5py.h5f.UNLIMITED)]
        )
    np.testing.assert_array_equal(read(tool, "sub/in.h5", "--slice", "3:,1:5"), x[3:, 1:5])
    assert "input" in tool.attempt("demean", "sub/in.h5", "-o", second, "--force").stderr
    second.write_bytes(b"short")
    assert "b.bin is truncated" in tool.error("stats", "sub/in.h5")
    first.unlink()
    assert "a.bin is absent" in tool.error("stats", "sub/in.h5")


def test_links(tool):
    target = tool.store(np.arange(5.0))
    with h5py.File(tool.folder / "middle.h5", "w", userblock_size=512) as file:
        file["root"] = h5py.ExternalLink(target.name, "/")
    with h5py.File(tool.folder / "in.h5", "w") as file:
        file["out"] = h5py.ExternalLink("middle.h5", "/root/data")
        file["soft"] = h5py.SoftLink("/out")
        file["nowhere"] = h5py.SoftLink("/gone")
        file["loop"] = h5py.SoftLink("/loop")
        file["lost"] = h5py.ExternalLink("lost.h5", "/")
    assert (
        tool.statistics("stats", "in.h5")["sum"]
        == tool.statistics("stats", "in.h5", "-d", "soft")["sum"]
        == 10
    )
    for touched in (target, "middle.h5"):
        assert "input" in tool.attempt("demean", "in.h5", "-o", touched, "--force").stderr
    for name, naming in [
        ("nowhere", "/gone"),
        ("loop", "broken link"),
        ("lost/data", "lost.h5"),
        ("x/y", "no dataset /x/y"),
        ("/", "group"),
    ]:
        assert naming in tool.error("stats", "in.h5", "-d", name)


def write_virtual(path, shape, parts, dtype="f4"):
    """Each part is a place, and the file, shape and selection of a source."""
    layout = h5py.VirtualLayout(shape, dtype)
    for place, file, source_shape, selection in parts:
        layout[place] = h5py.VirtualSource(str(file), "data", source_shape)[selection]
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("data", layout, fillvalue=-1)
    return path


def test_virtual_mappings_of_every_kind(tool, rng):
    x = rng.standard_normal((6, 8), "f4")
    whole, narrow = (
        tool.store(x, compression="lzf").name,
        tool.store((9 * x).astype("i1"), compression="lzf").name,
    )
    parts = {
        "stacked": [(np.s_[i], whole, x.shape, ...) for i in (0, 2)],
        "overlapping": [(np.s_[0], whole, x.shape, ...), (np.s_[0, 2:], whole, x.shape, np.s_[:4])],
        "reshaped": [(np.s_[:2, :3], whole, x.shape, ...)],
        "irregular": [(np.s_[1, [0, 1, 4]], whole, x.shape, np.s_[:3])],
        "widened": [(np.s_[1], narrow, x.shape, ...)],
        "narrowed": [(np.s_[1], tool.store(x.astype("f8") / 3).name, x.shape, ...)],
    }
    for name, mappings in parts.items():
        with h5py.File(write_virtual(tool.folder / name, (3, 6, 8), mappings)) as file:
            np.testing.assert_array_equal(read(tool, name), file["data"][()], name)


def test_rules_come_from_the_virtual_dataset(tool):
    source = tool.store(np.array([1, 2], "i2"), {"scale_factor": 100.0})
    with h5py.File(
        write_virtual(tool.folder / "in.h5", (3,), [(np.s_[:2], source, (2,), ...)], "i2"), "a"
    ) as file:
        file["data"].attrs.update({"_FillValue": np.int16(-1), "add_offset": 0.5})
    np.testing.assert_array_equal(read(tool, "in.h5"), [1.5, 2.5, np.nan])


def test_nested_sources_are_checked(tool):
    paths = [tool.store(np.ones(1, "f4"))]
    for _ in range(17):
        paths.append(write_virtual(tool.new_path(), (1,), [(..., paths[-1].name, (1,), ...)]))
    assert tool.statistics("stats", paths[16])["sum"] == 1
    assert "16 deep" in tool.error("stats", paths[17])
    assert "input" in tool.attempt("demean", paths[3], "-o", paths[0], "--force").stderr
    with h5py.File(paths[0], "w") as file:
        file["data"] = np.ones(0, "f4")
    assert "shape" in tool.error("stats", paths[3])
    with h5py.File(paths[0], "w") as file:
        file["other"] = 1
    assert "no dataset" in tool.error("stats", paths[3])
    paths[0].unlink()
    assert f"{paths[0].name} is absent" in tool.error("stats", paths[3], ranks=2)


def test_a_virtual_cycle(tool):
    assert "cycle" in tool.error("stats", write_virtual(tool.folder / "in.h5", (1,), [(..., ".", (1,), ...)]))


def test_numbered_sources(tool):
    space = h5py.h5s.create_simple((0,), (h5py.h5s.UNLIMITED,))
    space.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (3,), (3,))
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_virtual(space, b"100%%-%b.h5", b"data", h5py.h5s.create_simple((3,)))
    with h5py.File(tool.folder / "in.h5", "w") as file:
        h5py.h5d.create(file.id, b"data", h5py.h5t.NATIVE_DOUBLE, space, dcpl=creation)
    assert "100%-0.h5 is absent" in tool.error("stats", "in.h5")
    for block in range(4):
        tool.store(np.arange(3.0) + 3 * block).rename(tool.folder / f"100%-{block}.h5")
    np.testing.assert_array_equal(read(tool, "in.h5"), np.arange(12))
    (tool.folder / "100%-2.h5").unlink()
    assert "100%-2.h5 is absent" in tool.error("stats", "in.h5")


def test_growing_sources_of_unequal_length(tool):
    layout = h5py.VirtualLayout((1, 2), "f8", maxshape=(None, 2))
    for column, length in enumerate((4, 2)):
        path = tool.store(np.arange(1.0, length + 1), maxshape=(None,))
        source = h5py.VirtualSource(path.name, "data", (1,), maxshape=(None,))
        layout[: h5py.h5s.UNLIMITED, column] = source[: h5py.h5s.UNLIMITED]
    with h5py.File(tool.folder / "in.h5", "w") as file:
        file.create_virtual_dataset("data", layout, fillvalue=-1)
    np.testing.assert_array_equal(read(tool, "in.h5"), [[1, 1], [2, 2], [3, -1], [4, -1]])


def interleave(tool, x, places):
    """In HDF5's oldest format, which lists every block of a selection."""
    path, space = tool.new_path(), h5py.h5s.create_simple(x.shape)
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    for indices, slabs in places:
        for n, slab in enumerate(slabs):
            space.select_hyperslab(*slab, op=h5py.h5s.SELECT_OR if n else h5py.h5s.SELECT_SET)
        part = x[indices]
        creation.set_virtual(
            space, tool.store(part).name.encode(), b"data", h5py.h5s.create_simple(part.shape)
        )
    with h5py.File(path, "w") as file:
        h5py.h5d.create(file.id, b"data", h5py.h5t.NATIVE_FLOAT, h5py.h5s.create_simple(x.shape), creation)
    return path


def test_a_million_interleaved_frames(tool, rng):
    """HDF5 by itself would take hours to open it."""
    x = rng.standard_normal((1 << 20, 2), "f4")
    path = interleave(tool, x, [(np.s_[n::4], [((n, 0), (1 << 18, 1), (4, 1), (1, 2))]) for n in range(4)])
    np.testing.assert_array_equal(read(tool, path, ranks=2), x)
    np.testing.assert_array_equal(read(tool, path, "--slice", "5::6"), x[5::6])


def test_long_lists_of_blocks_beside_irregular_ones(tool, rng):
    x = rng.standard_normal((200, 300), "f4")
    rows, columns = np.arange(200), np.arange(300)
    regular = (np.ix_(rows[1::2], columns[columns % 5 < 3]), [((1, 0), (100, 60), (2, 5), (1, 3))])
    uneven = (
        np.s_[[*range(0, 140, 2), 198], :],
        [((0, 0), (70, 1), (2, 1), (1, 300)), ((198, 0), (1, 1), None, (1, 300))],
    )
    expected = np.zeros_like(x)
    for indices, _ in (regular, uneven):
        expected[indices] = x[indices]
    path = interleave(tool, x, [uneven, regular])
    np.testing.assert_array_equal(read(tool, path), expected)
    content = bytearray(path.read_bytes())
    content[content.index(b"GCOL") + 50_000] ^= 1
    path.write_bytes(content)
    assert "checksum" in tool.error("stats", path, "-d", "data")


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))


@pytest.mark.parametrize("source_type", ["f4", "i2", "f8"])
def test_more_virtual_sources_than_descriptors(tool, source_type):
    parts = [(np.s_[i], tool.store(np.full(2, i, source_type)).name, (2,), ...) for i in range(150)]
    path = write_virtual(tool.folder / "in.h5", (150, 2), parts)
    assert tool.statistics("stats", path, preexec_fn=few_descriptors)["sum"] == 150 * 149


@pytest.mark.parametrize(
    ("content", "naming"),
    [(b"CDF\x01\0\0\0\0", "nccopy"), (b"MATLAB 5.0 MAT-file", "-v7.3"), (b"\x1f\x8b\x08\0", "unpack")],
)
def test_other_formats_are_explained(tool, content, naming):
    (tool.folder / "in.h5").write_bytes(content)
    assert naming in tool.error("stats", "in.h5")


def test_files_that_do_not_open(tool):
    path = tool.store(np.ones(5000))
    assert "No such file" in tool.error("stats", "absent.h5")
    assert "directory" in tool.error("stats", ".")
    tool.environment.pop("HDF5_USE_FILE_LOCKING", None)
    with open(path) as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "locked" in tool.error("stats", path)
    path.write_bytes(path.read_bytes()[:-8])
    assert "truncated" in tool.error("stats", path)


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("step", [["demedian"], ["stats", "--percentiles", 50]])
def test_compressed_maps_are_decoded_once_for_a_step_along_time(tool, rng, ranks, step):
    values = rng.standard_normal((256, 64, 128), "f4")
    values[7, 5, :3] = np.nan
    source = tool.store(values, chunks=(1, 64, 128), compression="gzip")
    job = [*step, "--axis", 0, source, "--threads", 1, "--timing"]
    tight = tool.run(*job, "--memory", "1M", "-o", "tight.h5", ranks=ranks).stderr
    assert "with a scratch file" in tight and f"3 of {values.size} values are missing" in tight
    assert "with a scratch file" not in tool.run(*job, "-o", "ample.h5", ranks=ranks).stderr
    with h5py.File(tool.folder / "tight.h5") as found, h5py.File(tool.folder / "ample.h5") as expected:
        assert len(expected) > 0
        for name, dataset in expected.items():
            assert found[name][()].tobytes() == dataset[()].tobytes()


def test_a_job_goes_on_without_a_scratch_file_that_it_cannot_have(tool, rng):
    values = rng.standard_normal((256, 64, 64), "f4")
    source = tool.store(values, chunks=(1, 64, 64), compression="gzip")
    job = ["reduce", "--stat", "median", "--axis", 0, source, "--threads", 1, "--memory", "1M", "--timing"]
    assert "with a scratch file" in tool.run(*job, "-o", "spilled.h5").stderr
    limit = values.nbytes // 2, values.nbytes // 2
    said = tool.run(
        *job, "-o", "out.h5", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    ).stderr
    assert "with a scratch file" not in said and "more --memory" in said and "ulimit -f" in said
    with h5py.File(tool.folder / "out.h5") as file:
        np.testing.assert_array_equal(file["data"][()].squeeze(), np.median(values, 0))

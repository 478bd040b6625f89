"""The Python package gives the command's bits, and behaves as Python's own libraries do."""

import inspect
import os
import re
import signal
import subprocess
import sys
import threading
import time

import h5py
import h5sweep
import netCDF4
import numpy as np
import pytest
import xarray


def assert_same_bits(got, want):
    assert (got.shape, got.dtype, got.tobytes()) == (want.shape, want.dtype, want.tobytes())


@pytest.fixture
def x(rng):
    return rng.standard_normal((400, 6), "f4")


def test_chain_on_files(tool, x):
    paths = [tool.store(x), tool.store(2 * x)]
    words = "rolling --axis 0 --window 5 --min-count 2 then convolve --axis 0 --mask 0.1,-0.7"
    want = tool.values(*words.split(), *paths, "--slice", "10:,::2")
    source = h5sweep.open(*paths, slice=np.s_[10:, ::2])
    chain = source.rolling(axis=0, window=5, min_count=2).convolve(axis=0, mask=np.array([0.1, -0.7]))
    assert (chain.shape, chain.dtype) == (want.shape, want.dtype)
    assert "(790, 3) float32" in repr(chain) and "convolve axis=0 mask=0.1,-0.7" in repr(chain)
    assert_same_bits(np.from_dlpack(chain), want)
    assert_same_bits(source.to_numpy(), np.concatenate([x, 2 * x])[10:, ::2])
    chain.save(tool.folder / "out.h5", compress="gzip")
    with h5py.File(tool.folder / "out.h5") as file:
        assert_same_bits(file["data"][()], want)
    with pytest.raises(h5sweep.Error, match="exists"):
        chain.save(tool.folder / "out.h5")


@pytest.mark.parametrize("kind", ["f4", ">f8", "f2", "i2", "i4"])
def test_array_is_taken_as_a_file_of_it(tool, x, kind):
    view = (100 * x).astype(kind).T[::-1]
    want = tool.values("demean", "--axis", "1", tool.store(view))
    assert_same_bits(np.asarray(h5sweep.array(view).demean(axis=1)), want)


@pytest.mark.parametrize("kind", ["f64", np.float64, np.dtype("f8")])
def test_working_type_is_named_either_way(tool, x, kind):
    assert h5sweep.array(x, dtype=kind).dtype == h5sweep.open(tool.store(x), dtype=kind).dtype == np.float64


def test_contiguous_array_is_not_copied(x):
    chain = h5sweep.array(x)
    x[3] = 7
    assert_same_bits(chain.to_numpy(), x)


def test_tables(tool, x):
    masked = np.ma.masked_greater(x, 1)
    table = h5sweep.array(masked).stats(axis=0, percentiles=[50])
    assert_same_bits(table["count"], masked.count(0))
    want = tool.statistics("stats", "--axis", "0", "--percentiles", "50", tool.store(masked.filled(np.nan)))
    for key in ("mean", "std", "p50"):
        assert_same_bits(table[key], want[key].ravel())
    counts = h5sweep.array(x).histogram(bins=4, range=(-2, 2))["counts"]
    assert_same_bits(counts, np.histogram(x, 4, (-2, 2))[0])


def test_saved_statistics_serve_a_later_chain(tool, x):
    source = h5sweep.open(tool.store(x))
    source.save_stats(tool.folder / "stats.h5", axis=0)
    later = source.demean(axis=0, using=tool.folder / "stats.h5")
    assert_same_bits(later.to_numpy(), source.demean(axis=0).to_numpy())


def test_xarray_gets_the_coordinates(tool, x):
    with netCDF4.Dataset(tool.folder / "in.nc", "w") as file:
        for name, length, units in [("time", 400, "days since 2001-01-01"), ("depth", 6, "m")]:
            file.createDimension(name, length)
            file.createVariable(name, "f8", name)[:] = np.arange(length)
            file[name].units = units
        file.createVariable("heat", "f4", ("time", "depth"))[:] = x
    got = h5sweep.open(tool.folder / "in.nc", select={"time": ("2001-02-01", None)}, drop={"depth": [1, 2]})
    with xarray.open_dataarray(tool.folder / "in.nc") as whole:
        xarray.testing.assert_equal(got.to_xarray(), whole[31:, [0, 3, 4, 5]])


def test_xarray_gets_dates_whose_epoch_is_implied(tool, x):
    times = np.datetime64("2020-03-01", "us") + np.arange(400).astype("m8[ms]")
    with h5py.File(tool.folder / "in.h5", "w") as file:
        raw = file.create_group("Acquisition/Raw[0]")
        raw.create_dataset("RawData", data=x).attrs["Dimensions"] = np.array([b"time", b"locus"])
        raw["RawDataTime"] = times.astype("i8")
    got = h5sweep.open(tool.folder / "in.h5", dataset="Acquisition/*/RawData").to_xarray()
    np.testing.assert_array_equal(got.time, times)


def test_keywords_are_the_options(tool):
    listed = re.findall(r"^  --([a-z-]+)", tool.run("filter", "--help").stdout, re.MULTILINE)
    keywords = list(inspect.signature(h5sweep.Chain.filter).parameters)[1:]
    assert "bandpass" in keywords and keywords == listed[: len(keywords)]
    assert "Keep what lies below F hertz" in h5sweep.Chain.filter.__doc__


def test_plot_shows_in_a_notebook(tool, x):
    if tool.attempt("plot", tool.store(x), "-o", "any.png").returncode:
        pytest.skip("this build does not draw")
    assert h5sweep.array(x).plot()._repr_png_().startswith(b"\x89PNG")
    assert "<svg" in h5sweep.array(x).abs().plot(tool.folder / "out.svg")._repr_svg_()


def test_failures_name_their_cause(tool, x):
    for cause, attempt in {
        "absent.h5": lambda: h5sweep.open(tool.folder / "absent.h5").shape,
        "500": lambda: h5sweep.array(x).filter(axis=0, lowpass=600, rate=1000).to_numpy(),
        "complex": lambda: h5sweep.array(x * 1j),
        "at least one file": h5sweep.open,
        "NUL": lambda: h5sweep.open("a\0b"),
        "no axis 2": lambda: h5sweep.array(x, split_axis=2),
    }.items():
        with pytest.raises(h5sweep.Error, match=cause):
            attempt()


def test_warning_names_the_callers_line(tool, x):
    with pytest.warns(UserWarning, match="no effect") as caught:
        h5sweep.array(x).save(tool.folder / "out.h5", json=True)
    assert caught[0].filename == __file__


def test_interrupt_cancels_and_leaves_no_file(tool):
    def interrupt_once_writing():
        while not any(tool.folder.iterdir()):
            time.sleep(0.005)
        os.kill(os.getpid(), signal.SIGINT)

    chain = h5sweep.array(np.ones(1 << 24, "f4"), device="cpu", threads=1).convolve(mask=np.ones(2000))
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_writing, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        chain.save(tool.folder / "out.h5")
    signal.signal(signal.SIGINT, earlier)
    assert not any(tool.folder.iterdir())


ON_RANKS = """
import h5sweep, numpy as np, pytest
from mpi4py.MPI import COMM_WORLD as comm
x = np.random.default_rng(1).standard_normal((100, 5))
mine = np.s_[comm.rank * 40 : comm.rank * 40 + 40]
whole, part = h5sweep.array(x), h5sweep.array(x[mine], comm=comm, split_axis=0)
assert part.demean(axis=0).to_numpy().tobytes() == whole.demean(axis=0).to_numpy()[mine].tobytes()
assert part.stats(axis=0)["std"].tobytes() == whole.stats(axis=0)["std"].tobytes()
with pytest.raises(h5sweep.Error, match="NUL" if comm.rank == 1 else None):
    part.save("a\\0" if comm.rank == 1 else "a.h5")
"""


def test_ranks_share_an_array_and_a_failure(tool):
    if subprocess.run([sys.executable, "-c", "import mpi4py"], check=False).returncode:
        pytest.skip("needs mpi4py")
    argv = [*tool.launcher(3), sys.executable, "-B", "-c", ON_RANKS]
    subprocess.run(argv, cwd=tool.folder, env=tool.environment, timeout=180, check=True)


def test_module_runs_the_command():
    said = subprocess.check_output([sys.executable, "-B", "-m", "h5sweep", "--version"], text=True)
    assert said.splitlines()[0] == f"h5sweep {h5sweep.__version__}"


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_result_stays_on_the_card(name, x):
    module = pytest.importorskip(name)
    there = module.asarray(x, device="cuda") if name == "torch" else module.asarray(x)
    chain, on_host = h5sweep.array(there.T).demean(axis=1), h5sweep.array(x.T, device="cpu").demean(axis=1)
    got = module.from_dlpack(chain)
    assert got.device == there.device
    assert_same_bits(np.array(got.tolist(), "f4"), on_host.to_numpy())
    assert_same_bits(chain.to_numpy(), on_host.to_numpy())
    assert_same_bits(chain.stats(axis=1)["std"], on_host.stats(axis=1)["std"])


@pytest.mark.gpu
def test_job_after_a_reset_of_the_card_has_fresh_memory():
    """In a process of its own, since the reset takes other libraries' memory too."""
    script = """
import ctypes, h5sweep, numpy as np
cuda, x = ctypes.CDLL("libcuda.so.1"), np.arange(6000, dtype="f4").reshape(100, 60)
assert cuda.cuInit(0) == 0
for _ in range(3):
    assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0) == 0
    for _ in range(2):
        assert (h5sweep.array(x, device="gpu").demean(axis=0).to_numpy() == x - x.mean(0)).all()
    assert cuda.cuDevicePrimaryCtxReset_v2(0) == 0
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_ctrl_c_outlasts_a_job_on_the_callers_thread(monkeypatch, rng):
    """That is how jobs on GPU arrays run."""
    monkeypatch.setattr(h5sweep._job, "FEW_VALUES_ON_HOST", 1 << 28)
    chain = h5sweep.array(rng.standard_normal(1 << 20), threads=1).convolve(mask=np.ones(4001))
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        for _ in range(20):
            chain.to_numpy()
    signal.signal(signal.SIGINT, earlier)

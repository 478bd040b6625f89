"""`filter` and `decimate` against SciPy, and masks from the command line and from files."""

import re

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal

BANDS = [("lowpass", [80]), ("highpass", [470]), ("bandpass", [1, 40]), ("bandstop", [45, 55])]


def band_words(kind, cutoffs):
    return ["filter", f"--{kind}", ",".join(map(str, cutoffs)), "--rate", 1000]


@pytest.mark.parametrize("taps", [1, 3, 101, 4001])
@pytest.mark.parametrize(("kind", "cutoffs"), BANDS)
def test_the_mask_is_firwins(tool, kind, cutoffs, taps):
    impulse = tool.store(scipy.signal.unit_impulse(taps, "mid"))
    mask = tool.values(*band_words(kind, cutoffs), "--taps", taps, "--boundary", "zero", impulse)
    np.testing.assert_allclose(
        mask, scipy.signal.firwin(taps, cutoffs, pass_zero=kind, fs=1000), rtol=0, atol=1e-14
    )
    np.testing.assert_array_equal(mask, mask[::-1])


@pytest.mark.parametrize(("kind", "cutoffs"), BANDS)
def test_the_default_length_is_announced_and_separates_the_bands(tool, kind, cutoffs):
    impulse = tool.store(scipy.signal.unit_impulse(8001, "mid"))
    process = tool.run(*band_words(kind, cutoffs), impulse, "-o", "-")
    mask = np.array(process.stdout.split()[1:], float)
    assert np.ptp(np.flatnonzero(mask)) + 1 == pytest.approx(
        int(re.search(r"(\d+) taps", process.stderr)[1]), abs=2
    )
    edges = np.array([0, *cutoffs, 500])
    gains = abs(scipy.signal.freqz(mask, worN=(edges[:-1] + edges[1:]) / 2, fs=1000)[1])
    is_kept = np.arange(len(gains)) % 2 == (kind in ("highpass", "bandpass"))
    np.testing.assert_allclose(gains, is_kept, atol=0.005)


def test_filter_reflects_at_the_ends_on_any_rank_count(tool, rng):
    values = 5 + rng.standard_normal((300, 3))
    words = [*band_words("lowpass", [80]), "--taps", 31, "--axis", 0, tool.store(values)]
    alone = tool.values(*words)
    np.testing.assert_allclose(
        alone, scipy.ndimage.correlate1d(values, scipy.signal.firwin(31, 80, fs=1000), 0), rtol=1e-14
    )
    np.testing.assert_array_equal(tool.values(*words, ranks=3), alone)


@pytest.mark.parametrize("factor", [2, 13, 3276])
def test_decimate_is_scipys(tool, rng, factor):
    values = rng.standard_normal(7001)
    thinned = tool.values("decimate", "--factor", factor, "--boundary", "zero", tool.store(values))
    np.testing.assert_allclose(
        thinned, scipy.signal.decimate(values, factor, ftype="fir"), rtol=0, atol=1e-14
    )


def test_decimating_by_one_keeps_the_values(tool, rng):
    values = rng.standard_normal(50)
    np.testing.assert_array_equal(tool.values("decimate", "--factor", 1, tool.store(values)), values)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("filter --lowpass 500 --rate 1000", "half the rate, 500 Hz"),
        ("filter --highpass 1 --rate 0.5", "half the rate, 0.25 Hz"),
        ("filter --bandpass 0,40 --rate 1000", "--lowpass"),
        ("filter --bandpass 40,1 --rate 1000", "LO below HI"),
        ("filter --bandstop 50 --rate 1000", "LO,HI"),
        ("filter --lowpass 1 --highpass 2 --rate 1000", "exactly one"),
        ("filter --lowpass 1", "needs --rate"),
        ("filter --lowpass 1 --rate -5", "--rate"),
        ("filter --lowpass 0.01 --rate 1000", "decimate first"),
        ("filter --lowpass 1 --rate 1000 --taps 65537", "limited to 65535"),
        ("filter --lowpass 1 --rate 1000 --taps 100", "try 101"),
        ("decimate --factor 3277", "two steps"),
        ("decimate --factor 2.5", "whole number"),
        ("convolve --mask 1,,2", "entry 2"),
        ("convolve --mask 1,inf", "finite"),
    ],
)
def test_impossible_masks_are_explained(tool, words, cause):
    assert cause in tool.error(*words.split(), tool.store(np.ones(9)), "-o", "out.h5", status=2)


def test_a_mask_file_has_no_count_line(tool, rng):
    values = rng.integers(-9, 9, 40).astype(float)
    (tool.folder / "mask.txt").write_text("taps\r\n2\r\n0.5\r\n-0.25\r\n", encoding="utf-16")
    result = tool.values("convolve", "--mask", "@mask.txt", tool.store(values), ranks=2)
    np.testing.assert_array_equal(
        result, scipy.signal.convolve(values, [2, 0.5, -0.25], "same", method="direct")
    )


def test_a_mask_may_have_the_most_taps_and_no_more(tool):
    source, mask = tool.store(np.ones(3)), tool.folder / "mask.txt"
    mask.write_text("1\n" * 65536)
    assert (
        tool.values("correlate", "--mask", "@mask.txt", "--boundary", "wrap", source).tolist() == [65536] * 3
    )
    for text, cause in [("1\n" * 65537, "limit of 65536"), ("1\nnan\n", "entry 2"), ("", "no numbers")]:
        mask.write_text(text)
        assert cause in tool.error("correlate", "--mask", "@mask.txt", source, "-o", "out.h5")


@pytest.mark.parametrize(
    ("kind", "cutoffs", "taps"),
    [
        ("lowpass", [40], 165),
        ("highpass", [5], 1001),
        ("bandpass", [1, 40], 3301),
        ("bandstop", [49, 51], 3301),
    ],
)
def test_the_default_length_is_the_documented_one(tool, kind, cutoffs, taps):
    assert f" {taps} taps" in tool.run(*band_words(kind, cutoffs), "-", input="1.0\n").stderr


@pytest.mark.parametrize("ranks", [1, 2])
def test_masks_along_two_axes_spill_under_a_tight_cap(tool, rng, ranks):
    source = tool.store(rng.standard_normal((96, 96, 16), "f4"))
    first, second = (["filter", "--axis", a, "--lowpass", 0.1, "--rate", 1, "--taps", 91] for a in (0, 1))
    job = [*first, "then", *second, source, "--memory", "128K", "--threads", 1]
    assert "with a scratch file" in tool.run(*job, "--timing", "-o", "out.h5", ranks=ranks).stderr
    assert {path.name for path in tool.folder.iterdir()} == {source.name, "out.h5"}
    assert (
        tool.values("copy", "out.h5").tobytes() == tool.values(*second, tool.output(*first, source)).tobytes()
    )
    if ranks == 1:
        job = [*first, "then", *second, "then", "stats", "--axis", "all", *job[-5:]]
        expected = tool.run(*job).stdout
        tool.environment["TMPDIR"] = str(tool.folder / "absent")
        without_room = tool.run(*job)
        assert "set TMPDIR" in without_room.stderr and without_room.stdout == expected
        # This much text needs a scratch file of its own, which no plan can avoid.
        assert "set TMPDIR" in tool.error(*first, "then", *second, "then", "stats", "--axis", 0, *job[-5:])

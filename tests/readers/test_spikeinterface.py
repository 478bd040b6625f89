"""SpikeInterface reads the cleaned recording of docs/recordings.md, and finds its own result in it."""

import numpy as np
from spikeinterface.extractors import read_nwb_recording
from spikeinterface.preprocessing import bandpass_filter, common_reference
from test_pynwb import record


def test_cleaned_electrodes(tool, rng):
    path = record(tool, (200 * rng.standard_normal((9000, 4))).astype("i2"), rate=30000.0)
    words = (
        "filter --axis 0 --bandpass 300,6000 --butterworth 5 then demedian --axis 1 --drop 1=1 --store i16"
    )
    tool.run(*words.split(), path, "-d", "/acquisition/probe/data", "--keep-all", "-o", "clean.nwb")
    raw, clean = read_nwb_recording(path), read_nwb_recording(tool.folder / "clean.nwb")
    alive = raw.remove_channels(raw.channel_ids[1:2])
    expected = common_reference(bandpass_filter(alive, 300, 6000, dtype="f8")).get_traces()
    assert (clean.get_dtype(), clean.sampling_frequency) == (np.int16, raw.sampling_frequency)
    assert list(clean.channel_ids) == list(alive.channel_ids)
    np.testing.assert_array_equal(clean.get_channel_gains(), alive.get_channel_gains())
    np.testing.assert_allclose(clean.get_traces(), expected, rtol=0, atol=0.501)

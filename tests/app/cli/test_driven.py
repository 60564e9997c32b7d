"""A reference bead and a drive, from frames and tables to results."""

import h5py
import numpy as np
import pytest

import rheotrap as rt
from rheotrap.app.errors import InputError
from rheotrap.app.files.recording import read_recording
from rheotrap.errors import RheotrapError

SINE = {"move_stage": "sine,4Hz,3um", "reference_bead": True}


def assert_follows_the_stage(trajectory):
    x, y = (trajectory.drive.positions - trajectory.drive.positions.mean(axis=0)).T
    expected = 3e-6 * np.sin(8 * np.pi * (np.arange(len(x)) / 1000 + 0.25e-3))
    assert trajectory.drive.mover == "reference"
    assert np.hypot(x - expected, y).max() < 8e-9


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    path = tmp_path_factory.mktemp("driven") / "run.h5"
    rt.record(path, fast=True, duration=1, save_video=True, **SINE)
    return path


def test_a_reference_bead_is_recorded_and_every_export_keeps_it(recorded, tmp_path):
    from rheotrap.app.measurement.offline.exporting import export_recording

    original = rt.load(recorded).trajectory
    assert_follows_the_stage(original)
    with h5py.File(recorded) as file:
        assert len(file["track/reference_x_px"]) == 1000
    for name in ("track.csv", "frames.npy"):
        export_recording(recorded, tmp_path / name)
    rt.analyze(recorded, positions=tmp_path / "positions.csv")
    for name in ("track.csv", "frames.npy", "positions.csv"):
        again = rt.load(tmp_path / name).trajectory
        np.testing.assert_allclose(again.drive.positions, original.drive.positions, atol=1e-14, rtol=0)
    halved = rt.load(recorded, pixel_size="50nm").trajectory.between(0.25, 0.5)
    np.testing.assert_allclose(halved.drive.positions, original.drive.positions[250:500] / 2)


def test_a_video_takes_the_place_of_its_reference_bead(tmp_path):
    video = rt.simulate(tmp_path / "v.npy", duration=0.25, **SINE)
    table = rt.track(video, reference_at="76,157", rate=1000)
    assert_follows_the_stage(rt.load(table, pixel_size="100nm").trajectory)
    known = {"rate": 1000, "pixel_size": "100nm"}
    assert_follows_the_stage(rt.load(video, reference_at=(76, 157), **known).trajectory)
    with pytest.raises(InputError, match=r"reference bead at .* is outside"):
        rt.load(video, reference_at=(76, 500), **known)
    with pytest.raises(RheotrapError, match="No reference bead could be followed"):
        rt.load(video, reference_at=(10, 10), **known)


def test_a_reference_that_is_lost_is_said_to_be(tmp_path):
    with pytest.warns(UserWarning, match="The reference bead is lost"):
        result = rt.record(tmp_path / "r.h5", fast=True, duration=1, reference_bead=True, fault="lose_reference@0.5s")
    assert result.warning("reference_lost")
    assert np.isnan(read_recording(tmp_path / "r.h5").track.rows["reference_x"]).sum() == 500

"""A reference bead and a drive, from frames and tables to results."""

import json
import warnings

import h5py
import numpy as np
import pytest
from scipy.io import wavfile

import rheotrap as rt
from rheotrap.app.cli.main import run
from rheotrap.app.errors import InputError
from rheotrap.errors import RheotrapError

SINE = {"move_stage": "sine,4Hz,3um", "reference_bead": True}


def assert_follows_the_stage(trajectory):
    x, y = (trajectory.drive.positions - trajectory.drive.positions[0]).T
    expected = 3e-6 * np.sin(8 * np.pi * (np.arange(len(x)) / 1000 + 0.25e-3))
    expected -= expected[0]
    assert trajectory.drive.mover == "reference"
    assert np.hypot(x - expected, y).max() < 8e-9


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    path = tmp_path_factory.mktemp("driven") / "run.h5"
    # A run this short may end before its alarm is raised.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        result = rt.record(path, fast=True, duration=0.6, save_video=True, fault="lose_reference@0.4s", **SINE)
    assert result.warning("reference_lost")
    return path


def test_a_lost_reference_bead_raises_an_alarm_during_the_run(tmp_path):
    with pytest.warns(UserWarning, match="The reference bead is lost"):
        rt.record(tmp_path / "run.h5", fast=True, duration=3.5, fault="lose_reference@1.5s", **SINE)


def test_a_reference_bead_is_recorded_and_every_export_keeps_it(recorded, tmp_path):
    from rheotrap.app.measurement.offline.exporting import export_recording

    original = rt.load(recorded).trajectory
    assert_follows_the_stage(original.between(0, 0.4))
    with h5py.File(recorded) as file:
        assert np.isnan(file["track/reference_x_px"]).tolist() == [False] * 400 + [True] * 200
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


def test_a_planned_drive_is_written_played_and_analysed(tmp_path, capsys):
    gel = {"viscosity": "5mPa.s", "plateau_modulus": "0.3Pa", "stiffness": "4uN/m", "rate": 500}
    files = [tmp_path / "drive.csv", tmp_path / "drive.wav"]
    plan = rt.plan(**gel, drive="trap", reach="1um", waveform=files)
    assert plan.passive is None and plan.full_scale <= 1e-6
    times, nanometres, shares = np.loadtxt(files[0], delimiter=",", skiprows=1).T
    np.testing.assert_allclose(nanometres, plan.waveform.at(times) * 1e9, atol=1e-5)
    np.testing.assert_allclose(shares * plan.full_scale * 1e9, nanometres, atol=1e-3)
    rate, sound = wavfile.read(files[1])
    expected = plan.waveform.at(np.arange(0, len(sound), 97) / rate) / plan.full_scale
    assert len(sound) == rate * plan.waveform.period and np.abs(sound[::97] / 32767 - expected).max() < 2e-3
    with pytest.raises(InputError, match="exists"):
        rt.plan(**gel, drive="trap", waveform=files[0])
    with pytest.raises(InputError, match="belong to a drive"):
        rt.plan(reach="1um")

    table = rt.simulate(tmp_path / "run.csv", **gel, move_trap=files[0], duration=20, active_force="0.3pN,0.3s")
    options = ["--radius", "1um", "--exposure", "0ms", "--fluid-density", "0", "--json"]
    assert run(["analyze", str(table), *options]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["drive"]["mover"], found["equilibrium"]["verdict"]) == ("trap", "active")
    assert max(found["equilibrium"]["curve"]["low_kt"]) > 3
    assert found["parameters"]["storage_modulus"]["value"] == pytest.approx(0.3, rel=0.2)


def test_the_methods_for_thermal_motion_get_it_alone_or_refuse():
    drive = {"move_stage": "jumps,8Hz,500nm", "duration": 10, "rate": 500}
    passive, active = rt.simulate(**drive), rt.simulate(**drive, active_force="0.2pN,0.1s")
    result = rt.analyze(passive, method="acf", changes=True)
    assert result.parameters["viscosity"].value == pytest.approx(0.955e-3, rel=0.08) and not result.warnings
    for options in ({"method": "acf"}, {"two_step": True}):
        with pytest.raises(RheotrapError, match="The sample is active"):
            rt.analyze(active, **options)
    result = rt.analyze(active, changes=True)
    assert result.warning("no_timeline") and result._with("transform").transform is None

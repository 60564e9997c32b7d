"""The installed command on both real SDKs, with their emulated cameras."""

import json
import subprocess

import h5py
import numpy as np
import pytest

import rheotrap as rt
from benchmarks.harness import RHEOTRAP
from rheotrap.app.files.profiles import ProfileStore, RigProfile
from rheotrap.app.files.recording import Journal, read_recording
from rheotrap.fake_hardware import Simulation, film
from tests.drivers.sources import emulator_playing

RIG = ["--pixel-size", "100nm", "--radius", "1um", "--temperature", "22C"]


def rheotrap(*arguments):
    command = [RHEOTRAP, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)


def record(camera, path, options):
    return rheotrap("record", "--camera", camera, "-o", path, "--json", *RIG, *options.split())


PACED = """
from rheotrap.drivers.cameras import {0}
from tests.clocks import VirtualTime
VirtualTime().install().pace({0}.{1}, {2})
"""
LEFT_BINNED = """
take_over = basler.BaslerDevice.__init__
def binned_first(device, camera):
    camera.BinningHorizontal.Value = camera.BinningVertical.Value = 2
    take_over(device, camera)
basler.BaslerDevice.__init__ = binned_first

# The emulator plays files as they are, so here they are binned as a sensor would.
grab = basler.BaslerDevice.grab
def binning(device, timeout):
    if (got := grab(device, timeout)) and got.pixels is not None and device._camera.BinningVertical.Value == 2:
        height, width = got.pixels.shape
        small = got.pixels.reshape(height // 2, 2, width // 2, 2).mean(axis=(1, 3)).astype("u1")
        got = got._replace(pixels=sys.modules["numpy"].pad(small, ((0, height // 2), (0, width // 2)), "edge"))
    return got
basler.BaslerDevice.grab = binning
"""
ABORTING = """
import itertools, pathlib
grab, count, journal = basler.BaslerDevice.grab, itertools.count(), pathlib.Path({journal!r})
is_due = lambda: next(count) > 300 and ({at_once} or journal.exists() and journal.stat().st_size > 30_000)
basler.BaslerDevice.grab = lambda *arguments: os.abort() if is_due() else grab(*arguments)
"""


@pytest.mark.parametrize("binning", [1, 2])
def test_basler_emulator_that_was_left_binned_gives_the_stiffness_and_viscosity(tmp_path, meddle, binning):
    meddle(PACED.format("basler", "BaslerDevice", 800) + LEFT_BINNED)
    simulation = Simulation(sensor=(64, 64), stiffness=8e-6, exposure=1e-4)
    frames, truth = film(simulation, 3300)
    camera = emulator_playing(frames, tmp_path / "png")
    path, options = tmp_path / "run.h5", "--rate 1000Hz --exposure 0.1ms --duration 3s --model newtonian"
    options += " --fluid-density 0"  # inertia would not scale with the emulator's pace
    if binning == 1:
        done = record(camera, path, options)
        assert "had left the camera binned" in done.stderr
    else:  # on purpose, with a pixel size that was measured without binning
        ProfileStore().save(RigProfile("unbinned", camera, pixel_size=100e-9, pixel_binning=1))
        camera += ",BinningHorizontal=2,BinningVertical=2"
        options = ["--profile", "unbinned", *RIG[2:], *options.split()]
        done = rheotrap("record", "--camera", camera, "-o", path, "--json", *options)
        assert rt.load(path, profile="unbinned").trajectory.positions == pytest.approx(
            rt.load(path).trajectory.positions
        )
    assert done.returncode == 0, done.stderr
    header = read_recording(path).header
    assert (header.source.binning, header.pixel_size) == (binning, pytest.approx(binning * 100e-9))
    result = json.loads(done.stdout)
    assert result["missing"] == 0
    # The emulator is slower than it is asked to be. The film is analysed as it was played.
    count, rate = result["frames"], result["rate_hz"]
    assert rate == pytest.approx(800, rel=1e-3)
    shown = frames[:count]
    if binning == 2:
        shown = shown.reshape(count, 32, 2, 32, 2).mean(axis=(2, 4)).astype("u1")
        shown = np.pad(shown, ((0, 0), (0, 32), (0, 32)), "edge")
    rig = {"radius": "1um", "temperature": "22C", "exposure": simulation.exposure, "fluid_density": 0}
    direct = rt.analyze(shown, rate=rate, pixel_size=binning * simulation.pixel_size, model="newtonian", **rig)
    # A film that is played slower shows a thicker fluid.
    viscosity = simulation.medium.viscosity * simulation.rate / rate
    for name, true in {"stiffness_x": 8e-6, "stiffness_y": 8e-6, "viscosity": viscosity}.items():
        found, expected = result["parameters"][name]["value"], direct.parameters[name]
        assert found == pytest.approx(expected.value, rel=1e-4)
        assert found == pytest.approx(true, rel=1.5 * expected.precision)
    # Frame by frame, the recorded motion has the true size to 1%, which is 2% in a stiffness or a viscosity.
    for true, recorded in zip(truth[:count].T * simulation.pixel_size, rt.load(path).positions.T, strict=True):
        assert np.polyfit(true, recorded, 1)[0] == pytest.approx(1, abs=0.01)


def test_record_acquires_from_a_gentl_producer(tmp_path, viky, meddle):
    meddle(PACED.format("gentl", "GenTLDevice", 100))
    done = record(f"gentl:{viky}", tmp_path / "run.h5", "--rate 100Hz --roi full --duration 0.5s --save-video")
    # Its picture, a black square that bounces on a saturated field, is recorded but must not pass for a bead.
    assert done.returncode == 1, done.stderr
    assert json.loads(done.stdout)["parameters"] == {}
    with h5py.File(tmp_path / "run.h5") as file:
        frames, ids, times = file["frames"][:], file["track/frame"][:], file["track/t_s"][:]
    assert frames.shape == (len(ids), 800, 800)
    assert len(ids) >= 5
    assert (np.diff(times) > 0).all()
    assert ((frames == 0).sum(axis=(1, 2)) == 20 * 20).all()
    assert (frames[1:] != frames[:-1]).any(axis=(1, 2)).all()


def test_a_driver_that_aborts_is_named_and_costs_no_data(tmp_path, meddle):
    paced, journal = PACED.format("basler", "BaslerDevice", 500), str(Journal(tmp_path / "run.h5").track_file)
    meddle(paced + ABORTING.format(journal=journal, at_once=False))
    camera = emulator_playing(film(Simulation(sensor=(64, 64)), 100)[0], tmp_path / "png")
    done = record(camera, tmp_path / "run.h5", "--rate 500Hz --duration 60s")
    assert (done.returncode, json.loads(done.stdout)["finish"]) == (1, "camera")
    assert "driver, Basler's pylon, crashed" in done.stderr
    assert len(read_recording(tmp_path / "run.h5").track) > 100

    meddle(paced + ABORTING.format(journal=journal, at_once=True))
    done = rheotrap("check", "--camera", camera, "--rate", "1kHz", "--bug-report", tmp_path / "bug.txt")
    assert (done.returncode, "Basler's pylon, crashed" in done.stdout) == (1, True)
    report = (tmp_path / "bug.txt").read_text(encoding="utf-8")
    assert all(words in report for words in ("pypylon: ", "Fatal Python error: Aborted", "in _gather"))

"""The installed command on both real SDKs, with their emulated cameras."""

import json
import subprocess

import h5py
import numpy as np
import pytest

from benchmarks.harness import RHEOTRAP
from rheotrap.analysis import Trajectory, fit
from rheotrap.fake_hardware import Simulation, film
from tests.drivers.sources import emulator_playing

RIG = ["--pixel-size", "100nm", "--radius", "1um", "--temperature", "22C"]


def record(camera, path, options):
    command = [RHEOTRAP, "record", "--camera", camera, "-o", str(path), "--json", *RIG, *options.split()]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)


def test_bead_played_by_the_basler_emulator_gives_its_stiffness_and_viscosity(tmp_path):
    simulation = Simulation(sensor=(64, 64), stiffness=8e-6, exposure=1e-4)
    frames, truth = film(simulation, 3300)
    camera = emulator_playing(frames, tmp_path / "png")
    done = record(camera, tmp_path / "run.h5", "--rate 1000Hz --exposure 0.1ms --duration 3s --model newtonian")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    found = {name: estimate["value"] for name, estimate in result["parameters"].items()}
    # The emulator does not keep the pace that is asked for, and a film that is played slower shows a thicker fluid.
    found["viscosity"] *= result["rate_hz"] / simulation.rate

    assert result["missing"] == 0
    played = Trajectory(truth[: result["samples"]] * simulation.pixel_size, simulation.rate)
    ideal = fit(played, simulation.conditions, "newtonian").parameters
    for name, true in {"stiffness_x": 8e-6, "stiffness_y": 8e-6, "viscosity": simulation.medium.viscosity}.items():
        assert found[name] == pytest.approx(ideal[name].value, rel=0.02)
        assert found[name] == pytest.approx(true, rel=1.5 * ideal[name].precision)


def test_record_acquires_from_a_gentl_producer(tmp_path, viky):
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

"""Each fault is named, and nothing else."""

import os
import time

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from rheotrap.app.measurement.check import disk
from rheotrap.app.measurement.check.checking import check_camera
from rheotrap.app.measurement.check.findings import CheckSettings, Grade
from rheotrap.app.measurement.check.signals import noise_correlations, strongest_line
from rheotrap.drivers import CameraSettings, open_camera
from rheotrap.drivers.cameras.basler import BaslerDevice
from rheotrap.fake_hardware import Fault, SimulatedCamera, Simulation, film
from tests.drivers.sources import emulator_playing


@pytest.fixture(autouse=True)
def short_disk_test(monkeypatch, virtual_time):
    monkeypatch.setattr(disk, "MOST_CHUNKS", 1)
    monkeypatch.setattr(disk, "HEADROOM", 0.0)


def faults_of(report):
    return {each.topic: f"{each.measured} {each.cure}" for each in report.findings if each.grade is Grade.FAULT}


def checked(folder, asked=None, duration=2.0, **simulation):
    camera = SimulatedCamera(Simulation(**{"sensor": (64, 64), "real_time": False} | simulation))
    camera.configure(asked or CameraSettings())
    return check_camera(camera, CheckSettings(folder, duration))


@pytest.mark.parametrize(
    "rig", [{}, {"look": "dark", "bit_depth": 12}, {"look": "fluorescent"}, {"stiffness": 2e-7}, {"scene": "stuck"}]
)
def test_a_sound_rig_passes(rig, tmp_path):
    report = checked(tmp_path, **rig)
    assert faults_of(report) == {}
    assert report.passed
    assert ("stuck" in str(report.findings)) == ("scene" in rig)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "topic", "words"),
    [
        (Fault("drop", 0.5, 0.5, 0.1), "lost_frames", "were lost"),
        (Fault("stall", 0.5, 0.4), "stalls", "longest wait"),
        (Fault("disconnect", 1.0), "camera", "disconnected"),
        (Fault("drift", 0.0, size=200e-9), "drift", "moved by"),
        (Fault("vibrate", 0.0), "vibration", "at 47 Hz"),
        (Fault("lose_bead", 1.0), "bead", "not in view"),
        (Fault("second_bead", 1.0), "bead", "second bead"),
        (Fault("defocus", 1.0), "bead", "out of focus"),
        (Fault("flicker", 0.0), "flicker", "100 Hz"),
        (Fault("smooth", 1.0), "filtering", "smoothed"),
        (Fault("noise", 0.0), "tracking_noise", "more light"),
        (Fault("repeat", 0.0), "repeated_frames", "copies"),
    ],
)
def test_each_simulated_fault_is_named(fault, topic, words, tmp_path):
    faults = faults_of(checked(tmp_path, faults=(fault,), brightness=0.3))
    assert list(faults) == [topic]
    assert words in faults[topic]


def test_settings_that_spoil_a_run_are_named(tmp_path):
    assert "saturation" in faults_of(checked(tmp_path, CameraSettings(gain=6.0), 0.3))
    slow = checked(tmp_path, CameraSettings(rate=1000.0, exposure=3e-3), 0.5, exposure=3e-3, rate=300.0)
    assert "shorten it" in faults_of(slow)["rate"]
    empty = checked(tmp_path, duration=0.3, scene="empty")
    assert list(faults_of(empty)) == ["bead"]
    assert "Not tested: clock, tracking noise, vibration" in empty.headline


@pytest.mark.parametrize("error", [0.0, 0.04])
def test_the_cameras_clock_is_held_against_the_computers(error, tmp_path):
    report = checked(tmp_path, duration=3.5, rate=200.0, real_time=True, faults=(Fault("clock", 0.0, size=error),))
    assert next(each.grade for each in report.findings if each.topic == "clock") == ("fault" if error else "good")


def test_a_slow_full_or_missing_disk_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "HEADROOM", 1.5)
    assert disk.check_disk(tmp_path, 10, 100).grade is Grade.GOOD
    assert "Free some space" in disk.check_disk(tmp_path, 1e9, 10**6).cure
    assert "cannot be written to" in disk.check_disk(tmp_path / "absent", 10, 100).measured
    monkeypatch.setattr(disk, "LEAST_ROOM", 0)
    monkeypatch.setattr(os, "fsync", lambda file: time.sleep(0.2))
    assert "local SSD" in disk.check_disk(tmp_path, 4000, 4096).cure


def averaged(frames):
    return (frames[1:] + frames[:-1]) / 2


def sharpened(frames):
    return 2 * frames - gaussian_filter(frames, (0, 1, 1))


SPOILERS = {
    None: lambda frames: frames,
    "filtering": averaged,
    "repeated_frames": lambda frames: np.repeat(frames, 2, axis=0),
    "saturation": lambda frames: 2 * frames,
    "flicker": lambda frames: frames * (1 + 0.04 * np.sign(np.sin(np.arange(len(frames)) * 0.7)))[:, None, None],
    "tracking_noise": lambda frames: frames + np.random.default_rng(0).normal(0, 20, frames.shape),
    "vibration": lambda frames: np.array([np.roll(f, n // 5 % 2, axis=0) for n, f in enumerate(frames)]),
}


@pytest.mark.parametrize("topic", SPOILERS)
def test_faults_are_named_on_pylons_emulator(topic, tmp_path, virtual_time, monkeypatch):
    virtual_time.pace(BaslerDevice, 400, monkeypatch.setattr)
    frames = SPOILERS[topic](film(Simulation(sensor=(64, 64)), 300)[0].astype(float))[:300]
    camera = open_camera(emulator_playing(np.rint(frames).clip(0, 255).astype(np.uint8), tmp_path / "png"))
    camera.configure(CameraSettings(rate=400.0))
    try:
        faults = set(faults_of(check_camera(camera, CheckSettings(tmp_path, 0.7))))
    finally:
        camera.close()
    assert topic in faults if topic else not faults


def test_noise_correlations_agree_with_the_filters_that_made_them():
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 4, (128, 64, 64))
    banded = noise + rng.normal(0, 4, (128, 64, 1))
    assert noise_correlations(banded) == pytest.approx((0, 0), abs=0.03)
    assert noise_correlations(averaged(noise)) == pytest.approx((0, 0.5), abs=0.05)
    assert noise_correlations(noise + np.roll(noise, 1, axis=1)) == pytest.approx((0.5, 0), abs=0.05)
    assert noise_correlations(sharpened(noise))[0] < -0.07
    assert noise_correlations(np.zeros_like(noise)) is None


def test_lines_are_measured_and_random_walks_have_none():
    rng = np.random.default_rng(1)
    for _ in range(40):
        ids = np.flatnonzero(rng.random(4000) > 0.02)
        walk = rng.normal(0, 0.1, (4000, 2)).cumsum(axis=0)[ids]
        assert strongest_line(ids, walk) is None
        frequency = rng.uniform(0.04, 0.3)
        line = np.outer(np.sin(2 * np.pi * frequency * ids), (0.3, 0.4))
        assert strongest_line(ids, walk + line) == (pytest.approx(frequency, abs=3e-4), pytest.approx(0.5, rel=0.15))

"""A change of rate ends a run and costs it no accuracy. A busy computer does neither."""

import numpy as np
import pytest

import rheotrap as rt
from rheotrap.app.cli.main import run
from rheotrap.app.files.recording import Track, read_recording, rows_of
from rheotrap.app.files.recording.arrivals import ArrivalRateMeter
from rheotrap.app.measurement.acquisition.viewfinder import Viewfinder
from rheotrap.app.measurement.live import measure
from rheotrap.app.measurement.settings import CameraChoice, RunSettings
from rheotrap.app.measurement.status import Finish
from rheotrap.drivers import RateChanged
from rheotrap.drivers.cameras.clock import FrameClock
from rheotrap.drivers.cameras.device import Grab
from rheotrap.fake_hardware import SimulatedCamera, Simulation

RATE = 200


def exposed(*stretches):
    """The times of the frames, from (seconds, times the usual period) for each stretch."""
    return np.cumsum(np.concatenate([np.full(round(time * RATE / slow), slow / RATE) for time, slow in stretches]))


def held_up(times, rng, longest, catching_up=1000):
    """By hitches of up to so many seconds, after which the frames follow so many times faster than they are filmed."""
    times, start = times.copy(), rng.uniform(0.6, 2)
    while start < times[-1]:
        end = start + rng.uniform(0, longest)
        times[(start < times) & (times < end)], start = end, end + rng.exponential(longest)
    steps = np.arange(len(times)) / RATE / catching_up
    return np.maximum.accumulate(times - steps) + steps


def stamped(filmed, handed_over, read, timestamps=False):
    """The reader finds the SDK empty only if it has caught up."""
    clock, absent, stamps = FrameClock(1e9 if timestamps else None, 0.0), 0.0, []
    for number, (time, came, now) in enumerate(zip(filmed.tolist(), handed_over.tolist(), read.tolist(), strict=True)):
        absent = came - 1e-3 if not number or read[number - 1] < came else absent
        stamps.append(clock.stamp(Grab(None, number, round(time * 1e9)), now, absent=absent))
    return rows_of(dict(zip(("frame", "t"), np.array(stamps).T, strict=True)))


@pytest.mark.parametrize("timestamps", [False, True])
@pytest.mark.parametrize("slower", [0.5, 0.8, 1.25, 1.7, 3.4])
@pytest.mark.parametrize("when", [4, 30])
def test_a_change_is_found_and_placed(when, slower, timestamps):
    filmed = exposed((when, 1), (15, slower))
    with pytest.raises(RateChanged, match="rate changed from") as caught:
        stamped(filmed, filmed, held_up(filmed, np.random.default_rng(when), 0.05), timestamps)
    assert when - 0.8 < caught.value.steady_until <= when
    before, after = (float(word) for word in str(caught.value).split()[5:9:3])
    assert (before, after) == pytest.approx((RATE, RATE / slower), rel=0.05)


def test_timestamps_show_a_change_at_once():
    filmed = exposed((5, 1), (1.25, 1.25))
    with pytest.raises(RateChanged, match="from 200 Hz to 160 Hz"):
        stamped(filmed, filmed, filmed, timestamps=True)


@pytest.mark.parametrize("by_the_sdk", [False, True])
@pytest.mark.parametrize(("longest", "catching_up"), [(0.1, 1000), (0.5, 1000), (1.9, 1000), (0.4, 5), (1.5, 3)])
def test_a_busy_computer_raises_no_alarm_and_leaves_the_rate_right(longest, catching_up, by_the_sdk):
    for seed in range(4):
        filmed = exposed((20, 1))
        read = held_up(filmed, np.random.default_rng(seed), longest, catching_up)
        rows = stamped(filmed, read if by_the_sdk else filmed, read)
        assert Track(rows, "host").rate == pytest.approx(RATE, rel=0.005)


@pytest.mark.parametrize("slower", [1.05, 1.1])
def test_a_reader_that_never_catches_up_is_no_slower_camera(slower):
    filmed = exposed((15, 1))
    read = np.where(filmed < 2, filmed, 2 + (filmed - 2) * slower)
    assert Track(stamped(filmed, filmed, read), "host").rate == pytest.approx(RATE, rel=0.005)


@pytest.mark.parametrize(("late", "catching_up"), [(0.5, 1000), (0.5, 2), (1.5, 5)])
def test_an_sdk_may_hand_over_its_first_frames_late(late, catching_up):
    filmed = exposed((10, 1))
    came = np.maximum(filmed, late + filmed / catching_up)
    assert Track(stamped(filmed, came, came), "host").rate == pytest.approx(RATE, rel=0.005)


def test_timestamps_that_a_driver_gives_to_a_backlog_make_up_no_lost_frames():
    filmed = exposed((10, 1))
    late = np.maximum(filmed, np.where(filmed > 3, 3.1 + (filmed - 3) / 250, 0))
    assert stamped(late, late, late, timestamps=True)["frame"][-1] < len(filmed) + 25


def test_frames_that_catch_up_slowly_are_no_faster_camera():
    filmed = exposed((15, 1))
    read = np.where(filmed < 2, filmed, np.maximum(filmed, 3.5 + (filmed - 2) / 1.3))
    assert Track(stamped(filmed, read, read), "host").rate == pytest.approx(RATE)


def test_the_rate_by_arrival_survives_late_ends_and_does_not_depend_on_the_blocks():
    times = np.maximum(exposed((10, 1)), 2) + np.random.default_rng(0).exponential(1e-3, 10 * RATE)
    times[-300:] = 10.5
    rows, meter = rows_of({"frame": np.arange(len(times)), "t": np.maximum.accumulate(times)}), ArrivalRateMeter()
    for block in np.split(rows, [0, 1, 2, 700, 1999]):
        meter.add(block)
    assert meter.rate == Track(rows, "host").rate == pytest.approx(RATE, rel=1e-3)


SLOWING = """
from rheotrap.drivers.cameras import basler
from rheotrap.fake_hardware import Simulation
from rheotrap.fake_hardware.sdk import firmware, pylon
from tests.clocks import VirtualTime

time = VirtualTime().install()
class Slowing(firmware.Firmware):
    def _send(self, pixels, number, seconds):
        if number % (2 if number < 6000 else 3) == 0:
            super()._send(pixels, number, seconds)
    def waiting(self, timeout):
        time.sleep(0.04 * bool(timeout))
        return super().waiting(timeout)
model = firmware.Model(tick_rate={}, counts_lost_frames=False)
basler.open_device = lambda serial: pylon.fake_basler(Slowing(model, Simulation(sensor=(64, 64), rate=1000.0)))
"""


@pytest.mark.parametrize("tick_rate", [None, 1e9])
def test_a_run_ends_at_the_change_with_the_result_of_what_came_before(tmp_path, meddle, tick_rate):
    meddle(SLOWING.format(tick_rate))
    settings = RunSettings(tmp_path / "run.h5", Simulation().conditions, pixel_size=1e-7, duration=60, save_video=True)
    outcome = measure(CameraChoice("basler", rt.drivers.CameraSettings(rate=1000.0)), settings)
    assert (outcome.reason, "rate changed from" in outcome.message) == (Finish.CAMERA, True), outcome.message
    result = outcome.result
    assert (result.rate, result.missing) == (pytest.approx(500, rel=1e-3), 0)
    assert 2600 < result.samples <= 3001 < len(read_recording(outcome.path).track)
    assert result.zero_shear.low < Simulation().medium.viscosity < result.zero_shear.high
    again = rt.analyze(outcome.path)
    assert (again.parameters, again.warnings) == (result.parameters, result.warnings)
    for command in ("export", "track"):
        assert run([command, str(outcome.path), "-o", str(table := tmp_path / f"{command}.csv")]) == 0
        assert rt.load(table).trajectory.duration == pytest.approx(result.duration)


def test_the_preview_goes_on_after_a_change(virtual_time, monkeypatch):
    def changed(*_):
        raise RateChanged("", 1.0)

    finder = Viewfinder(SimulatedCamera(Simulation(sensor=(64, 64))))
    with monkeypatch.context() as patch:
        patch.setattr(finder.source, "read", changed)
        assert finder.look() is None
    assert finder.look()

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rheotrap.drivers.video.clock import ClockError, fit_clock

ROUNDINGS = {
    "five digits": lambda times: np.array([float(f"{time:.5g}") for time in times]),
    "milliseconds": lambda times: times.round(3),
    "hundredths": lambda times: times.round(2),
    "float32": lambda times: (times + 3000).astype("f4").astype("f8"),
    "unix time": lambda times: (times + 1.7e9).round(6),
}
rates = st.floats(20, 5000) | st.sampled_from([30, 100, 145, 500, 600, 999, 1000, 1001, 1500, 2000])


@given(rate=rates, rounding=st.sampled_from(list(ROUNDINGS)))
def test_rounding_makes_no_gaps(rate, rounding):
    clock = fit_clock(ROUNDINGS[rounding](np.arange(20_000) / rate))
    assert clock.frames[-1] == 19_999
    assert clock.rate == pytest.approx(rate, rel=1e-4)
    assert not clock.uneven


@given(rate=rates, rounding=st.sampled_from(list(ROUNDINGS)), at=st.integers(2000, 17_000), size=st.integers(3, 900))
@example(rate=999, rounding="milliseconds", at=2000, size=3)
@example(rate=999, rounding="milliseconds", at=3440, size=22)
@example(rate=999, rounding="milliseconds", at=3438, size=21)
def test_a_gap_wider_than_the_rounding_stays(rate, rounding, at, size):
    size += round(0.02 * rate) + 15
    frames = np.delete(np.arange(20_000), slice(at, at + size))
    clock = fit_clock(ROUNDINGS[rounding](frames / rate))
    assert np.abs(clock.frames - frames).max() <= 1
    assert np.count_nonzero(np.diff(clock.frames) > 1) == 1
    assert clock.rate == pytest.approx(rate, rel=3e-4)


@pytest.mark.parametrize("fraction", [0.0002, 0.01, 0.3])
@pytest.mark.parametrize(("rate", "decimals"), [(1000, 3), (500, 3), (30, 3), (145, 3), (300, 3), (997.3, 6)])
def test_single_lost_frames_are_found(rate, decimals, fraction):
    frames = np.flatnonzero(np.random.default_rng(1).random(20_000) > fraction)
    clock = fit_clock((frames / rate).round(decimals))
    np.testing.assert_array_equal(clock.frames, frames - frames[0])
    assert clock.rate == pytest.approx(rate, rel=1e-5)


def test_single_lost_frames_are_counted_where_rounded_times_repeat():
    frames = np.delete(np.arange(30_000), [5000, 20_000, 25_000])
    clock = fit_clock(ROUNDINGS["five digits"](frames / 145))
    assert clock.frames[-1] == 29_999
    assert np.count_nonzero(clock.frames != frames) < 10


@pytest.mark.parametrize("lost", [[], [3000, *range(7000, 7040)]])
@pytest.mark.parametrize("delay", ["jitter", "stalls", "free-running"])
def test_late_stamps_are_not_lost_frames(delay, lost):
    rng, frames = np.random.default_rng(2), np.arange(10_000)
    late = {
        "jitter": frames + rng.normal(0, 0.13, len(frames)),
        "stalls": np.maximum.accumulate(frames + 8 * (rng.random(len(frames)) < 0.005)) + 1e-3 * np.sqrt(frames),
        "free-running": np.cumsum(rng.normal(1, 0.05, len(frames))),
    }[delay]
    clock = fit_clock(np.delete(late, lost) / 487)
    assert clock.frames[-1] == 9999
    assert clock.rate == pytest.approx(487, rel=2e-3)


def test_a_clock_that_ticks_more_slowly_than_the_frames_come():
    clock = fit_clock(np.floor(np.arange(20_000) / 830 * 64) / 64)
    assert (clock.frames[-1], clock.rate) == (19_999, pytest.approx(830, rel=1e-4))


def test_a_change_of_rate_is_refused():
    with pytest.raises(ClockError, match="one frame rate"):
        fit_clock(np.cumsum([1 / 100] * 2000 + [1 / 75] * 2000))


@given(st.lists(st.floats(0, 1e9) | st.integers(0, 20), min_size=2, max_size=40))
def test_any_rising_times_give_a_clock_or_a_reason(times):
    try:
        clock = fit_clock(np.sort(np.array(times, float)))
    except ClockError:
        return
    assert (np.diff(clock.frames) >= 1).all()
    assert 0 < clock.rate < np.inf


@pytest.mark.parametrize("share", [0.001, 0.015, 0.12])
@pytest.mark.parametrize(
    ("rate", "tick"),
    [(950, 1e-3), (1002, 1e-3), (2000, 1e-3), (3300, 1e-3), (500, 0.01), (997.3, 0.01), (30, 0.1), (25, 1 / 64)],
)
def test_frames_lost_within_the_rounding_do_not_change_the_rate(rate, tick, share):
    frames = np.flatnonzero(np.random.default_rng(0).random(30_000) > share)
    clock = fit_clock((np.floor(frames / rate / tick + 0.37) * tick).round(6))
    # A rate that is nearly a multiple of the clock's may be taken for that multiple.
    allowed = 0.003 if rate in (1002, 997.3) else 1e-4
    assert clock.rate == pytest.approx(rate, rel=allowed)
    assert np.abs(clock.frames - (frames - frames[0])).max() <= 30_000 * allowed + rate * tick


def test_a_long_record_stays_on_the_beat():
    frames = np.flatnonzero(np.random.default_rng(0).random(600_000) > 0.05)
    np.testing.assert_array_equal(fit_clock((frames / 712.345).round(3)).frames, frames - frames[0])


@pytest.mark.parametrize(("rate", "tick", "scatter"), [(30, 1 / 64, 0), (30, 0.01, 0.1), (333, 0.001, 0.1)])
def test_a_computer_s_coarse_clock_loses_no_frames(rate, tick, scatter):
    times = (np.arange(20_000) + np.random.default_rng(0).normal(0, scatter, 20_000)) / rate
    clock = fit_clock((np.rint(times / tick) * tick).round(3))
    assert clock.frames[-1] == 19_999
    assert clock.rate == pytest.approx(rate, rel=1e-4)


def test_two_and_a_half_ticks_to_a_frame_are_not_taken_for_two():
    for seed in range(40):
        frames = np.flatnonzero(np.random.default_rng(seed).random(300) >= 0.3)
        clock = fit_clock((np.floor(frames * 2.501 + 0.1) / 64).round(6))
        assert clock.is_guess or clock.rate == pytest.approx(64 / 2.501, rel=0.02)


def test_a_rate_from_coarse_stamps_is_right_or_called_a_guess():
    for seed in range(90):
        random, share = np.random.default_rng(seed), (0, 0.05, 0.25)[seed % 3]
        per_tick, frames = 0.5 * 30 ** random.random(), np.flatnonzero(random.random(3000) >= share)
        clock = fit_clock(np.floor(frames / per_tick + random.random()) / 100)
        assert clock.is_guess or clock.rate == pytest.approx(100 * per_tick, rel=0.02)
        assert not clock.is_guess or (share and per_tick > 1)


@pytest.mark.parametrize(
    ("per_tick", "share", "length"),
    [(0.365, 0.3, 300), (0.47, 0.05, 300), (0.93, 0.3, 300), (3.89, 0.15, 10_000), (6.93, 0.01, 10_000)],
)
def test_lost_frames_do_not_pass_a_neighbouring_rate_for_the_camera_s(per_tick, share, length):
    for seed in range(20):
        random = np.random.default_rng(seed)
        frames = np.flatnonzero(random.random(length) >= share)
        moments = np.sort(frames + 0.1 * (seed % 2) * random.standard_normal(len(frames)))
        clock = fit_clock((np.floor(moments / per_tick + random.random()) / 64).round(6))
        assert clock.is_guess or clock.rate == pytest.approx(64 * per_tick, rel=0.02)


@pytest.mark.parametrize("late", [0.5, 1, 2])
@pytest.mark.parametrize("share", [0, 0.005, 0.05, 0.25])
def test_late_stamps_invent_no_lost_frames(late, share):
    random = np.random.default_rng(1)
    frames = np.flatnonzero(random.random(6000) >= share)
    rush = 0.01 * np.arange(len(frames))
    times = ((np.maximum.accumulate(frames + random.exponential(late, len(frames)) - rush) + rush) / 497).round(6)
    clock = fit_clock(times)
    assert (clock.is_guess and share > 0.01) or clock.rate == pytest.approx(497, rel=0.01)
    assert fit_clock(times, rate=497).frames[-1] == pytest.approx(np.ptp(frames), rel=0.01)


@pytest.mark.parametrize("every", [3, 5, 10])
@pytest.mark.parametrize("rate", [500, 1000])
def test_a_known_rate_shows_frames_that_are_lost_at_even_distances(rate, every):
    frames = np.flatnonzero(np.arange(3000) % every != every - 1)
    np.testing.assert_array_equal(fit_clock(frames / rate, rate=rate).frames, frames)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rheotrap.drivers.cameras.clock import FrameClock
from rheotrap.drivers.cameras.device import Grab

COUNTERS = {
    "GigE": lambda n: (n + 65500) % 65535 + 1,
    "32 bits": lambda n: (n + 2**32 - 30) % 2**32,
    "64 bits": lambda n: n + 2**63,
}
steps = st.lists(st.sampled_from([1, 1, 1, 2, 7, 300]), max_size=40)


def stamps(ids, ticks, tick_rate=None):
    clock = FrameClock(tick_rate, 0.0)
    grabs = (Grab(None, i, t) for i, t in zip(ids, ticks, strict=True))
    return tuple(map(list, zip(*(clock.stamp(grab, arrival) for arrival, grab in enumerate(grabs)), strict=True)))


@given(steps, st.sampled_from(list(COUNTERS)), st.booleans())
def test_counters_are_unwrapped(steps, counter, timed):
    numbers = np.cumsum([0, *steps]).tolist()
    ticks = [2**62 + 125_000 * n for n in numbers]
    found, times = stamps(map(COUNTERS[counter], numbers), ticks, 125e6 if timed else None)
    assert found == numbers
    assert times == pytest.approx([n / 1000 for n in numbers] if timed else list(range(len(numbers))))


def test_sixteen_bit_counter_may_pass_zero():
    assert stamps([65534, 65535, 0, 1], [None] * 4)[0] == [0, 1, 2, 3]


@pytest.mark.parametrize("counter", [COUNTERS["GigE"], lambda n: None, lambda n: 0])
def test_timestamps_show_what_the_counter_cannot(counter):
    numbers = [0, 1, 2, 3, 4, 70_000, 70_001, 70_003]
    assert stamps(map(counter, numbers), [1000 * n for n in numbers], 1e6)[0] == numbers


def test_counter_that_starts_again_makes_no_gap():
    assert stamps([50, 51, 52, 53, 1, 2], range(6), 1.0)[0] == list(range(6))


def test_clock_that_starts_again_is_bridged():
    assert stamps([0, 1, 2, 4, 5], [500, 510, 520, 3, 13], 10.0)[1] == [0, 1, 2, 4, 5]


@pytest.mark.parametrize("jitter", [0.01, 0.1, 0.25])
def test_jittering_timestamps_invent_no_gaps(jitter):
    ticks = 1e6 * (np.arange(20_000) + np.random.default_rng(0).uniform(-jitter, jitter, 20_000) * 2)
    assert stamps(range(20_000), ticks.astype(int).tolist(), 1e9)[0] == list(range(20_000))


def test_one_late_timestamp_invents_no_gap():
    assert stamps(range(8), [0, 10, 20, 30, 40, 57, 60, 70], 10.0)[0] == list(range(8))


@given(st.integers(10, 70_000), st.floats(2.1, 5000), st.booleans())
def test_any_pause_keeps_the_rate_whether_or_not_the_counter_starts_again(last_id, pause, restarts):
    ids = [*range(last_id - 9, last_id + 1), *range(*((0, 10) if restarts else (last_id + 1, last_id + 11)))]
    ticks = [round(1000 * (n if n < 10 else n - 1 + pause)) for n in range(20)]
    numbers, times = stamps(ids, ticks, 1e6)
    assert numbers == pytest.approx([1000 * time for time in times], abs=0.51 + 1e-3 * pause)


@pytest.mark.parametrize("skipped", [0.3, 1.0])
def test_frames_that_a_crowded_link_keeps_skipping_stay_gaps(skipped):
    later = 1 + (np.random.default_rng(0).random(4000) < skipped)
    numbers = np.cumsum([0, *[1] * 50, *later]).tolist()
    assert stamps(range(len(numbers)), [1000 * n for n in numbers], 1e6)[0] == numbers

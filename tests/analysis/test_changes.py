import numpy as np
import pytest

from rheotrap.analysis.changes import find_changes


def windows(levels, seed, scatter=0.05):
    """Logarithms in half-overlapping windows over half windows at the given levels."""
    mobilities = np.exp(scatter * np.sqrt(2) * np.random.default_rng(seed).standard_normal(len(levels))) / levels
    return -np.log((mobilities[1:] + mobilities[:-1]) / 2)


def changes_in(logs, claimed=0.05):
    return find_changes(logs, np.full(len(logs), claimed), 0.0, 0.5, 0.01)


@pytest.mark.parametrize("length", [20, 600])
def test_p_values_of_steady_records_are_not_too_small(length):
    p_values = np.array([changes_in(windows(np.ones(length), seed))[1] for seed in range(300)])
    assert (p_values < 0.05).mean() <= 0.05
    assert (p_values < 0.001).sum() <= 1


def test_windows_that_scatter_more_than_they_claim_raise_no_alarm():
    assert sum(bool(changes_in(windows(np.ones(400), seed, scatter=0.15))[0]) for seed in range(50)) <= 1


def test_the_interval_covers_the_time_of_a_small_step():
    found = [changes_in(windows(np.repeat([1, 1.2], [41, 60]), seed))[0] for seed in range(100)]
    assert sum(len(changes) == 1 for changes in found) >= 98
    assert sum(changes[0].earliest <= 20.5 <= changes[0].latest for changes in found) >= 90


def test_a_short_episode_in_a_long_record_gives_both_its_ends():
    rise, fall = changes_in(windows(np.repeat([1, 2, 1], [2001, 10, 2000]), 0))[0]
    assert (rise.time, fall.time) == pytest.approx((1000.5, 1005.5), abs=0.5)
    assert (rise.before, rise.after, fall.after) == pytest.approx((1, 2, 1), rel=0.1)


def test_one_wild_window_is_no_change():
    logs = windows(np.ones(100), 0)
    logs[40:42] += 1.5
    assert changes_in(logs)[0] == ()


def test_a_change_during_a_gap_is_placed_anywhere_in_it():
    logs = windows(np.repeat([1, 2], [50, 50]), 0)
    logs[40:60] = np.nan
    (change,) = changes_in(logs)[0]
    assert change.earliest <= 21 and change.latest >= 30


def test_too_few_windows_give_no_verdict():
    assert changes_in(np.zeros(5)) == ((), None)
    assert changes_in(np.zeros(0)) == ((), None)

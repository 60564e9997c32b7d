import numpy as np
import pytest

from rheotrap.analysis import Conditions, Fluid
from rheotrap.analysis.regular_clock import RegularClock, clock_of_positions
from rheotrap.fake_hardware import simulate


def motion(count=3000, axes=2, viscosity=1e-3, seed=0):
    return simulate(Fluid(viscosity), 1e-6, Conditions(radius=1e-6), 145, count / 145, seed, axes=axes).positions


def slots(count, ratio):
    """The camera's frame that each stored frame shows."""
    return (np.arange(np.ceil(count * ratio - 1e-6)) / ratio + 1e-9).astype(int)


def clocked(positions, rate, stated):
    frames, positions = np.arange(len(positions)), positions.copy()
    clock = clock_of_positions([(frames, positions)], rate, stated)
    return clock, clock.spread(frames, positions)[1]


@pytest.mark.parametrize("axes", [1, 2])
@pytest.mark.parametrize("ratio", [150 / 145, 1.2, 1.5, 1.97, 2, 2.4, 3, 7.3])
def test_padding_is_closed_up_whichever_rate_is_known(ratio, axes):
    truth = motion(axes=axes)
    padded = truth[slots(len(truth), ratio)]
    for rate, stated in ((145, None), (145, 145 * ratio), (145 * ratio, 145 * ratio)):
        clock, positions = clocked(padded, rate, stated)
        np.testing.assert_array_equal(positions, truth)
        assert clock.rate == pytest.approx(145, rel=1e-3)


@pytest.mark.parametrize("ratio", [150 / 145, 2])
def test_a_stall_in_a_padded_record_stays_a_gap(ratio):
    truth = motion()
    shown = slots(len(truth), ratio)
    shown[(shown > 1000) & (shown < 1100)] = 1000
    _, positions = clocked(truth[shown], 145, None)
    assert np.isnan(positions[:, 0]).sum() == pytest.approx(99, abs=1)
    assert len(positions) == pytest.approx(len(truth), abs=1)


@pytest.mark.parametrize("share", [0.01, 0.05, 0.2, 0.5, 0.7, 0.9])
def test_copies_at_random_are_lost_frames(share):
    for seed in range(20):
        copied = np.append(False, np.random.default_rng(seed).random(2999) < share)
        clock = RegularClock.of(np.arange(3000), copied, 145, 145, "repeated_frames")
        assert (clock.is_padded, clock.rate, len(clock.notices)) == (False, 145, 1)


@pytest.mark.parametrize("axes", [1, 2])
@pytest.mark.parametrize("viscosity", [1e-3, 0.1, 10])
@pytest.mark.parametrize("digit", [1e-10, 1e-9, 1e-8, 1e-7])
@pytest.mark.parametrize("drift", [0, 0.3, 0.5])
def test_a_slow_or_coarsely_rounded_bead_keeps_every_frame(axes, viscosity, digit, drift):
    exact = motion(axes=axes, viscosity=viscosity) / digit + drift * np.arange(3000)[:, None]
    clock, positions = clocked(exact.round() * digit, 145, 145)
    assert (clock.rate, clock.notices) == (145, ())
    np.testing.assert_array_equal(positions, exact.round() * digit)


def test_beads_that_come_and_go_share_one_clock():
    shown = slots(600, 1.25)
    spans = (np.arange(750), np.arange(200, 500), np.arange(400, 408))
    truths = [motion(600, seed=seed) for seed in range(3)]
    beads = [(frames, truth[shown[frames]]) for frames, truth in zip(spans, truths, strict=True)]
    clock = clock_of_positions(beads, 125, 125)
    assert clock.rate == pytest.approx(100, rel=1e-3)
    for bead, truth in zip(beads, truths, strict=True):
        first, positions = clock.spread(*bead)
        np.testing.assert_array_equal(positions, truth[first : first + len(positions)])


@pytest.mark.parametrize(
    ("ratio", "axes", "digit"),
    [(ratio, *fine) for ratio in (150 / 145, 1.2, 2) for fine in ((1, 1e-9), (2, 1e-8), (2, 3e-8))]
    + [(ratio, *coarse) for ratio in (1.2, 2**0.5, 2, 2.5, 4) for coarse in ((1, 3e-8), (2, 1e-7))],
)
def test_padding_is_found_among_positions_that_also_repeat_by_chance(ratio, axes, digit):
    truth = (motion(9000, axes) / digit).round() * digit
    clock, positions = clocked(truth[slots(len(truth), ratio)], 145 * ratio, 145 * ratio)
    assert (clock.rate, len(positions)) == pytest.approx((145, len(truth)), rel=1e-3)
    assert np.mean(np.diff(positions, axis=0) ** 2) == pytest.approx(np.mean(np.diff(truth, axis=0) ** 2), rel=1e-3)


@pytest.mark.parametrize("ratio", [150 / 145, 1.2, 2, 2.5])
@pytest.mark.parametrize("lost", [slice(1000, 1400), np.random.default_rng(0).random(3000) < 0.1])
def test_padding_goes_on_while_the_bead_is_lost(ratio, lost):
    truth = motion()
    truth[lost] = np.nan
    clock, positions = clocked(truth[slots(len(truth), ratio)], 145 * ratio, 145 * ratio)
    assert (clock.rate, len(positions)) == pytest.approx((145, len(truth)), rel=1e-3)
    assert np.isnan(positions).sum() == pytest.approx(np.isnan(truth).sum(), rel=0.02)


@pytest.mark.parametrize("period", [20, 60, 145])
def test_a_driven_bead_that_rests_at_its_turns_is_not_padded(period):
    driven = motion(viscosity=10) / 1e-8 + period / 4 * np.sin(2 * np.pi * np.arange(3000) / period)[:, None]
    assert not clocked(driven.round(), 145, 145)[0].is_padded


def test_padding_is_found_among_the_coarse_positions_of_a_blurred_bead():
    walk = np.cumsum(np.random.default_rng(0).normal(size=(30_000, 2)), axis=0)
    truth = walk.reshape(-1, 10, 2).mean(axis=1).round()
    assert len(clocked(truth[slots(3000, 1.2)], 145, None)[1]) == pytest.approx(3000, abs=1)

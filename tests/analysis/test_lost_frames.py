import numpy as np
import pytest
from scipy import ndimage

from rheotrap.analysis import AnalysisError, Conditions, Fluid, LiveEstimator, Trajectory, cleaned, fit
from rheotrap.analysis.notices import Caveat, Effect
from rheotrap.analysis.summary.segment import drop_made_up
from rheotrap.analysis.summary.stream import RecordStream
from rheotrap.fake_hardware import simulate
from tests.analysis.lost_frames import FILLINGS, LOSSES, spoiled

STIFFNESS, VISCOSITY, RATE = 1.2e-6, 1.5e-3, 300.0
LOCAL = ("filled by pchip", "filled by Akima's rule", "filled by makima")
KNOWN = Conditions(radius=0.8e-6, temperature=296.0, exposure=0.0)


def motion(seed, frames=6000, rate=RATE, viscosity=VISCOSITY):
    return simulate(Fluid(viscosity), STIFFNESS, KNOWN, rate, frames / rate, seed).positions


def fitted(positions, rate=RATE):
    return fit(Trajectory(positions, rate), KNOWN, "newtonian")


def blanked(positions):
    x = positions.T.copy()
    drop_made_up(x)
    return np.isnan(x[0])


@pytest.mark.parametrize("filling", [name for name in FILLINGS if name not in ("left empty", "filled backwards")])
@pytest.mark.parametrize(("share", "rounding", "axes"), [(0.004, 0, 2), (0.35, 0, 2), (0.1, 1e-10, 2), (0.1, 0, 1)])
def test_the_made_up_rows_become_gaps(filling, share, rounding, axes):
    positions = motion(1)[:, :axes]
    lost = LOSSES["at random"](positions, share, np.random.default_rng(2))
    found = blanked(spoiled(positions, "at random", share, filling, np.random.default_rng(2), rounding))
    assert np.count_nonzero(found != lost) <= (0.12 if axes == 1 and filling in LOCAL else 0.05) * lost.sum() + 1


@pytest.mark.parametrize("axes", [1, 2])
@pytest.mark.parametrize("share", [0.05, 0.35])
def test_of_equal_rows_the_last_is_kept_if_the_table_was_filled_backwards(share, axes):
    positions = motion(1)[:, :axes]
    lost = LOSSES["at random"](positions, share, np.random.default_rng(2))
    found = blanked(spoiled(positions, "at random", share, "filled backwards", np.random.default_rng(2)))
    assert np.count_nonzero(found != lost) <= 1


@pytest.mark.parametrize("filling", LOCAL)
def test_local_cubics_at_an_edge_or_among_coarse_numbers_widen_the_limits(filling):
    at_edge = fitted(spoiled(motion(3, 20_000), "at one edge", 0.03, filling, np.random.default_rng(0), 1e-10))
    assert at_edge.warning(Caveat.SELECTIVE_LOSS)
    assert at_edge.parameters["stiffness_x"].covers(STIFFNESS)
    coarse = fitted(spoiled(motion(3, 40_000)[:, :1], "at random", 0.3, filling, np.random.default_rng(0), 1e-10))
    assert "too coarse" in coarse.correction(Effect.INTERPOLATED).message
    assert coarse.parameters["viscosity"].covers(VISCOSITY)


@pytest.mark.parametrize("share", [0.02, 0.1])
def test_gaps_in_the_wrong_place_widen_the_limits_by_about_their_share(share):
    positions = motion(4, 40_000, 2000.0)
    lost = np.random.default_rng(0).random(len(positions)) < share
    misplaced = np.full_like(positions, np.nan)
    misplaced[~np.roll(lost, 1)] = positions[~lost]
    result = fitted(misplaced, 2000.0)
    assert "too coarse to place" in result.warning(Caveat.SELECTIVE_LOSS).message
    assert result.parameters["viscosity"].covers(VISCOSITY)
    assert result.parameters["viscosity"].high < (1.05 + 2 * share) * VISCOSITY


@pytest.mark.parametrize("filling", ["written as 0,0", "interpolated"])
def test_rows_that_are_made_up_only_late_in_a_long_record(filling):
    positions = motion(2, 90_000)
    positions[66_000:] = spoiled(positions[66_000:], "at random", 0.03, filling, np.random.default_rng(0))
    findings = RecordStream(positions).summary().findings
    assert findings.fillers + findings.interpolated == pytest.approx(720, rel=0.15)


@pytest.mark.parametrize("axes", [1, 2])
@pytest.mark.parametrize("width", [3, 7])
def test_a_running_median_holds_no_frame(axes, width):
    assert not blanked(ndimage.median_filter(motion(2)[:, :axes], (width, 1))).any()


def test_a_coordinate_that_is_clipped_is_lost_at_the_edge():
    positions = motion(3)
    positions[:, 1] = positions[:, 1].clip(max=120e-9)
    np.testing.assert_array_equal(blanked(positions), positions[:, 1] == 120e-9)
    assert fitted(positions).warning(Caveat.SELECTIVE_LOSS)


def test_a_filler_among_whole_pixels():
    pixels = np.rint(motion(4) / 60e-9) + 40
    lost = np.random.default_rng(0).random(len(pixels)) < 0.25
    np.testing.assert_array_equal(blanked(np.where(lost[:, None], 0, pixels)), lost)


@pytest.mark.parametrize("rounding", [0, 1e-11, 1e-9, 1e-8, 5e-8, 2e-7])
@pytest.mark.parametrize("viscosity", [1e-3, 0.1])
@pytest.mark.parametrize("axes", [1, 2])
def test_rounding_makes_up_no_row(rounding, viscosity, axes):
    for seed in range(5):
        positions = motion(seed, viscosity=viscosity)[:, :axes]
        assert not blanked(np.rint(positions / rounding) * rounding if rounding else positions).any()


@pytest.mark.parametrize("radius", [2.4, 3.3, 6.2])
@pytest.mark.parametrize("pixel", [60e-9, 150e-9])
def test_the_centroid_of_a_mask_has_favourites_but_no_fillers(radius, pixel):
    grid, (x, y) = np.arange(20.0), (motion(9, 4000) / pixel + 9.3).T[:, :, None, None]
    mask = np.hypot(grid - x, grid[:, None] - y) < radius
    centroids = np.column_stack([mask.sum(axis=1) @ grid, mask.sum(axis=2) @ grid]) / mask.sum(axis=(1, 2))[:, None]
    assert not blanked(centroids.round(3)).any()
    lost = np.random.default_rng(0).random(4000) < 0.1
    np.testing.assert_array_equal(blanked(np.where(lost[:, None], 0, centroids.round(3))), lost)


@pytest.mark.parametrize("calm", [0.003, 0.03, 0.2])
def test_a_calm_stretch_is_not_interpolated(calm):
    positions = motion(5)
    positions[2000:4000] = positions[2000] + calm * 30e-9 * np.random.default_rng(0).standard_normal((2000, 2))
    assert not blanked(positions).any()


@pytest.mark.parametrize("period", [12, 20, 70])
def test_a_stuck_bead_that_sways_with_the_table_is_not_interpolated(period):
    positions = motion(5)
    positions[2000:4000] = positions[2000] + 0.4e-9 * np.random.default_rng(0).standard_normal((2000, 2))
    positions += 20e-9 * np.sin(2 * np.pi * np.arange(len(positions)) / period)[:, None]
    assert not blanked(positions).any()


@pytest.mark.parametrize(
    ("filling", "effect"), [("written as 0,0", Effect.FILLERS), ("interpolated", Effect.INTERPOLATED)]
)
def test_filled_rows_give_the_result_of_gaps_live_and_cleaned(filling, effect):
    empty, filled = (
        spoiled(motion(6, 20_000), "at random", 0.15, how, np.random.default_rng(0)) for how in ("left empty", filling)
    )
    result, live = fitted(filled), LiveEstimator(RATE, KNOWN, "newtonian")
    assert result.correction(effect).size == pytest.approx(np.isnan(empty[:, 0]).sum(), rel=0.01)
    assert result.parameters["viscosity"].value == pytest.approx(fitted(empty).parameters["viscosity"].value, rel=3e-3)
    assert cleaned(Trajectory(filled, RATE)).samples == pytest.approx(17_000, rel=0.01)
    for block in np.array_split(filled, 37):
        live.extend(block)
    assert live.update(thorough=True).parameters == result.parameters


@pytest.mark.parametrize("loss", [name for name in LOSSES if name not in ("at random", "in bursts")])
def test_limits_hold_the_truth_where_the_loss_is_selective(loss):
    held = []
    for seed in range(6):
        result = fitted(spoiled(motion(seed, 12_000), loss, 0.015, "left empty", np.random.default_rng(seed + 50)))
        assert result.warning(Caveat.SELECTIVE_LOSS)
        truths = {"stiffness_x": STIFFNESS, "stiffness_y": STIFFNESS, "viscosity": VISCOSITY}
        held += [result.parameters[name].covers(truth) for name, truth in truths.items()]
    assert np.mean(held) >= 0.9


@pytest.mark.parametrize("rate", [RATE, 15.0])
@pytest.mark.parametrize("loss", ["at one edge", "outside a circle"])
def test_a_heavy_loss_at_the_edge_gives_no_value(loss, rate):
    with pytest.raises(AnalysisError, match="lost according to where the bead was"):
        fitted(spoiled(motion(7, rate=rate), loss, 0.12, "held", np.random.default_rng(0)), rate)


def test_random_gaps_widen_nothing():
    flagged = 0
    for seed in range(60):
        rate, viscosity = [(RATE, VISCOSITY), (15.0, VISCOSITY), (RATE, 0.1)][seed % 3]
        loss, share = [("at random", 0.001), ("at random", 0.02), ("in bursts", 0.02), ("in bursts", 0.2)][seed % 4]
        positions = spoiled(
            motion(seed, 3000, rate, viscosity), loss, share, "left empty", np.random.default_rng(~seed % 999)
        )
        flagged += RecordStream(positions).summary().allowing(KNOWN) != KNOWN
    assert flagged <= 1


def test_a_record_that_was_resampled_to_a_higher_rate_is_refused():
    positions = motion(8)
    finer = np.column_stack([np.interp(np.arange(17_000) / 3, np.arange(6000), axis) for axis in positions.T])
    with pytest.raises(AnalysisError, match="interpolated"):
        fitted(finer)

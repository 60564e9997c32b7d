import numpy as np
import pytest
from scipy import linalg, ndimage, signal

from rheotrap.analysis import AnalysisError, Conditions, Fluid, LiveEstimator, Trajectory, cleaned, fit
from rheotrap.analysis.notices import Caveat, Effect
from rheotrap.analysis.summary.made_up import drop_made_up
from rheotrap.analysis.summary.running_means import running_means
from rheotrap.analysis.summary.short_gaps import bridges
from rheotrap.analysis.summary.stream import RecordStream
from rheotrap.analysis.trajectory import rotation
from rheotrap.fake_hardware import simulate
from tests.analysis.lost_frames import CENTRES, FILLINGS, LOSSES, running_mean, spoiled

STIFFNESS, VISCOSITY, RATE = 1.2e-6, 1.5e-3, 300.0
LOCAL = ("filled by pchip", "filled by Akima's rule", "filled by makima")
WEIGHTED = [name for name in FILLINGS if ("mean" in name or "quadratic" in name) and name not in CENTRES]
DETRENDED = [name for name in FILLINGS if "detrended" in name]
OTHERS = ("left empty", "filled backwards", "deleted", "under a running median", *CENTRES)
KNOWN = Conditions(radius=0.8e-6, temperature=296.0, exposure=0.0)


def motion(seed, frames=6000, rate=RATE, viscosity=VISCOSITY):
    return simulate(Fluid(viscosity), STIFFNESS, KNOWN, rate, frames / rate, seed).positions


def fitted(positions, rate=RATE):
    return fit(Trajectory(positions, rate), KNOWN, "newtonian")


def blanked(positions):
    x = positions.T.copy()
    drop_made_up(x)
    return np.isnan(x[0])


@pytest.mark.parametrize("filling", [name for name in FILLINGS if name not in (*WEIGHTED, *DETRENDED, *OTHERS)])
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
    assert "Not all such rows" in coarse.correction(Effect.INTERPOLATED).message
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
@pytest.mark.parametrize(("width", "rate", "rounding"), [(3, RATE, 1e-20), (3, 150.0, 1e-10), (9, 3000.0, 1e-10)])
def test_a_running_median_gives_no_value(axes, width, rate, rounding):
    smoothed = ndimage.median_filter(motion(2, rate=rate)[:, :axes], (width, 1))
    with pytest.raises(AnalysisError, match="running median"):
        fitted(np.rint(smoothed / rounding) * rounding, rate)


@pytest.mark.parametrize("filling", [*WEIGHTED, *DETRENDED])
@pytest.mark.parametrize(("share", "rounding", "viscosity"), [(0.04, 0, VISCOSITY), (0.15, 1e-10, 4e-3)])
def test_means_a_quadratic_spline_and_detrended_zeros_become_gaps(filling, share, rounding, viscosity):
    positions = motion(11, viscosity=viscosity)
    lost = LOSSES["at random"](positions, share, np.random.default_rng(3))
    found = blanked(spoiled(positions, "at random", share, filling, np.random.default_rng(3), rounding))
    assert np.count_nonzero(found != lost) <= 0.15 * lost.sum()


@pytest.mark.parametrize("angle", [0.3, 1.1])
@pytest.mark.parametrize("loss", ["at random", "in bursts"])
def test_interpolated_rows_are_found_in_a_table_that_was_rounded_and_then_turned(angle, loss):
    lost = LOSSES[loss](motion(1), 0.1, np.random.default_rng(2))
    rounded = spoiled(motion(1), loss, 0.1, "interpolated", np.random.default_rng(2), 1e-10)
    assert np.count_nonzero(blanked(rounded @ rotation(angle)) != lost) <= 0.05 * lost.sum()


@pytest.mark.parametrize("period", [23, 170.3, 1500])
@pytest.mark.parametrize("rounding", [1e-20, 1e-10])
@pytest.mark.parametrize("course", [np.sin, signal.square, lambda phase: signal.sawtooth(phase, 0.5)])
def test_a_drive_that_dwarfs_the_thermal_steps_makes_up_no_row(course, rounding, period):
    positions = signal.lfilter([1e-9], [1, -0.6], np.random.default_rng(5).standard_normal((8000, 2)), 0)
    positions += course(2 * np.pi * np.arange(8000) / period)[:, None] * [250e-9, 60e-9]
    assert not blanked(np.rint(positions / rounding) * rounding).any()


@pytest.mark.parametrize(("period", "rounding"), [(7.3137, 1e-20), (10, 1e-9), (170.3, 1e-9)])
@pytest.mark.parametrize("course", [np.sin, signal.square, lambda phase: signal.sawtooth(phase, 0.5)])
def test_a_fast_drive_along_a_single_axis_makes_up_no_row(course, period, rounding):
    positions = signal.lfilter([1e-9], [1, -0.6], np.random.default_rng(5).standard_normal((8000, 1)), 0)
    positions += 1e-6 * course(2 * np.pi * np.arange(8000) / period)[:, None]
    assert not blanked(np.rint(positions / rounding) * rounding).any()


@pytest.mark.parametrize("period", [5.3, 9.1, 14.7])
def test_a_fast_vibration_on_a_drift_is_no_running_mean(period):
    frames = np.arange(6000)[:, None]
    positions = np.random.default_rng(1).standard_normal((6000, 2)) + 20 * np.sin(2 * np.pi * frames / period)
    assert not blanked(5e-9 * (positions + 0.3 * frames)).any()


@pytest.mark.parametrize("window", [(30, 30), (65, 0), (110, 110)])
def test_a_running_mean_of_any_width_becomes_gaps_or_gives_no_value(window):
    positions, chances = motion(7, viscosity=20e-3), np.random.default_rng(0).random(len(motion(7)))
    assert np.mean(blanked(running_mean(*window)(positions, chances < 0.1))[chances < 0.1]) > 0.9
    with pytest.raises(AnalysisError, match="running mean"):
        blanked(running_mean(*window)(positions, chances < 0.45))


@pytest.mark.parametrize("window", [(3, 2), (13, 13), (47, 0), (333, 333)])
@pytest.mark.parametrize("viscosity", [VISCOSITY, 20e-3])
def test_a_few_running_means_along_one_rounded_axis_leave_the_steps_as_they_were(window, viscosity):
    positions = motion(12, 8000, viscosity=viscosity)[:, :1]
    filled = running_mean(*window)(positions, np.random.default_rng(4).random(8000) < 0.03).round(10)
    filled[blanked(filled)] = np.nan
    assert np.isnan(filled).mean() == pytest.approx(0.03, rel=0.35)
    assert np.nanmean(np.diff(filled, axis=0) ** 2) == pytest.approx(np.mean(np.diff(positions, axis=0) ** 2), 0.015)


@pytest.mark.parametrize("axes", [1, 2])
@pytest.mark.parametrize("kind", ["glitches", "bursts", "hops", "pixel locking"])
def test_motion_that_is_far_from_gaussian_holds_no_running_mean(kind, axes):
    random = np.random.default_rng(axes)
    kicks, rare = random.standard_normal((axes, 5000)), random.random(5000) < 0.01
    kicks *= np.exp(signal.lfilter([0.2], [1, -0.97], random.standard_normal(5000))) if kind == "bursts" else 1
    x = signal.lfilter([1], [1, -0.99 if axes == 1 else -0.8], kicks)
    x += {"glitches": 30 * rare * kicks, "hops": 20 * (rare.cumsum() % 2), "pixel locking": -0.8 * np.sin(x)}.get(
        kind, 0
    )
    assert running_means(1e-8 * x, np.full(axes, 1e-12)) is None


def test_filled_rows_are_found_among_many_gaps():
    positions, random = motion(13, 8000), np.random.default_rng(0)
    lost, empty = random.random(8000) < 0.03, random.random((8000, 1)) < 0.2
    x = np.where(empty, np.nan, FILLINGS["interpolated"](positions, lost)).T.copy()
    assert drop_made_up(x, 11)[1] == pytest.approx(0.8**3 * lost.sum(), rel=0.2)


@pytest.mark.parametrize(("axes", "error"), [(2, 0.02), (2, 0.001), (1, 0.001)])
def test_copies_that_compression_has_changed_a_little_become_gaps(axes, error):
    positions, random = motion(8)[:, :axes], np.random.default_rng(1)
    lost = random.random(len(positions)) < 0.2
    changes = error * np.diff(positions, axis=0).std() * random.standard_normal(positions.shape)
    assert np.count_nonzero(blanked(FILLINGS["held"](positions, lost) + changes) != lost) < 0.1 * lost.sum()


@pytest.mark.parametrize("digit", [0.5, 3])
def test_glitches_among_coarse_numbers_make_no_fillers(digit):
    random = np.random.default_rng(2)
    positions = random.standard_normal((8000, 2)) * np.where(random.random((8000, 1)) < 0.03, 60, 1)
    assert not blanked(np.rint(positions / digit) * 1e-8).any()


@pytest.mark.parametrize(
    ("loss", "share"), [("at one edge", 0.03), ("at both edges", 0.02), ("outside a circle", 0.02)]
)
def test_limits_hold_the_truth_where_the_rows_at_an_edge_were_deleted(loss, share):
    held = []
    for seed, rate in enumerate([30.0, RATE, RATE, 1000.0]):
        result = fitted(spoiled(motion(seed, 25_000, rate), loss, share, "deleted", None), rate)
        assert "end at a wall" in result.warning(Caveat.SELECTIVE_LOSS).message
        held += [result.parameters[name].covers(STIFFNESS) for name in ("stiffness_x", "stiffness_y")]
    assert sum(held) >= 7
    with pytest.raises(AnalysisError, match="end at a wall"):
        fitted(spoiled(motion(0), loss, 0.15, "deleted", None))


@pytest.mark.parametrize("memory", [0, 0.9, 0.999])
def test_short_gaps_are_bridged_as_a_dense_solution_would(memory):
    random = np.random.default_rng(0)
    x = signal.lfilter([2e-8], [1, -memory], random.standard_normal(1500)) + 5e-9 * random.standard_normal(1500)
    missing = np.isin(np.arange(1500), [40, 41, 42, 44, 50, 300, 317, 318, 900, 1200, 1201])
    found = bridges(np.where(missing, np.nan, x)[None], missing)
    precision = linalg.toeplitz(np.pad(found.terms[0, 0], (0, 1500 - found.terms.shape[2])))
    covariance = np.linalg.inv(precision[np.ix_(missing, missing)])
    expected = -covariance @ precision[np.ix_(missing, ~missing)] @ x[~missing]
    np.testing.assert_allclose(found.means[0, missing], expected, atol=1e-14)
    lags = found.rows - found.rows[:, None]
    errors = [covariance[lags == lag].sum() / 1500 for lag in range(found.terms.shape[2])]
    np.testing.assert_allclose(found.terms[0, 1], errors, rtol=1e-8)
    assert found.kept().mean() == pytest.approx(1 - missing.mean(), abs=1e-6)


@pytest.mark.parametrize(("rate", "noise"), [(RATE, 0), (40.0, 0), (5000.0, 15e-9)])
def test_a_few_short_gaps_leave_the_spectrum_as_it_was(rate, noise):
    random = np.random.default_rng(1)
    whole = motion(6, 200_000, rate) + noise * random.standard_normal((200_000, 2))
    levels = []
    for positions in (whole, np.where(random.random((200_000, 1)) < 0.025, np.nan, whole)):
        summary = RecordStream(positions).summary()
        bands = np.searchsorted(summary.omegas, [0.02, 0.2, 1, 2])
        levels.append(np.add.reduceat(summary.own_powers.sum(0), bands) / np.add.reduceat(summary.counts.sum(0), bands))
    np.testing.assert_allclose(*levels, rtol=0.008)


@pytest.mark.parametrize("loss", ["at a soft, slanted edge", "at a soft rim"])
@pytest.mark.parametrize(
    ("viscosity", "rate", "share"), [(1e-3, 60.0, 0.03), (1e-3, 500.0, 0.15), (10e-3, 500.0, 0.06)]
)
def test_rows_deleted_gradually_towards_an_edge_widen_the_limits(loss, viscosity, rate, share):
    positions = motion(3, 20_000, rate, viscosity)
    assert not fitted(positions, rate).warning(Caveat.SELECTIVE_LOSS)
    result = fitted(spoiled(positions, loss, share, "deleted", np.random.default_rng(0)), rate)
    assert "had been deleted there" in result.warning(Caveat.SELECTIVE_LOSS).message
    assert result.parameters["viscosity"].covers(viscosity)
    assert result.parameters["stiffness_x"].covers(STIFFNESS)


@pytest.mark.parametrize("rate", [60.0, 3000.0])
def test_a_detector_that_is_a_little_uneven_has_deleted_no_rows(rate):
    positions = motion(4, 400_000, rate)
    uneven = positions + 0.006 * positions**2 / positions.std()
    assert RecordStream(uneven).summary().allowing(KNOWN) == KNOWN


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


@pytest.mark.parametrize("noise", [0.1e-9, 0.4e-9, 1.5e-9])
@pytest.mark.parametrize("period", [7.3, 12, 20, 70])
def test_a_stuck_bead_that_sways_with_the_table_is_not_interpolated(period, noise):
    positions = motion(5)
    positions[2000:4000] = positions[2000] + noise * np.random.default_rng(0).standard_normal((2000, 2))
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

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rheotrap
from rheotrap.analysis import Conditions, Fluid, Trajectory, fit
from rheotrap.analysis.notices import Caveat, Effect
from rheotrap.analysis.summary.made_up import drop_made_up
from rheotrap.analysis.summary.pulled_rows import pulled_rows, unevenness
from rheotrap.analysis.summary.segment import UNEVEN
from rheotrap.analysis.summary.stream import RecordStream
from rheotrap.app.files.tables import TableOptions, read_beads
from rheotrap.fake_hardware import simulate
from tests.analysis.lost_frames import FILLINGS, in_bursts, spoiled

STIFFNESS, VISCOSITY, PIXEL = 1.7e-6, 1.3e-3, 1.1e-7
KNOWN = Conditions(radius=0.9e-6, temperature=296.0, exposure=0.0)
CENTRES = {
    "median of 5": lambda table: table.rolling(5, 1, center=True).median(),
    "median of 31": lambda table: table.rolling(31, 1, center=True).median(),
    "median of 151": lambda table: table.rolling(151, 1, center=True).median(),
    "exponential": lambda table: table.ewm(span=35).mean(),
    "mean of 60": lambda table: table.rolling(60, 1, center=True).mean(),
    "mean of 3001": lambda table: table.rolling(3001, 1, center=True).mean(),
    "expanding": lambda table: table.expanding().mean(),
}


def motion(seed, frames=12_000, rate=600.0):
    return simulate(Fluid(VISCOSITY), STIFFNESS, KNOWN, rate, frames / rate, seed).positions


def filled(positions, lost, centre):
    table = pd.DataFrame(np.where(lost, np.nan, positions))
    return table.fillna(CENTRES[centre](table)).to_numpy()


def fitted(positions):
    return fit(Trajectory(positions, 600.0), KNOWN, "newtonian")


def locked(x, rng, size=0.04):
    return x + size * PIXEL * np.sin(2 * np.pi * x / PIXEL + rng.uniform(0, 7, 2))


@pytest.mark.parametrize(
    ("centre", "columns", "digit"),
    [*((name, 1, 0) for name in CENTRES if name != "mean of 60"), ("mean of 60", 2, 0), ("mean of 60", 1, PIXEL / 10)],
)
def test_any_slow_centre_leaves_the_viscosity_as_it_was(centre, columns, digit):
    whole = motion(1)
    positions = filled(whole, np.random.default_rng(2).random((len(whole), columns)) < 0.08, centre)
    result = fitted(np.round(positions / digit) * digit if digit else positions)
    assert result.correction(Effect.INTERPOLATED)
    assert result.parameters["viscosity"].covers(VISCOSITY)
    shift = result.parameters["viscosity"].value / fitted(whole).parameters["viscosity"].value - 1
    assert abs(shift) < (0.15 if centre == "median of 5" else 0.04)


def test_the_draw_is_honest():
    lost = np.random.default_rng(3).random((8000, 1)) < 0.07
    drawn, _ = pulled_rows(filled(motion(4, 8000), lost, "exponential").T.copy(), False, False)
    assert drawn.sum() == pytest.approx(lost.sum(), rel=0.15)
    assert lost[drawn].mean() > 0.85
    assert lost[~drawn].mean() < 0.01


def steps(x):
    return np.nanmean(np.diff(x) ** 2)


@pytest.mark.parametrize(
    ("filling", "axes"),
    [("a median of 101", 1), ("a median of the last 30", 2), ("a mean of 101", 2), ("an exponential mean", 1)],
)
def test_bursts_become_gaps_whatever_filled_them(filling, axes):
    whole = motion(8, 8192, 9000.0)[:, :axes]
    lost = in_bursts(whole, 0.12, np.random.default_rng(8))
    x = FILLINGS[f"filled by {filling}"](whole, lost).T.copy()
    drop_made_up(x, 3)
    assert np.count_nonzero(np.isnan(x[0]) != lost) < 0.25 * lost.sum()
    assert steps(x) == pytest.approx(steps(whole.T), rel=0.03)


@pytest.mark.parametrize("axes", [1, 2])
def test_no_row_stays_where_a_spline_swings_across_a_long_gap(axes):
    whole, lost = motion(13, 8192)[:, :axes], np.arange(8192) % 2000 > 1700
    x = FILLINGS["filled by a spline"](whole, lost).round(10).T.copy()
    drop_made_up(x, 3)
    assert np.isnan(x[0, lost]).all()
    assert np.isnan(x[0, ~lost]).mean() < 0.03


@pytest.mark.parametrize("filling", ["held", "interpolated", "filled by a mean of 101"])
def test_axes_that_were_lost_apart_become_gaps(filling):
    whole, lost = motion(9, 8192), np.random.default_rng(9).random((2, 8192)) < 0.04
    x = np.hstack([FILLINGS[filling](whole[:, [axis]], lost[axis]) for axis in range(2)]).T.copy()
    drop_made_up(x, 3)
    assert np.isnan(x[0]).sum() == pytest.approx(lost.any(axis=0).sum(), rel=0.15)
    assert steps(x) == pytest.approx(steps(whole.T), rel=0.025)


@pytest.mark.parametrize("noisy", [False, True])
def test_filled_rows_that_begin_late_are_found(noisy):
    rng = np.random.default_rng(5)
    whole = motion(6, 60_000) + noisy * 4e-9 * rng.standard_t(3, (60_000, 2))
    lost = (rng.random(len(whole)) < 0.06) & (np.arange(len(whole)) > 4 * 8192)
    findings = RecordStream(filled(whole, lost[:, None], "mean of 60")).summary().findings
    assert findings.interpolated == pytest.approx(lost.sum(), rel=0.15)


def test_the_quick_look_is_a_kurtosis_that_spares_clean_segments():
    x = np.random.default_rng(7).laplace(size=(1, 514)).cumsum(axis=1) * 1e-8
    assert unevenness(x) == pytest.approx(stats.kurtosis(np.diff(x[0], 2)) * 512**0.5 / 5.9, rel=0.01)
    segments = (motion(seed, 4096, rate).T.copy() for seed in range(20) for rate in (80.0, 600.0, 9000.0))
    assert sum(unevenness(segment) > UNEVEN for segment in segments) <= 1


SOUND = {
    "pixel locking": locked,
    "rounding": lambda x, rng: np.round(x / 2e-8) * 2e-8,
    "noise that grows outwards": lambda x, rng: x + 0.15 * x * rng.normal(size=x.shape),
    "glitches": lambda x, rng: x + 1.5e-7 * rng.normal(size=x.shape) * (rng.random((len(x), 1)) < 0.01),
    "gaps": lambda x, rng: np.where(rng.random((len(x), 1)) < 0.2, np.nan, x),
    "drift and hum": lambda x, rng: x + (t := np.arange(len(x))[:, None]) * 5e-11 + 8e-8 * np.sin(0.52 * t),
    "a bead that sticks": lambda x, rng: np.r_[x[:6000], x[6000] + 1e-9 * rng.normal(size=x[6000:].shape)],
}


@pytest.mark.parametrize("kind", SOUND)
def test_no_measured_rows_are_taken_for_pulled(kind):
    for seed, rate in enumerate((120.0, 600.0, 6000.0, 40_000.0) * 2):
        x = SOUND[kind](motion(seed, 8192, rate), np.random.default_rng(seed))
        assert pulled_rows(x.T.copy(), False, False) is None


def thinning(positions):
    return RecordStream(positions).summary().findings.losses.thinning.bias


def test_pixel_locking_is_not_taken_for_deleted_rows():
    assert not any(thinning(locked(motion(seed, 60_000), np.random.default_rng(seed))) for seed in range(10))


@pytest.mark.parametrize("rate", [100.0, 600.0, 9000.0])
def test_noise_and_glitches_on_one_side_are_not_taken_for_deleted_rows(rate):
    x, rng = motion(10, 60_000, rate), np.random.default_rng(10)
    assert not thinning(x + 4e-9 * np.exp(x[:, :1] / x.std() / 2) * rng.normal(size=x.shape))
    assert not thinning(x + 1.5e-7 * rng.exponential(size=x.shape) * (rng.random((len(x), 1)) < 0.01))


def test_a_long_record_shows_a_loss_that_is_fainter_still():
    x = spoiled(motion(14, 200_000, 100.0), "at a soft rim", 0.002, "deleted", np.random.default_rng(0))
    assert 0.01 < thinning(x) < 0.06


def test_a_few_rows_deleted_at_a_soft_edge_show_in_an_elastic_fluid():
    for seed in range(4):
        x = simulate(Fluid.jeffreys(1e-3, 4e-3, 0.06), STIFFNESS, KNOWN, 400.0, 45.0, seed).positions
        assert thinning(spoiled(x, "at a soft, slanted edge", 0.04, "deleted", np.random.default_rng(seed)))


@pytest.mark.parametrize("clock", [None, "frame", "frame that skips", "t_s"])
def test_rows_that_a_clock_has_placed_are_not_searched_for_deleted_ones(clock, tmp_path):
    kept = spoiled(motion(11), "at a soft rim", 0.1, "deleted", np.random.default_rng(0))
    table = pd.DataFrame(kept * 1e9, columns=["x_nm", "y_nm"])
    if clock:
        table[clock.split()[0]] = np.arange(len(kept)) / (600 if clock == "t_s" else 1)
    table = table.drop(50) if clock == "frame that skips" else table
    table.to_csv(tmp_path / "run.csv", index=False)
    record = read_beads(tmp_path / "run.csv", TableOptions(rate=600.0))[0].trajectory.between(0, 100)
    assert bool(fit(record, KNOWN, "newtonian").warning(Caveat.SELECTIVE_LOSS)) == (clock in (None, "frame"))


def test_an_array_is_searched_for_deleted_rows():
    kept = spoiled(motion(12), "at a soft rim", 0.06, "deleted", np.random.default_rng(0))
    assert rheotrap.analyze(kept, rate=600.0, radius=0.9e-6, model="newtonian").warning(Caveat.SELECTIVE_LOSS)


def test_deleted_rows_still_show_beside_slight_pixel_locking():
    for seed in range(3):
        rng = np.random.default_rng(seed)
        assert thinning(locked(spoiled(motion(seed, 60_000), "at a soft rim", 0.1, "deleted", rng), rng, 0.02))

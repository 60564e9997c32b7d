import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rheotrap.analysis import Conditions, Fluid, Trajectory, fit
from rheotrap.analysis.notices import Effect
from rheotrap.analysis.summary.pulled_rows import pulled_rows, unevenness
from rheotrap.analysis.summary.segment import UNEVEN
from rheotrap.analysis.summary.stream import RecordStream
from rheotrap.fake_hardware import simulate
from tests.analysis.lost_frames import spoiled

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


def test_the_chances_are_honest():
    lost = np.random.default_rng(3).random((8000, 1)) < 0.07
    chances, _ = pulled_rows(filled(motion(4, 8000), lost, "exponential").T.copy(), False, False)
    assert chances.sum() == pytest.approx(lost.sum(), rel=0.15)
    assert lost[chances > 0.8].mean() > 0.85
    assert lost[chances < 0.1].mean() < 0.01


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


def test_deleted_rows_still_show_beside_slight_pixel_locking():
    for seed in range(3):
        rng = np.random.default_rng(seed)
        assert thinning(locked(spoiled(motion(seed, 60_000), "at a soft rim", 0.1, "deleted", rng), rng, 0.02))

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import trapezoid

from rheotrap.analysis import AnalysisError, AxisModel, Conditions, Fluid, MaxwellMode, Trajectory, cleaned, fit
from rheotrap.analysis.curves import curves_of
from rheotrap.analysis.moduli import FluidCurves, moduli, warm_up
from rheotrap.fake_hardware import Effects, Line, simulate

RATE, STIFFNESS = 500.0, 1.4e-6
CAMERA = Conditions(radius=1.95e-6, exposure=2e-3, noise=5e-9, noise_uncertainty=0.0)
UNCALIBRATED = Conditions(radius=1.95e-6)
WATER, JEFFREYS = Fluid(1e-3), Fluid.jeffreys(1e-3, 0.015, 0.25)
THREE_MODES = Fluid(1e-3, (MaxwellMode(2e-3, 0.03), MaxwellMode(8e-3, 0.2), MaxwellMode(0.02, 1.0)))


def trace(fluid, duration, seed=0, stiffness=STIFFNESS, **effects):
    return simulate(fluid, stiffness, CAMERA, RATE, duration, seed=seed, effects=Effects(**effects))


def compare(runs, fluid, name):
    """Relative errors of the determined values, and the share of their bands that cover the truth."""
    errors, covered = [], []
    for run in runs:
        band, exact = getattr(run, name), getattr(FluidCurves.of(fluid, run.omega, run.time), name)
        known = np.isfinite(band.value)
        errors += list(np.abs(band.value[known] / exact[known] - 1))
        covered += list(((band.low <= exact) & (exact <= band.high))[known])
    return np.array(errors), np.mean(covered)


def test_a_long_jeffreys_trace_gives_both_moduli_over_two_decades():
    found = moduli(curves_of(trace(JEFFREYS, 1000)), CAMERA)
    both = found.omega[np.isfinite(found.storage.value + found.loss.value)]
    assert both[-1] / both[0] > 100
    for name in ("storage", "loss", "viscosity", "compliance"):
        assert np.median(compare([found], JEFFREYS, name)[0]) < 0.05
    assert list(found.columns())[:3] == ["omega_rad_s", "storage_pa", "loss_pa"]
    assert not found.warnings


def test_an_exact_filmed_msd_gives_the_exact_curves():
    curves, model = curves_of(trace(THREE_MODES, 300)), AxisModel.of(THREE_MODES, STIFFNESS, CAMERA, RATE)
    exact = replace(
        curves,
        msd=replace(curves.msd, value=curves.msd.model([model, model])),
        variance=np.full(2, model.autocovariance(0)),
    )
    found = moduli(exact, CAMERA)
    for name, tolerance in (("storage", 0.03), ("loss", 0.004), ("viscosity", 0.004), ("compliance", 0.004)):
        assert compare([found], THREE_MODES, name)[0].max() < tolerance, name


@pytest.mark.parametrize(
    "conditions", [CAMERA, UNCALIBRATED, replace(CAMERA, stiffness=STIFFNESS, stiffness_uncertainty=0.0)]
)
def test_bands_cover_95_percent(conditions):
    runs = []
    for seed in range(20):
        trajectory = trace(JEFFREYS, 100, seed, dropped=0.02)
        result = fit(trajectory, conditions, "jeffreys") if conditions.noise is None else None
        runs.append(moduli(curves_of(trajectory), conditions, result))
    for name in ("storage", "loss", "viscosity"):
        assert 0.91 < compare(runs, JEFFREYS, name)[1] < 0.985, name
    assert compare(runs, JEFFREYS, "compliance")[1] > 0.88


def test_an_uncertain_stiffness_widens_the_storage_band_alone():
    curves = curves_of(trace(JEFFREYS, 300))
    sure, unsure = (moduli(curves, replace(CAMERA, stiffness=STIFFNESS, stiffness_uncertainty=u)) for u in (0.0, 0.1))
    at = np.argmin(np.abs(sure.omega - 30))
    assert unsure.storage.high[at] - unsure.storage.low[at] > 2 * (sure.storage.high[at] - sure.storage.low[at])
    np.testing.assert_allclose(unsure.loss.high, sure.loss.high)


@pytest.mark.parametrize(
    ("duration", "stiffness", "effects"),
    [
        (100, STIFFNESS, {}),
        (2, STIFFNESS, {}),
        (60, (1e-6, 3e-6), {"rotation": 0.7}),
        (100, STIFFNESS, {"wander": 1e-8}),
        (60, STIFFNESS, {"drift": (3e-9, 2e-9), "lines": (Line(50.0, 1e-8),), "glitches": 1e-4}),
    ],
    ids=["long", "short", "rotated", "wandering", "uncleaned"],
)
def test_water_never_looks_elastic(duration, stiffness, effects):
    runs = []
    for seed in range(4):
        trajectory = trace(WATER, duration, seed, stiffness, **effects)
        runs.append(moduli(curves_of(trajectory), UNCALIBRATED, fit(trajectory, UNCALIBRATED)))
        assert np.isnan(runs[-1].storage.value).all() and (runs[-1].storage.high > 0).all()
        assert "no_elasticity" in [notice.code for notice in runs[-1].warnings]
    assert compare(runs, WATER, "viscosity")[1] > 0.85


def test_cleaning_restores_a_record_with_drift_a_line_and_glitches():
    trajectory = trace(JEFFREYS, 300, drift=(2e-9, 1e-9), lines=(Line(50.0, 1e-8),), glitches=1e-4)
    result = fit(trajectory, UNCALIBRATED)
    raw, found = (moduli(curves_of(t), UNCALIBRATED, result) for t in (trajectory, cleaned(trajectory)))
    assert [notice.code for notice in raw.warnings] == ["moduli_disturbed"]
    assert not found.warnings
    assert np.median(compare([found], JEFFREYS, "loss")[0]) < 0.04
    np.testing.assert_allclose(found.fitted.loss, JEFFREYS.modulus(found.omega).imag, rtol=0.15)


@pytest.mark.parametrize("conditions", [CAMERA, UNCALIBRATED])
def test_bands_allow_for_a_mode_that_is_faster_than_a_frame(conditions):
    fluid, runs = Fluid.jeffreys(1e-3, 0.05, 0.01), []
    for seed in range(4):
        trajectory = trace(fluid, 100, seed)
        runs.append(moduli(curves_of(trajectory), conditions, fit(trajectory, conditions)))
    assert compare(runs, fluid, "viscosity")[1] > 0.85


def test_creep_compliance_is_the_transform_of_the_modulus():
    time = np.geomspace(1e-7, 1e3, 20_000)
    compliance = FluidCurves.of(THREE_MODES, (), time).compliance
    for s in (0.1, 3.0, 200.0):
        modulus = THREE_MODES.modulus(-1j * s).real
        assert s * trapezoid(compliance * np.exp(-s * time), time) == pytest.approx(1 / modulus, rel=1e-5)
    np.testing.assert_allclose(FluidCurves.of(WATER, (), time).compliance, time / 1e-3)


def test_what_is_missing_is_named():
    warm_up()
    curves = curves_of(trace(WATER, 10))
    with pytest.raises(AnalysisError, match="radius"):
        moduli(curves, replace(CAMERA, radius=None))
    with pytest.raises(AnalysisError, match="exposure and the tracking noise"):
        moduli(curves, UNCALIBRATED)
    with pytest.raises(AnalysisError, match="tracking noise does"):
        moduli(curves, replace(CAMERA, noise=1e-6))
    with pytest.raises(AnalysisError, match="no thermal motion"):
        moduli(curves_of(Trajectory(np.zeros(1000), RATE)), CAMERA)
    for frames in (20, 50, 100):
        with pytest.raises(AnalysisError, match="too short"):
            moduli(curves_of(trace(WATER, frames / RATE)), CAMERA)

"""Curves and moduli.

Two axes at 500 Hz with full-frame blur and 5 nm of noise, k = 1.4 µN/m and a = 1.95 µm, in water or in a Jeffreys fluid
(1 mPa·s, 15 mPa·s, 0.25 s). The stiffness is never given. The moduli come from the direct transform, and their coverage
counts determined values only. Errors and coverage are those of the worst among G′, G″ and J(t), or among the
conventional fit's parameters, for which a run without limits does not cover.
"""

import numpy as np

from benchmarks.harness import Row
from benchmarks.sampling import Figure, judged, mean, resampled, share, worst
from benchmarks.trials import RUNS, relative_errors
from rheotrap.analysis import Conditions, Fluid, Trajectory, fit
from rheotrap.analysis.acf import fit_acf
from rheotrap.analysis.curves import curves_of
from rheotrap.analysis.moduli import FluidCurves, moduli
from rheotrap.fake_hardware import simulate

TARGET_SAMPLES = 10_000_000
RATE, STIFFNESS = 500.0, 1.4e-6
CAMERA = Conditions(radius=1.95e-6, exposure=2e-3, noise=5e-9, noise_uncertainty=0.0)
UNCALIBRATED = Conditions(radius=1.95e-6)
WATER, JEFFREYS = Fluid(1e-3), Fluid.jeffreys(1e-3, 0.015, 0.25)


def trace(fluid, seconds, seed=0, axes=2):
    return simulate(fluid, STIFFNESS, CAMERA, RATE, seconds, seed=seed, axes=axes)


def long_trace():
    return np.ascontiguousarray(trace(JEFFREYS, TARGET_SAMPLES / RATE, axes=1).positions[:, 0])


def against_direct_sum(x):
    msd = curves_of(Trajectory(x, RATE)).msd.value[:16, 0]
    error = max(abs(value / np.mean((x[lag:] - x[:-lag]) ** 2) - 1) for lag, value in enumerate(msd, 1))
    return Row(
        f"MSD at lags 1 to 16 against a direct sum, {len(x):,} samples", f"{error:.0e}", "< 1e-10", error < 1e-10
    )


def moduli_accuracy(label, conditions, runs):
    found = []
    for seed in range(runs):
        trajectory = trace(JEFFREYS, 1000, seed)
        result = fit(trajectory, conditions) if conditions.noise is None else None
        found.append(moduli(curves_of(trajectory), conditions, result))
    decades = min(np.ptp(np.log10(run.omega[np.isfinite(run.storage.value + run.loss.value)])) for run in found)
    decades, errors, shares = Figure(decades, form=".1f").at_least(2), [], []
    for name in ("storage", "loss", "compliance"):
        sizes, held = [], []
        for run in found:
            band, exact = getattr(run, name), getattr(FluidCurves.of(JEFFREYS, run.omega, run.time), name)
            known = np.isfinite(band.value)
            sizes.append(np.abs(band.value / exact - 1)[known])
            held.append(np.mean(((band.low <= exact) & (exact <= band.high))[known]))
        errors.append(resampled(lambda sizes: np.median(np.concatenate(sizes)), sizes).at_most(0.1))
        shares.append(mean(held).between(0.92, 0.98))
    error, held = worst(errors), worst(shares)
    text = f"G′ and G″ over at least {decades} decades; median error {error}; covers {held}"
    return judged(f"1000 s, {label}, {runs} runs", text, "≥ 2; ≤ 10%; 92% to 98%", decades, error, held)


def conventional_accuracy(label, fluid, model, seconds, runs):
    truth = {"stiffness_x": STIFFNESS, "viscosity": fluid.viscosity}
    if fluid.modes:
        truth["relaxation_time"] = fluid.modes[0].relaxation_time
    results = [fit_acf(trace(fluid, seconds, seed), UNCALIBRATED, model) for seed in range(runs)]
    errors = [relative_errors(results, name, exact) for name, exact in truth.items()]
    error = max((mean(np.abs(these)) for these in errors), key=lambda figure: figure.value)
    held = worst(
        share([r.parameters[name].covers(exact) for r in results]).at_least(0.9) for name, exact in truth.items()
    )
    text = f"mean error {error}; covers {held} (a value in {min(map(len, errors)) / runs:.0%})"
    return judged(f"{label}, {seconds} s, camera unknown, {runs} runs", text, "≥ 90%", held)


def run():
    yield against_direct_sum(long_trace())
    yield moduli_accuracy("camera known", CAMERA, RUNS // 8)
    yield moduli_accuracy("camera unknown", UNCALIBRATED, RUNS // 8)
    yield conventional_accuracy("Slope of ln A, water", WATER, "newtonian", 30, RUNS // 2)
    yield conventional_accuracy("Jeffreys ACF fit", JEFFREYS, "jeffreys", 200, 3 * RUNS // 20)

"""Curves and moduli.

Speed: one axis of a simulated trace. Our time covers the MSD, ACF, spectrum and Allan deviation with their error bars;
multipletau (m = 16) gives the ACF alone, Tweezepy the overlapping Allan variance with its errors, and SciPy Welch's
spectrum. On short records most of our time is the fixed cost of the error bars.
Accuracy: two axes at 500 Hz with full-frame blur and 5 nm of noise, k = 1.4 µN/m and a = 1.95 µm, in water or in a
Jeffreys fluid (1 mPa·s, 15 mPa·s, 0.25 s). The stiffness is never given. Coverage counts determined values only.
"""

import contextlib
import io
import tracemalloc

import numpy as np

from benchmarks.harness import Row, best_time, duration, ratio_row
from rheotrap.analysis import Conditions, Fluid, Trajectory, fit
from rheotrap.analysis.acf import fit_acf
from rheotrap.analysis.curves import Correlator, curves_of
from rheotrap.analysis.moduli import FluidCurves, moduli
from rheotrap.fake_hardware import simulate

TARGET_SAMPLES = 10_000_000
RATE, STIFFNESS = 500.0, 1.4e-6
CAMERA = Conditions(radius=1.95e-6, exposure=2e-3, noise=5e-9, noise_uncertainty=0.0)
UNCALIBRATED = Conditions(radius=1.95e-6)
WATER, JEFFREYS = Fluid(1e-3), Fluid.jeffreys(1e-3, 0.015, 0.25)


def trace(fluid, seconds, seed=0, axes=2):
    return simulate(fluid, STIFFNESS, CAMERA, RATE, seconds, seed=seed, axes=axes)


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def beside_peers(x):
    import multipletau
    from scipy.signal import welch
    from tweezepy import AV

    def ours():
        curves_of(Trajectory(x, RATE))

    def correlate():
        multipletau.autocorrelate(x, m=16)

    def allan():
        with contextlib.redirect_stdout(io.StringIO()):
            AV(x * 1e9, RATE)

    def spectrum():
        welch(x, RATE, nperseg=1024, noverlap=0)

    seconds, target = best_time(ours, 5), 2 if len(x) == TARGET_SAMPLES else 1
    peers = [best_time(work, 3) for work in (correlate, allan, spectrum)]
    yield ratio_row(f"{len(x):,} samples, beside the three peers for the same curves", seconds, sum(peers), 2)
    yield ratio_row(f"{len(x):,} samples, beside multipletau's ACF alone", seconds, peers[0], target)
    yield Row(
        f"{len(x):,} samples, peak memory",
        f"{peak_megabytes(ours):.1f} MB; multipletau {peak_megabytes(correlate):.1f} MB",
    )


def against_direct_sum(x):
    msd = curves_of(Trajectory(x, RATE)).msd.value[:16, 0]
    error = max(abs(value / np.mean((x[lag:] - x[:-lag]) ** 2) - 1) for lag, value in enumerate(msd, 1))
    return Row(
        f"MSD at lags 1 to 16 against a direct sum, {len(x):,} samples", f"{error:.0e}", "< 1e-10", error < 1e-10
    )


def live_costs():
    trajectory, correlator = trace(JEFFREYS, 1000), Correlator(RATE)
    correlator.extend(trajectory.positions)
    curves, result = correlator.snapshot(), fit(trajectory, UNCALIBRATED)
    yield Row("A snapshot after 1000 s, two axes", duration(best_time(correlator.snapshot)))
    yield Row("Its moduli", duration(best_time(lambda: moduli(curves, UNCALIBRATED, result))))


def moduli_accuracy(label, conditions, runs):
    found = []
    for seed in range(runs):
        trajectory = trace(JEFFREYS, 1000, seed)
        result = fit(trajectory, conditions) if conditions.noise is None else None
        found.append(moduli(curves_of(trajectory), conditions, result))
    decades = min(np.ptp(np.log10(run.omega[np.isfinite(run.storage.value + run.loss.value)])) for run in found)
    yield Row(
        f"1000 s, {label}: G′ and G″ both determined, least of {runs} runs",
        f"{decades:.1f} decades",
        "≥ 2",
        decades >= 2,
    )
    for name, symbol in (("storage", "G′"), ("loss", "G″"), ("compliance", "J(t)")):
        bands = [getattr(run, name) for run in found]
        value, low, high = (
            np.concatenate([getattr(band, part) for band in bands]) for part in ("value", "low", "high")
        )
        exact = np.concatenate([getattr(FluidCurves.of(JEFFREYS, run.omega, run.time), name) for run in found])
        error = np.nanmedian(np.abs(value / exact - 1))
        coverage = np.mean(((low <= exact) & (exact <= high))[np.isfinite(value)])
        yield Row(
            f"1000 s, {label}: {symbol}",
            f"median error {error:.1%}, coverage {coverage:.1%}",
            "≤ 10%, 92% to 98%",
            bool(error <= 0.1 and 0.92 <= coverage <= 0.98),
        )


def conventional_accuracy(label, fluid, model, seconds, runs):
    truth = {"stiffness_x": STIFFNESS, "viscosity": fluid.viscosity}
    if fluid.modes:
        truth["relaxation_time"] = fluid.modes[0].relaxation_time
    results = [fit_acf(trace(fluid, seconds, seed), UNCALIBRATED, model) for seed in range(runs)]
    for name, exact in truth.items():
        estimates = [result.parameters[name] for result in results if result.parameters[name].value]
        error = np.mean([abs(estimate.value / exact - 1) for estimate in estimates])
        coverage = np.mean([estimate.covers(exact) for estimate in estimates])
        measured = f"mean error {error:.1%}, coverage {coverage:.0%} of {len(estimates)}"
        yield Row(f"{label}, {seconds} s, camera unknown: {name}", measured, "≥ 90%", bool(coverage >= 0.9))


def run():
    x = np.ascontiguousarray(trace(JEFFREYS, TARGET_SAMPLES / RATE, axes=1).positions[:, 0])
    for samples in (100_000, 1_000_000, TARGET_SAMPLES):
        yield from beside_peers(x[:samples])
    yield against_direct_sum(x)
    yield from live_costs()
    yield from moduli_accuracy("camera known", CAMERA, 50)
    yield from moduli_accuracy("camera unknown", UNCALIBRATED, 50)
    yield from conventional_accuracy("Slope of ln A, water", WATER, "newtonian", 30, 200)
    yield from conventional_accuracy("Jeffreys ACF fit", JEFFREYS, "jeffreys", 200, 60)

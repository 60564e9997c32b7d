"""The estimator, from Python.

Best of several runs, each beside its peer on the same array. One axis at 1 kHz unless said otherwise. pylake, the
fastest peer, fits its Lorentzian to a spectrum of about 1,000 blocks, and Tweezepy its Allan variance with noise. Ours
also searches for glitches, lines and wander, and under the default `auto` it weighs every model, which neither peer
does. A live update takes in 0.1 s of two axes under `auto`, and is the median of 81. Memory is what NumPy and Python
allocate at the peak, beyond the input. bayesmsd runs once, and finds the peak of its likelihood of a power law with
noise, without the intervals that ours includes.
"""

import tracemalloc
import warnings
from dataclasses import replace
from time import perf_counter

import lumicks.pylake
import numpy as np
import tweezepy
from bayesmsd.lib import NPXFit
from scipy.optimize import minimize

from benchmarks.harness import Row, best_time, duration, headline, ratio_row
from rheotrap.analysis import (
    AxisModel,
    Conditions,
    Fluid,
    LiveEstimator,
    MaxwellMode,
    Role,
    Trajectory,
    fit,
    log_likelihood,
)
from rheotrap.fake_hardware import BeadMotion, Effects, Line, simulate

FITTED = Role.STIFFNESS, Role.ZERO_SHEAR, Role.SOLVENT, Role.POLYMER, Role.RELAXATION_TIME
RATE, STIFFNESS = 1000.0, 3e-6
BEAD = Conditions(radius=1.5e-6, temperature=295.15)
CAMERA = replace(BEAD, noise=2e-9)
JEFFREYS = Fluid.jeffreys(1e-3, 0.012, 0.25)
FOUR_MODES = Fluid(1e-3, tuple(MaxwellMode(2e-3 * 4**i, 0.01 * 7**i) for i in range(4)))


def trace(fluid, samples, axes=1, **effects):
    return simulate(fluid, STIFFNESS, CAMERA, RATE, samples / RATE, 7, Effects(**effects), axes)


def tweezepy_fit(x):
    with warnings.catch_warnings(action="ignore"):
        allan = tweezepy.AV(x * 1e9, RATE)
        allan.mlefit(tracking_error=True)


def pylake_fit(x):
    lumicks.pylake.calibrate_force(
        x * 1e6,
        3.0,
        22,
        sample_rate=RATE,
        fit_range=(0.5, 450),
        num_points_per_block=len(x) // 2200,
        fast_sensor=True,
        hydrodynamically_correct=False,
    )


def peer_rows(samples):
    water = trace(Fluid(1e-3), samples)
    x, case = water.positions[:, 0].copy(), f"Newtonian fit, {samples:,} samples"
    ours, pylake = best_time(lambda: fit(water, BEAD, "newtonian"), 10), best_time(lambda: pylake_fit(x), 10)
    yield headline(ratio_row(f"{case}, beside pylake", ours, pylake, 2))
    yield ratio_row(f"{case}, beside Tweezepy", ours, best_time(lambda: tweezepy_fit(x)), 2)
    auto = best_time(lambda: fit(water, BEAD), 3)
    yield Row(
        f"the same under the default `auto`, {samples:,} samples",
        f"{duration(auto)}, {pylake / auto:.2f}× as fast as pylake",
    )


def missing_row():
    traces = (trace(Fluid(1e-3), 1_000_000, dropped=dropped) for dropped in (0.0, 0.01))
    whole, holed = (best_time(lambda t=t: fit(t, BEAD, "newtonian")) for t in traces)
    text = f"{holed / whole:.2f}× as slow as with none ({duration(holed)}; {duration(whole)})"
    return headline(Row("Newtonian fit, 1,000,000 samples with 1% missing", text, "≤ 2×", holed <= 2 * whole))


def slow_path_rows():
    cases = {
        "`auto`": (JEFFREYS, "auto", {}),
        "`auto`, 1% missing": (JEFFREYS, "auto", {"dropped": 0.01}),
        "`auto`, 20% missing": (JEFFREYS, "auto", {"dropped": 0.2}),
        "`auto`, three lines and glitches": (
            JEFFREYS,
            "auto",
            {"lines": tuple(Line(f, 1e-8) for f in (50, 100, 317)), "glitches": 1e-4},
        ),
        "`maxwell:4`": (FOUR_MODES, "maxwell:4", {}),
    }
    for name, (fluid, model, effects) in cases.items():
        figures = []
        for samples in (30_000, 1_000_000, 10_000_000):
            trajectory = trace(fluid, samples, 2, **effects)
            fit(trajectory.between(0, 10), BEAD, model)
            start = perf_counter()
            fit(trajectory, BEAD, model)
            figures.append(perf_counter() - start)
        tracemalloc.start()
        fit(trajectory.between(0, 1000), BEAD, model)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        text = f"{', '.join(map(duration, figures))}; {peak / 1e6:.0f} MB"
        yield Row(f"{name}: 30,000, 1 and 10 million samples of two axes", text, "a million in < 3 s", figures[1] < 3)


def live_rows():
    for dropped in (0.0, 0.01):
        motion = BeadMotion(JEFFREYS, STIFFNESS, CAMERA, RATE, 7, Effects(dropped=dropped))
        estimator, blocks, medians, worst = LiveEstimator(RATE, BEAD), [], [], 0.0
        for minutes in (1, 179):
            for _ in range(minutes):
                blocks.append(motion.next(60_000))
                estimator.extend(blocks[-1])
            estimator.update()
            times = []
            for _ in range(81):
                blocks.append(motion.next(101))
                start = perf_counter()
                estimator.extend(blocks[-1])
                live = estimator.update()
                times.append(perf_counter() - start)
            medians.append(float(np.median(times)))
            for name, batch in fit(Trajectory(np.vstack(blocks), RATE), BEAD).with_role(*FITTED).items():
                if batch.precision and live.parameters[name].value:
                    worst = max(worst, abs(live.parameters[name].value / batch.value - 1) / batch.precision * 1.96)
        case = "live update" + ", 1% missing" * (dropped > 0)
        yield Row(
            f"{case}: after a minute, after 3 hours", ", ".join(map(duration, medians)), "< 10 ms", max(medians) < 0.01
        )
        yield Row(f"{case}: furthest from the batch fit", f"{worst:.3f} standard errors", "< 0.1", worst < 0.1)


def power_law_rows():
    fluid, known = Fluid.power_law(1e-3, 0.05, 0.5), replace(CAMERA, exposure=0.0, stiffness=STIFFNESS)
    traces = [trace(fluid, samples, 2) for samples in (30_000, 1_000_000)]
    times = [best_time(lambda t=t: fit(t, known).moduli, 3) for t in traces]
    yield Row(
        "a power law under `auto`, with its moduli: 30,000 and a million samples", ", ".join(map(duration, times))
    )
    motion, estimator = BeadMotion(fluid, STIFFNESS, CAMERA, RATE, 7), LiveEstimator(RATE, known)
    estimator.extend(motion.next(60_000))
    times = []
    for _ in range(81):
        block, start = motion.next(101), perf_counter()
        estimator.extend(block)
        estimator.update()
        times.append(perf_counter() - start)
    yield Row("live update of a power law", duration(np.median(times)), "< 20 ms", np.median(times) < 0.02)


def bayesmsd_rows():
    fluid, free = Fluid.power_law(1e-5, 0.05, 0.5), replace(CAMERA, exposure=0.0, stiffness=0.0, fluid_density=0.0)
    track, told = simulate(fluid, 0.0, free, RATE, 3.0, 7, axes=1), replace(free, noise=None)
    ours = best_time(lambda: fit(track, told, "power-law"))
    start = perf_counter()
    found = NPXFit([track.positions * 1e9], ss_order=1).run()
    peer = perf_counter() - start
    yield ratio_row("power-law fit of a free bead, 3,000 frames, beside bayesmsd", ours, peer, 2)
    exponent = fit(track, told, "power-law").parameters["exponent"]
    text = f"{exponent.value:.2f} ({exponent.low:.2f} to {exponent.high:.2f}); peer {found['params']['α (dim 0)']:.2f}"
    yield Row("their exponents, where the truth is 0.5; ours also fits a solvent", text)


def kalman_row():
    shifts = []
    for seed in range(10):
        x = simulate(JEFFREYS, STIFFNESS, CAMERA, RATE, 200, seed, axes=1).positions[:, 0].copy()
        result = fit(Trajectory(x, RATE), replace(BEAD, exposure=0.0), "jeffreys")
        names = ["solvent_viscosity", "polymer_viscosity", "relaxation_time", "stiffness_x"]
        values = np.array([result.parameters[name].value for name in names])
        errors = np.array([result.parameters[name].precision / 1.96 for name in names])

        def cost(z, x=x, values=values, errors=errors, noise=result.axes[0].noise_variance):
            *fluid, stiffness = values * np.exp(z[:4] * errors)
            model = AxisModel.of(Fluid.jeffreys(*fluid), stiffness, BEAD, RATE)
            return -log_likelihood(x, replace(model, noise_variance=noise + z[4] * 1e-18))

        shifts.append(minimize(cost, np.zeros(5), method="BFGS", options={"eps": 1e-3, "gtol": 0.01}).x[:4])
    rms = np.sqrt(np.mean(np.square(shifts)))
    return Row(
        "the fit beside a direct maximum of the Kalman likelihood, ten 200 s traces", f"{rms:.2f} standard errors, RMS"
    )


def run():
    yield from peer_rows(30_000)
    yield from peer_rows(1_000_000)
    yield missing_row()
    yield from slow_path_rows()
    yield from live_rows()
    yield from power_law_rows()
    yield from bayesmsd_rows()
    yield kalman_row()

"""Records that no fluid explains: filtered positions, a ringing rig, and inertia.

{COUNT} seeded runs a case of 60 s at 1 kHz, drawn from the spectrum of a 1 µm bead at 2 µN/m with half-frame exposure
and 2 nm of noise, and then spoiled. The fit is told the radius and the temperature. *Held* is the share of the runs
with a value whose limits hold the true viscosity; for the power law it is G″ at 10 rad/s.
"""

import zlib
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage, signal

from benchmarks.harness import Row
from benchmarks.sampling import folded, judged, share
from benchmarks.trials import RUNS, pool
from rheotrap.analysis import AnalysisError, Conditions, Effect, Trajectory, fit
from tests.analysis.spectral import KELVIN, SAMPLES, WATER, ringing

COUNT = RUNS // 8


def lagging(memory):
    return lambda x, seed: signal.lfilter([1 - memory], [1, -memory], x, axis=0)[200:]


def shaken(*hump):
    return lambda x, seed: x + ringing((*seed, 1), len(x), *hump)


SPOILS = {
    "clean": lambda x, seed: x,
    **{f"running mean of {n}": lambda x, seed, n=n: ndimage.uniform_filter1d(x, n, axis=0) for n in (2, 3, 9)},
    **{f"exponential filter, memory {memory}": lagging(memory) for memory in (0.1, 0.3, 0.6, 0.9)},
    **{f"Gaussian of {s} frames": lambda x, seed, s=s: ndimage.gaussian_filter1d(x, s, axis=0) for s in (0.4, 2)},
    "Savitzky-Golay of 7": lambda x, seed: signal.savgol_filter(x, 7, 2, axis=0),
    "median of 3": lambda x, seed: ndimage.median_filter(x, (3, 1)),
    "Butterworth at 200 Hz": lambda x, seed: signal.sosfilt(signal.butter(4, 0.4, output="sos"), x, axis=0)[200:],
    "high-pass at 1 Hz": lambda x, seed: signal.lfilter(*signal.butter(1, 0.002, "high"), x, axis=0),
    "less a running mean of 2 s": lambda x, seed: x - ndimage.uniform_filter1d(x, 2000, axis=0),
    **{f"{size} nm at 170 Hz, Q 3": shaken(0.17, 3, size * 1e-9) for size in (1, 3, 8, 30)},
    "10 nm at 40 Hz, Q 2, pushed": shaken(0.04, 2, 10e-9, True),
    "8 nm at 380 Hz, Q 10, pushed": shaken(0.38, 10, 8e-9, True),
}
FLUIDS = {
    "water": WATER,
    "Jeffreys": SAMPLES["Jeffreys"],
    "power law": SAMPLES["power law, exponent 0.5"],
    **{f"water with inertia, {a} µm": replace(WATER, radius=a * 1e-6, density=998.0) for a in (1, 2.5)},
}
CASES = [
    *(("water", spoil) for spoil in SPOILS),
    *(
        (f, s)
        for f in ("Jeffreys", "power law")
        for s in ("clean", "running mean of 3", "high-pass at 1 Hz", "3 nm at 170 Hz, Q 3")
    ),
    *((fluid, "clean") for fluid in list(FLUIDS)[3:]),
]


@dataclass(frozen=True)
class Trial:
    fluid: str
    spoil: str

    def __call__(self, run):
        """The logarithm's error or NaN, whether it is held, the limits' half-width, and whether the rig is blamed."""
        sample, seed = FLUIDS[self.fluid], (zlib.crc32(repr(self).encode()), run)
        positions = SPOILS[self.spoil](sample.record(seed), seed)
        try:
            result = fit(Trajectory(positions, 1000.0), Conditions(sample.radius, KELVIN))
        except AnalysisError:
            return np.nan, False, np.nan, True
        flows = sample.viscosity < np.inf
        name, truth = ("viscosity", sample.viscosity) if flows else ("loss_modulus", sample.modulus(10.0).imag)
        found = result.parameters[name]
        blamed = (
            any(map(result.correction, (Effect.FILTER, Effect.DETRENDING, Effect.RESONANCE)))
            or result.goodness.p_value < 1e-3
        )
        return np.log((found.value or np.nan) / truth), found.covers(truth), found.precision or np.nan, bool(blamed)


def row_of(trial, runs):
    errors, held, widths, blamed = np.transpose(runs)
    valued = np.isfinite(errors)
    held = share(held[valued]).at_least(0.9)
    text = f"held {held}; a value in {valued.mean():.0%}"
    text += f", {np.mean(errors[valued]):+.1%} off and ±{np.nanmedian(widths):.1%} wide" if valued.any() else ""
    text += f"; the rig is blamed in {blamed.mean():.0%}"
    return (
        judged(trial.spoil, text, "≥ 90%", held, valued=valued.mean())
        if valued.any()
        else Row(trial.spoil, "no run gives a value")
    )


def run():
    with pool() as workers:
        for fluid in FLUIDS:
            trials = [Trial(*case) for case in CASES if case[0] == fluid]
            yield from folded(fluid, (row_of(t, list(workers.map(t, range(COUNT), chunksize=5))) for t in trials))

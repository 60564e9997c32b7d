"""Records that no fluid explains: filtered positions, a ringing rig, and inertia.

{COUNT} seeded runs a case of 60 s at 1 kHz, drawn from the spectrum of a 1 µm bead at 2 µN/m with half-frame exposure
and 2 nm of noise, and then spoiled. The fit is told the radius and the temperature. Some cases name another length,
or are told the exposure. *Held* is the share of the runs with a value whose limits hold the true viscosity; for the
power law it is G″ at 10 rad/s.
"""

import zlib
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import ndimage, signal

from benchmarks.harness import Row
from benchmarks.sampling import folded, judged, share
from benchmarks.trials import RUNS, pool
from rheotrap.analysis import AnalysisError, Conditions, Effect, Trajectory, fit
from tests.analysis.spectral import KELVIN, SAMPLES, WATER, aliased_ringing, ringing, swinging

COUNT = RUNS // 8


def lagging(memory):
    return lambda x, seed: signal.lfilter([1 - memory], [1, -memory], x, axis=0)[200:]


def smoothed(width):
    return lambda x, seed: ndimage.gaussian_filter1d(x, width, axis=0)


def shaken(*hump, by=ringing, along=(1, 1)):
    return lambda x, seed: x + by((*seed, 1), len(x), *hump) * along


def twice_shaken(x, seed):
    return shaken(0.09, 4, 8e-9)(shaken(0.3, 5, 6e-9)(x, (*seed, 2)), seed)


SPOILS = {
    "clean": lambda x, seed: x,
    **{f"running mean of {n}": lambda x, seed, n=n: ndimage.uniform_filter1d(x, n, axis=0) for n in (2, 3, 9)},
    **{f"exponential filter, memory {memory}": lagging(memory) for memory in (0.05, 0.07, 0.1, 0.3, 0.6, 0.9)},
    **{f"Gaussian of {s} frames": smoothed(s) for s in (0.35, 0.4, 0.45, 2)},
    "Savitzky-Golay of 7": lambda x, seed: signal.savgol_filter(x, 7, 2, axis=0),
    "median of 3": lambda x, seed: ndimage.median_filter(x, (3, 1)),
    "Butterworth at 200 Hz": lambda x, seed: signal.sosfilt(signal.butter(4, 0.4, output="sos"), x, axis=0)[200:],
    "high-pass at 1 Hz": lambda x, seed: signal.lfilter(*signal.butter(1, 0.002, "high"), x, axis=0),
    "less a running mean of 2 s": lambda x, seed: x - ndimage.uniform_filter1d(x, 2000, axis=0),
    **{f"{size} nm at 170 Hz, Q 3": shaken(0.17, 3, size * 1e-9) for size in (1, 2, 3, 8, 30)},
    "10 nm at 40 Hz, Q 2, pushed": shaken(0.04, 2, 10e-9, True),
    "8 nm at 380 Hz, Q 10, pushed": shaken(0.38, 10, 8e-9, True),
    **{f"{size} nm at 30 Hz, Q 2": shaken(0.03, 2, size * 1e-9) for size in (7, 10, 20)},
    "30 nm at 20 Hz, Q 5, pushed": shaken(0.02, 5, 30e-9, True),
    "15 nm at 450 Hz, Q 3, pushed": shaken(0.45, 3, 15e-9, True),
    "20 nm at 620 Hz, Q 4, aliased": shaken(0.62, 4, 20e-9, by=aliased_ringing),
    "10 nm at 120 Hz, Q 3, along x": shaken(0.12, 3, 10e-9, along=(1, 0)),
    "8 nm at 90 Hz and 6 nm at 300 Hz": twice_shaken,
    **{f"a swing of {size} nm, 10 cycles": shaken(10, size * 1e-9, by=swinging) for size in (6, 20)},
}
FLUIDS = {
    "water": WATER,
    "Jeffreys": SAMPLES["Jeffreys"],
    "power law": SAMPLES["power law, exponent 0.5"],
    **{f"water with inertia, {a} µm": replace(WATER, radius=a * 1e-6, density=998.0) for a in (1, 2.5)},
    **{f"water, seen by a diode of {f} Hz": replace(WATER, diode=(f, 0.3)) for f in (150, 400, 600)},
}
CASES = [
    *(("water", spoil) for spoil in SPOILS),
    *(
        (f, s)
        for f in ("Jeffreys", "power law")
        for s in ("clean", "running mean of 3", "high-pass at 1 Hz", "3 nm at 170 Hz, Q 3")
    ),
    ("Jeffreys", "a swing of 20 nm, 10 cycles"),
    *((fluid, "clean") for fluid in list(FLUIDS)[3:]),
    *(
        ("water with inertia, 1 µm", *case)
        for case in (
            ("Gaussian of 0.35 frames",),
            ("Gaussian of 0.35 frames", 60.0, 5e-4),
            ("Gaussian of 0.35 frames", 200.0),
            ("exponential filter, memory 0.05",),
            ("exponential filter, memory 0.07", 20.0),
        )
    ),
]


@dataclass(frozen=True)
class Trial:
    fluid: str
    spoil: str
    seconds: float = field(default=60.0, repr=False)
    exposure: float | None = field(default=None, repr=False)

    @property
    def name(self):
        return self.spoil + f", {self.seconds:g} s" * (self.seconds != 60) + ", exposure given" * bool(self.exposure)

    def __call__(self, run):
        """The logarithm's error or NaN, whether it is held, the limits' half-width, and whether the rig is blamed."""
        sample, seed = FLUIDS[self.fluid], (zlib.crc32(repr(self).encode()), run)
        positions = SPOILS[self.spoil](sample.record(seed, self.seconds), seed)
        try:
            result = fit(Trajectory(positions, 1000.0), Conditions(sample.radius, KELVIN, self.exposure))
        except AnalysisError:
            return np.nan, False, np.nan, True
        flows = sample.viscosity < np.inf
        name, truth = ("viscosity", sample.viscosity) if flows else ("loss_modulus", sample.modulus(10.0).imag)
        found = result.parameters[name]
        blamed = (
            any(map(result.correction, (Effect.FILTER, Effect.DETRENDING, Effect.RESONANCE, Effect.LINE)))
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
        judged(trial.name, text, "≥ 90%", held, valued=valued.mean())
        if valued.any()
        else Row(trial.name, "no run gives a value")
    )


def run():
    with pool() as workers:
        for fluid in FLUIDS:
            trials = [Trial(*case) for case in CASES if case[0] == fluid]
            yield from folded(fluid, (row_of(t, list(workers.map(t, range(COUNT), chunksize=5))) for t in trials))

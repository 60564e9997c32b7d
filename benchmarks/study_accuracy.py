"""Accuracy, coverage and model choice.

{COUNT} seeded runs a case of a 1.95 µm bead at 500 Hz on two axes, fitted with the default `auto`. η is in mPa·s and k
in µN/m. Each figure is the worst among the parameters: both stiffnesses, the viscosity and, for a Jeffreys fluid, η₀,
η₁ and τ₁. For coverage that is the one furthest from 95%, on either side. The *bound* cases last 200 s, with half-frame
exposure (given) and 2 nm of noise (not given), and compare the RMS error with the Cramér-Rao bound wherever that is
under 10%. The *coverage* cases last 200 s at k 1.4, in water and in a polymer (η₀ 1, η₁ 15, τ₁ 0.25 s), and the fit is
told only the radius, the temperature and, for the wall, the height. The *choice* cases are water that is still, drifts
by 1 nm/s, settles by 300 nm, swings by 50 nm, or wanders by 3 or 10 nm/√s.
"""

from dataclasses import replace

import numpy as np

from benchmarks.harness import headline
from benchmarks.sampling import folded, judged, resampled, rms, share, worst
from benchmarks.trials import BEAD, RUNS, Case, coverage, describe, pool, relative_errors, valued
from rheotrap.analysis import Fluid, Trajectory, cramer_rao, fit
from rheotrap.fake_hardware import Effects, Line

COUNT = RUNS // 2
WATER, POLYMER = Fluid(1e-3), Fluid.jeffreys(1e-3, 0.015, 0.25)
GRID = [
    *[(Fluid(eta), k) for eta in (1e-3, 0.03, 1.0) for k in (1e-7, 1.4e-6, 2e-5)],
    (Fluid.jeffreys(1e-3, 0.003, 0.02), 1.4e-6),
    (Fluid.jeffreys(1e-3, 0.02, 0.2), 1.4e-6),
    (Fluid.jeffreys(1e-3, 0.02, 0.2), 2e-5),
    (Fluid.jeffreys(1e-3, 0.005, 0.1), 1e-7),
    (Fluid.jeffreys(1e-3, 0.1, 1.0), 5e-6),
    (Fluid.jeffreys(0.01, 1.0, 2.0), 2e-5),
]
EVERYTHING = Effects(rotation=0.5, drift=(1e-9, 0), wander=3e-9, lines=(Line(100, 1e-8),), glitches=1e-4, dropped=0.05)
ALL_EFFECTS = "blur, noise, drift, wander, glitches, a line, lost frames, a wall and a turned trap together"
EFFECTS = {
    "none": {},
    "exposure of a whole frame": {"truth": replace(BEAD, exposure=2e-3)},
    "exposure of half a frame": {"truth": replace(BEAD, exposure=1e-3)},
    "5 nm of noise": {"truth": replace(BEAD, noise=5e-9)},
    "drift of 1 nm/s": {"effects": Effects(drift=(1e-9, 0))},
    "wander of 3 nm/√s": {"effects": Effects(wander=3e-9)},
    "ten 0.5 µm glitches": {"effects": Effects(glitches=1e-4)},
    "a 10 nm line at 100 Hz": {"effects": Effects(lines=(Line(100, 1e-8),))},
    "a 10 nm line at 360 Hz, aliased": {"effects": Effects(lines=(Line(360, 1e-8),))},
    "5% of frames dropped": {"effects": Effects(dropped=0.05)},
    "20% of frames dropped": {"effects": Effects(dropped=0.2)},
    "a wall at 5 radii": {"truth": replace(BEAD, height=9.75e-6), "told": replace(BEAD, height=9.75e-6)},
    "an elliptical trap turned by 29°": {"effects": Effects(rotation=0.5), "stiffness": (1.4e-6, 2.5e-6)},
    ALL_EFFECTS: {
        "effects": EVERYTHING,
        "stiffness": (1.4e-6, 2.5e-6),
        "truth": replace(BEAD, exposure=2e-3, noise=5e-9, height=9.75e-6),
        "told": replace(BEAD, height=9.75e-6),
    },
}
DRIFTS = {
    "no drift": lambda t: 0 * t,
    "1 nm/s": lambda t: 1e-9 * t,
    "settling by 300 nm": lambda t: 3e-7 * np.exp(-3 * t / t[-1]),
    "a 50 nm swing, 1.5 cycles in the record": lambda t: 5e-8 * np.sin(3 * np.pi * t / t[-1]),
}


class Drifting:
    def __init__(self, case, drift):
        self.case, self.drift = case, drift

    def fit(self, run):
        positions = self.case.trajectory(run).positions
        shift = DRIFTS[self.drift](np.arange(len(positions)) / self.case.rate)
        return fit(Trajectory(positions + shift[:, None] * [1.0, 0.7], self.case.rate), self.case.told)


def results_of(workers, case):
    return list(workers.map(case.fit, range(COUNT), chunksize=5))


def bound_rows(workers):
    told = replace(BEAD, exposure=1e-3)
    for fluid, k in GRID:
        case = Case(describe(fluid, k), fluid, (k, k), truth=replace(told, noise=2e-9), told=told)
        results = results_of(workers, case)
        bounds = cramer_rao(fluid, k, case.truth, case.rate, case.duration)
        errors = [
            np.divide(relative_errors(results, name, truth), bounds[name])
            for name, truth in case.parameters.items()
            if bounds[name] < 0.1
        ]
        ratio = worst(resampled(rms, these, ".2f").at_most(1.1) for these in errors)
        given = share(np.arange(COUNT) < min(map(len, errors))).at_least(0.95)
        held = coverage(results, case, 0.92, 0.98).between(0, 1)
        text = f"{ratio} × bound; a value in {given}; covers {held}"
        yield judged(case.name, text, "≤ 1.1 × bound; a value in ≥ 95%", ratio, given)


def effect_rows(workers):
    for name, changes in EFFECTS.items():
        texts, shares, given = [], [], []
        for kind, fluid in (("water", WATER), ("polymer", POLYMER)):
            case = Case(name, fluid, **changes)
            results = results_of(workers, case)
            shares.append(coverage(results, case, 0.92, 0.98))
            given.append(valued(results, case))
            texts.append(f"{kind} covers {shares[-1]} (a value in {given[-1]:.0%})")
        yield headline(judged(name, "; ".join(texts), "92% to 98%", *shares, valued=min(given)), name == ALL_EFFECTS)


def choice_rows(workers):
    for duration in (20.0, 200.0):
        water = Case("", WATER, duration=duration, truth=replace(BEAD, exposure=1e-3, noise=3e-9))
        trials = {name: Drifting(water, name) for name in DRIFTS}
        trials |= {f"wander of {w} nm/√s": replace(water, effects=Effects(wander=w * 1e-9)) for w in (3, 10)}
        called = {
            name: share([result.model != "newtonian" for result in results_of(workers, trial)]).below(0.02)
            for name, trial in trials.items()
        }
        name = max(called, key=lambda name: called[name].value)
        text = f"{called[name]} called viscoelastic" + f" ({name})" * (called[name].value > 0)
        yield judged(f"choice: the worst of six, {duration:g} s", text, "< 2%", called[name])


def run():
    with pool() as workers:
        yield from folded("bound", bound_rows(workers))
        yield from folded("coverage", effect_rows(workers))
        yield from choice_rows(workers)

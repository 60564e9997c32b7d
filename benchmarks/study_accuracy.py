"""Accuracy, coverage and model choice.

200 seeded runs a case (half of `RHEOTRAP_RUNS`) of a 1.95 µm bead at 500 Hz on two axes, fitted with the default
`auto`. η is in mPa·s and k in µN/m. Ranges run over the parameters: both stiffnesses, the viscosity and, for a
Jeffreys fluid, η₀, η₁ and τ₁. A parameter that the chosen model lacks counts as not covered. Each target allows 2.58
standard errors of the sampling. The *bound* cases last 200 s, with half-frame exposure (given) and 2 nm of noise (not
given), and compare the RMS error with the Cramér-Rao bound wherever that is under 10%. The *effect* cases last 200 s
at k 1.4, and the fit is told only the radius, the temperature and, for the wall, the height. The *choice* cases are
water.
"""

import math
from dataclasses import replace

import numpy as np

from benchmarks.harness import Row
from benchmarks.trials import BEAD, CHANCE, RUNS, Case, coverage, describe, pool, rms_error, span, within
from rheotrap.analysis import Fluid, Trajectory, cramer_rao, fit
from rheotrap.fake_hardware import Effects, Line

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
    "all together": {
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
    return list(workers.map(case.fit, range(RUNS // 2), chunksize=20))


def bound_rows(workers):
    told = replace(BEAD, exposure=1e-3)
    for fluid, k in GRID:
        case = Case(describe(fluid, k), fluid, (k, k), truth=replace(told, noise=2e-9), told=told)
        results = results_of(workers, case)
        bounds = cramer_rao(fluid, k, case.truth, case.rate, case.duration)
        errors = {
            name: rms_error(results, name, truth) for name, truth in case.parameters.items() if bounds[name] < 0.1
        }
        ratios = [error / bounds[name] for name, (error, _) in errors.items()]
        given = min(share for _, share in errors.values())
        text = f"{span(ratios, '.2f')} × bound; covers {span(coverage(results, case).values(), '.1%')}"
        text += "" if given == 1 else f"; a value in {given:.1%} of runs"
        met = max(ratios) <= 1.1 * (1 + CHANCE / math.sqrt(RUNS)) and given >= 0.95
        yield Row(f"bound: {case.name}", text, "≤ 1.1 × bound", met)


def effect_rows(workers):
    for name, changes in EFFECTS.items():
        for kind, fluid in (("water", WATER), ("η₁ 15, τ₁ 0.25 s", POLYMER)):
            case = Case(name, fluid, **changes)
            shares = coverage(results_of(workers, case), case).values()
            met = all(within(share, 0.92, 0.98, RUNS // 2) for share in shares)
            yield Row(f"effect: {name} ({kind})", f"covers {span(shares, '.1%')}", "92% to 98%", met)


def choice_rows(workers):
    for duration in (20.0, 200.0):
        water = Case("", WATER, duration=duration, truth=replace(BEAD, exposure=1e-3, noise=3e-9))
        trials = {name: Drifting(water, name) for name in DRIFTS}
        trials |= {f"wander of {w} nm/√s": replace(water, effects=Effects(wander=w * 1e-9)) for w in (3, 10)}
        for name, trial in trials.items():
            share = np.mean([result.model != "newtonian" for result in results_of(workers, trial)])
            yield Row(
                f"choice: {name}, {duration:g} s",
                f"{share:.1%} called viscoelastic",
                "< 2%",
                within(share, 0, 0.02, RUNS // 2),
            )


def run():
    with pool() as workers:
        for rows in (bound_rows, effect_rows, choice_rows):
            yield from rows(workers)

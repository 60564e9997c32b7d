"""Many seeded measurements of a simulated bead, and how their results compare with the truth."""

import math
import multiprocessing
import os
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.harness import Row
from rheotrap.analysis import Conditions, Fluid, fit
from rheotrap.fake_hardware import Effects, simulate

RUNS = int(os.environ.get("RHEOTRAP_RUNS", "400"))
CHANCE = 2.58
"""Standard errors of the sampling that a figure is allowed."""
BEAD = Conditions(radius=1.95e-6, temperature=295.15)


@dataclass(frozen=True)
class Case:
    name: str
    fluid: Fluid
    stiffness: tuple[float, float] = (1.4e-6, 1.4e-6)
    duration: float = 200.0
    rate: float = 500.0
    truth: Conditions = BEAD
    told: Conditions = BEAD
    effects: Effects = field(default_factory=Effects)

    def seed(self, run):
        return zlib.crc32(repr(replace(self, name="")).encode()), run

    def trajectory(self, run):
        return simulate(self.fluid, self.stiffness, self.truth, self.rate, self.duration, self.seed(run), self.effects)

    def fit(self, run):
        return fit(self.trajectory(run), self.told)

    @property
    def parameters(self):
        values = {"stiffness_x": self.stiffness[0], "stiffness_y": self.stiffness[1], "viscosity": self.fluid.viscosity}
        for mode in self.fluid.modes:
            values["solvent_viscosity"] = self.fluid.solvent_viscosity
            values |= {"polymer_viscosity": mode.viscosity, "relaxation_time": mode.relaxation_time}
        return values


def describe(fluid, stiffness):
    modes = "".join(f", η₁ {m.viscosity * 1e3:g}, τ₁ {m.relaxation_time:g} s" for m in fluid.modes)
    return f"η{'₀' * bool(modes)} {fluid.solvent_viscosity * 1e3:g}{modes}, k {stiffness * 1e6:g}"


def pool():
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"))


def coverage(results, case):
    """By parameter. A parameter that the chosen model lacks counts as missed."""
    return {
        name: float(np.mean([name in r.parameters and r.parameters[name].covers(truth) for r in results]))
        for name, truth in case.parameters.items()
    }


def rms_error(results, name, truth):
    """Relative, over the runs that give a value, and the share of runs that do."""
    values = [r.parameters[name].value for r in results if name in r.parameters and r.parameters[name].value]
    return math.sqrt(np.mean((np.array(values) / truth - 1) ** 2)), len(values) / len(results)


def within(share, low, high, runs):
    """Whether a share could lie from `low` to `high`, given the sampling error of so many runs."""
    return (
        low - CHANCE * math.sqrt(low * (1 - low) / runs) <= share <= high + CHANCE * math.sqrt(high * (1 - high) / runs)
    )


def share_row(case, share, runs, low, high=1.0):
    """A share of runs with its sampling error. The target is met only if the share itself is within it."""
    target = f"≥ {low:.0%}" if high == 1 else f"< {high:.0%}" if not low else f"{low:.0%} to {high:.0%}"
    met = low <= share <= high if low else share < high
    return Row(case, f"{share:.1%} ± {math.sqrt(share * (1 - share) / runs):.1%}", target, met)


def span(values, form):
    low, high = format(min(values), form), format(max(values), form)
    return low if low == high else f"{low} to {high}"

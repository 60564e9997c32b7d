"""Many seeded measurements of a simulated bead, and how their results compare with the truth."""

import math
import multiprocessing
import os
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace

from benchmarks.sampling import share, worst
from rheotrap.analysis import Conditions, Fluid, fit
from rheotrap.fake_hardware import Effects, simulate

RUNS = int(os.environ.get("RHEOTRAP_RUNS", "400"))
WORKERS = int(os.environ.get("RHEOTRAP_WORKERS", "0")) or None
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
    return ProcessPoolExecutor(WORKERS, mp_context=multiprocessing.get_context("spawn"))


def coverage(results, case, low, high=math.inf):
    """Over all runs, for the parameter that fares worst. One that a result lacks, or has no limits for, is not held."""
    return worst(
        share([name in r.parameters and r.parameters[name].covers(truth) for r in results]).between(low, high)
        for name, truth in case.parameters.items()
    )


def relative_errors(results, name, truth):
    """Of the runs that give a value."""
    return [r.parameters[name].value / truth - 1 for r in results if name in r.parameters and r.parameters[name].value]


def valued(results, case):
    """The share of runs with a value, for the parameter that has one least often."""
    return min(len(relative_errors(results, *parameter)) for parameter in case.parameters.items()) / len(results)

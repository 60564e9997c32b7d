"""Stopping.

{COUNT} seeded runs a case of a 1.95 µm bead at 500 Hz, with half-frame exposure (given) and 2 nm of noise (not given).
The live estimator, with its defaults, is asked whether to stop after 5 s, and again after half of the wait that it
foresees, but no sooner than 3% and no later than 100% more of the record. Coverage is that of the least covered
parameter at the stop. η is in mPa·s and k in µN/m. The conventional fit is the slope of ln A(τ) from 1 to 1/e, on ideal
traces (no blur, no noise) that are ten times as long as ours. The time that it needs for our RMS error follows from its
error falling as 1/√T.
"""

from dataclasses import replace

import numpy as np

from benchmarks.sampling import Figure, judged, mean
from benchmarks.trials import BEAD, RUNS, Case, coverage, describe, pool, relative_errors, valued
from rheotrap.analysis import Fluid, LiveEstimator, Outlook, StoppingRule, plan
from rheotrap.analysis.acf import log_slope
from rheotrap.fake_hardware import BeadMotion, Effects

COUNT = RUNS // 4
TOLD = replace(BEAD, exposure=1e-3)
FLUIDS = [
    (Fluid(1e-3), 1.4e-6, Effects()),
    (Fluid(1e-3), 1.4e-6, Effects(drift=(1e-9, 0), wander=3e-9)),
    (Fluid(0.01), 2e-6, Effects()),
    (Fluid(1.0), 2e-5, Effects()),
    (Fluid.jeffreys(1e-3, 0.003, 0.02), 1.4e-6, Effects()),
    (Fluid.jeffreys(1e-3, 0.02, 0.2), 1.4e-6, Effects()),
    (Fluid.jeffreys(1e-3, 0.02, 2.0), 1.4e-6, Effects()),
]


class Run:
    def __init__(self, case):
        self.case = case

    def until_stopped(self, run):
        case = self.case
        motion = BeadMotion(case.fluid, case.stiffness, case.truth, case.rate, case.seed(run), case.effects)
        estimator, frames = LiveEstimator(case.rate, case.told), 0
        more = round(5 * case.rate)
        while True:
            estimator.extend(motion.next(more))
            frames += more
            result, verdict = estimator.check(StoppingRule())
            if verdict.outlook is not Outlook.WAIT:
                return result, verdict.outlook is Outlook.DONE
            more = round(
                np.clip(0.5 * (verdict.time_left or 0.5 * frames / case.rate) * case.rate, 0.03 * frames, frames)
            )

    def conventional(self, run):
        """The relative error of the viscosity."""
        case = self.case
        (decay,), (variance,) = log_slope(case.trajectory(run).positions[None], case.rate)
        return case.told.thermal_energy / variance / decay / case.told.drag_per_viscosity / case.fluid.viscosity - 1


def run():
    with pool() as workers:
        for fluid, k, effects in FLUIDS:
            name = describe(fluid, k) + ", with drift and wander" * (effects != Effects())
            case = Case(name, fluid, (k, k), truth=replace(TOLD, noise=2e-9), told=TOLD, effects=effects)
            results, done = zip(*workers.map(Run(case).until_stopped, range(COUNT)), strict=True)
            held = coverage(results, case, 0.9)
            stop = float(np.median([result.duration for result in results]))
            text = f"covers {held} (a value in {valued(results, case):.0%}); median stop {stop:,.0f} s"
            text += f" (`plan`: {plan(fluid, k, case.truth, case.rate).duration:,.0f} s)"
            text += "" if all(done) else f"; gave up in {1 - np.mean(done):.1%}"
            yield judged(name, text, "≥ 90%", held)
            if not fluid.modes and effects == Effects():
                yield conventional_row(workers, case, results)


def conventional_row(workers, case, results):
    runs, ideal = len(results), replace(BEAD, exposure=0.0, noise=0.0, fluid_density=0.0)
    ideal_case = replace(case, truth=ideal, told=ideal)
    ideal_results = [result for result, _ in workers.map(Run(ideal_case).until_stopped, range(runs), chunksize=5)]
    longer = 10 * float(np.median([result.duration for result in results]))
    errors = workers.map(Run(replace(ideal_case, duration=longer)).conventional, range(runs), chunksize=5)
    theirs = mean(np.square(list(errors)) * longer)

    def sooner(these):
        ours = mean(np.square(relative_errors(these, "viscosity", case.fluid.viscosity)))
        ratio = theirs.value / ours.value / np.mean([result.duration for result in these])
        return Figure(ratio, ratio * np.hypot(theirs.error / theirs.value, ours.error / ours.value), ".1f").at_least(5)

    alike, real = sooner(ideal_results), sooner(results)
    text = f"{alike} times sooner on ideal traces; {real} if ours alone has blur and unknown noise"
    return judged(f"{case.name}: beside the conventional fit", text, "≥ 5", alike, real)

"""Stopping.

100 seeded runs a case (a quarter of `RHEOTRAP_RUNS`) of a 1.95 µm bead at 500 Hz, with half-frame exposure (given) and
2 nm of noise (not given). The live estimator, with its defaults, is asked whether to stop each time the record has
grown by 3% (25% after the first minute while the stop is far off), and every parameter's interval at that moment is
compared with the truth. η is in mPa·s and k in µN/m. The conventional fit is the slope of ln A(τ) from 1 to 1/e, on
traces without blur or noise that are ten times as long as ours; the time that it needs for our RMS error follows from
its error falling as 1/√T.
"""

from dataclasses import replace

import numpy as np

from benchmarks.harness import Row
from benchmarks.trials import BEAD, RUNS, Case, coverage, describe, pool, rms_error, span, within
from rheotrap.analysis import Fluid, LiveEstimator, Outlook, StoppingRule, plan
from rheotrap.analysis.acf import log_slope
from rheotrap.fake_hardware import BeadMotion, Effects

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
        distant = False
        while True:
            more = max(250, round(frames * (0.25 if distant else 0.03)))
            estimator.extend(motion.next(more))
            frames += more
            result, verdict = estimator.check(StoppingRule())
            if verdict.outlook is not Outlook.WAIT:
                return result, verdict.outlook is Outlook.DONE
            distant = frames > 60 * case.rate and 0 < verdict.progress < 0.4

    def conventional(self, run):
        """The relative error of the viscosity."""
        case = self.case
        (decay,), (variance,) = log_slope(case.trajectory(run).positions[None], case.rate)
        return case.told.thermal_energy / variance / decay / case.told.drag_per_viscosity / case.fluid.viscosity - 1


def run():
    runs = RUNS // 4
    with pool() as workers:
        for fluid, k, effects in FLUIDS:
            name = describe(fluid, k) + ", with drift and wander" * (effects != Effects())
            case = Case(name, fluid, (k, k), truth=replace(TOLD, noise=2e-9), told=TOLD, effects=effects)
            results, done = zip(*workers.map(Run(case).until_stopped, range(runs), chunksize=5), strict=True)
            shares = coverage(results, case).values()
            stop = float(np.median([result.duration for result in results]))
            text = f"covers {span(shares, '.1%')}; median stop {stop:,.0f} s"
            text += f" (`plan`: {plan(fluid, k, case.truth, case.rate).duration:,.0f} s)"
            text += "" if all(done) else f"; gave up in {1 - np.mean(done):.1%}"
            yield Row(name, text, "≥ 90%", all(within(share, 0.9, 1, runs) for share in shares))
            if not fluid.modes and effects == Effects():
                yield from conventional_rows(workers, case, results)


def conventional_rows(workers, case, results):
    runs, ideal = len(results), replace(BEAD, exposure=0.0, noise=0.0, fluid_density=0.0)
    ideal_case = replace(case, truth=ideal, told=ideal)
    ideal_results = [result for result, _ in workers.map(Run(ideal_case).until_stopped, range(runs), chunksize=5)]
    longer = 10 * float(np.median([result.duration for result in results]))
    errors = workers.map(Run(replace(ideal_case, duration=longer)).conventional, range(runs), chunksize=5)
    theirs = np.mean(np.square(list(errors))) * longer
    for name, these in (("both on ideal traces", ideal_results), ("ours with blur and unknown noise", results)):
        error = rms_error(these, "viscosity", case.fluid.viscosity)[0]
        sooner = theirs / error**2 / np.mean([result.duration for result in these])
        text = f"{sooner:,.1f}× sooner, at {error:.1%}"
        yield Row(f"{case.name}: beside the conventional fit, {name}", text, "≥ 5×", sooner >= 5)

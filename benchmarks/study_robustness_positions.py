"""Lost frames, and what stands in their place.

Records of 16,000 frames lose a share of them, from harmless to ruinous, and are fitted with the default settings. The
runs of each case take four set-ups in turn, all with a 1 µm bead in a trap of 2 µN/m: water at 500 Hz, water at 100 Hz
(where successive frames are nearly independent), 20 mPa·s at 500 Hz, and a Jeffreys fluid (1 and 5 mPa·s, 0.05 s) at
500 Hz. Half of them are rounded to 0.1 nm. Each figure is the share of runs whose 95% limits hold the truth, for the
worst of the two stiffnesses and the viscosity, among the runs that give that quantity a value. A refused run does not
count as holding the truth: it is left out, and the share of those is in brackets. The target allows 2.58 standard
errors of the sampling. A clean record counts as touched if it is refused, widened, or has rows taken for made up.
"""

import os
import zlib

import numpy as np

from benchmarks.harness import Row
from benchmarks.trials import pool, within
from rheotrap.analysis import AnalysisError, Conditions, Fluid, Trajectory, fit
from rheotrap.analysis.notices import Effect
from rheotrap.fake_hardware import simulate
from tests.analysis.lost_frames import FILLINGS, LOSSES, spoiled

RUNS = int(os.environ.get("RHEOTRAP_RUNS", "100"))
FRAMES, STIFFNESS = 16_000, 2e-6
SET_UPS = (Fluid(1e-3), 500), (Fluid(1e-3), 100), (Fluid(20e-3), 500), (Fluid.jeffreys(1e-3, 5e-3, 0.05), 500)
RANDOM = ("at random", "in bursts")
EMPTY, DELETED = "left empty", "deleted"
CASES = [
    *(("at random", filling, (0.002, 0.03, 0.3)) for filling in FILLINGS if filling != DELETED),
    *((loss, EMPTY, (0.001, 0.005, 0.02, 0.04, 0.2)) for loss in LOSSES if loss not in RANDOM),
    *(("in bursts", filling, (0.03, 0.3)) for filling in ("written as 0,0", "held", "interpolated")),
    *(("at one edge", filling, (0.005, 0.04, 0.2)) for filling in ("written as 0,0", "held", "interpolated")),
    *((loss, DELETED, (0.005, 0.02, 0.04, 0.2)) for loss in ("at one edge", "at both edges", "outside a circle")),
    ("at a soft, slanted edge", DELETED, (0.005, 0.04)),
]


def trial(task):
    """Whether each quantity's limits hold the truth (NaN without a value), whether it was refused, and if touched."""
    loss, filling, share, run = task
    (fluid, rate), seed = SET_UPS[run % len(SET_UPS)], zlib.crc32(repr(task).encode())
    told = Conditions(radius=1e-6, temperature=295.0, exposure=0.3 / rate)
    truth = Conditions(radius=1e-6, temperature=295.0, exposure=0.3 / rate, noise=1e-9)
    positions = simulate(fluid, STIFFNESS, truth, rate, FRAMES / rate, seed).positions
    rounding = 1e-10 * (run // len(SET_UPS) % 2)
    positions = spoiled(positions, loss, share, filling, np.random.default_rng((seed, 1)), rounding)
    try:
        result = fit(Trajectory(positions, rate), told)
    except AnalysisError:
        return np.nan, np.nan, np.nan, True, True
    truths = {"stiffness_x": STIFFNESS, "stiffness_y": STIFFNESS, "viscosity": fluid.viscosity}
    found = ((result.parameters.get(name), value) for name, value in truths.items())
    held = [estimate.covers(value) if estimate and estimate.value else np.nan for estimate, value in found]
    made_up = result.correction(Effect.FILLERS) or result.correction(Effect.INTERPOLATED)
    return *held, False, bool(result.conditions.gain_uncertainty or made_up)


def run():
    with pool() as workers:

        def outcomes(loss, filling, share, runs):
            tasks = [(loss, filling, share, run) for run in range(runs)]
            return np.array(list(workers.map(trial, tasks, chunksize=10)), float)

        for name, loss, share in (("no frame", RANDOM[0], 0), *((f"5% {loss}", loss, 0.05) for loss in RANDOM)):
            table = outcomes(loss, EMPTY, share, 6 * RUNS)
            touched, held = table[:, 4].mean(), np.nanmean(table[:, :3], axis=0).min()
            measured = f"{touched:.1%} of {len(table)} touched; {held:.0%} hold"
            yield Row(f"clean, {name} lost", measured, "< 1% touched", bool(touched < 0.01))
        for loss, filling, shares in CASES:
            cells, met = [], True
            for share in shares:
                table = outcomes(loss, filling, share, RUNS)
                given = [column[~np.isnan(column)] for column in table[:, :3].T if not np.isnan(column).all()]
                met &= all(within(column.mean(), 0.9, 1.0, len(column)) for column in given)
                held = f"{min(column.mean() for column in given):.0%}" if given else "no value"
                refused = f" ({table[:, 3].mean():.0%} refused)" if table[:, 3].any() else ""
                cells.append(f"{100 * share:g}% lost: {held}{refused}")
            yield Row(f"lost {loss}, {filling}", "; ".join(cells), "≥ 90%", bool(met))

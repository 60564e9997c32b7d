"""Lost frames, and what stands in their place.

{COUNT} records a case, of 16,000 frames, lose a share of them, from harmless to ruinous, and are fitted with the
default settings. The runs of each case take four set-ups in turn, all with a 1 µm bead in a trap of 2 µN/m: water at
500 Hz, water at 100 Hz (where successive frames are nearly independent), 20 mPa·s at 500 Hz, and a Jeffreys fluid (1
and 5 mPa·s, 0.05 s) at 500 Hz. Half of them are rounded to 0.1 nm. Each figure is the share of runs whose 95% limits
hold the truth, for the worst of the two stiffnesses and the viscosity, among the runs that give that quantity a value.
A refused run does not count as holding the truth: it is left out, and the share of runs with a value is in brackets
unless all have one. A clean record counts as touched if it is refused, widened, or has rows taken for made up.
"""

import zlib

import numpy as np

from benchmarks.harness import Row
from benchmarks.sampling import NOTHING, folded, judged, share, worst
from benchmarks.trials import RUNS, pool
from rheotrap.analysis import AnalysisError, Conditions, Fluid, Trajectory, fit
from rheotrap.analysis.notices import Effect
from rheotrap.fake_hardware import simulate
from tests.analysis.lost_frames import CENTRES, FILLINGS, LOSSES, spoiled

COUNT = RUNS // 4
FRAMES, STIFFNESS = 16_000, 2e-6
SET_UPS = (Fluid(1e-3), 500), (Fluid(1e-3), 100), (Fluid(20e-3), 500), (Fluid.jeffreys(1e-3, 5e-3, 0.05), 500)
RANDOM = ("at random", "in bursts")
EMPTY, DELETED, ONE_AXIS = "left empty", "deleted", "at random from one axis"
APART = ", each axis apart"
CASES = [
    *(("at random", filling, (0.002, 0.03, 0.3)) for filling in FILLINGS if filling not in (DELETED, *CENTRES)),
    *((loss, filling, (0.03, 0.2)) for loss in RANDOM for filling in CENTRES),
    *(("in bursts", f"filled by {how}", (0.03, 0.2)) for how in ("a mean of 25", "a spline", "pchip")),
    *((f"{loss}{APART}", f"filled by {how}", (0.05,)) for loss in RANDOM for how in ("a median of 21", "a spline")),
    *((loss, EMPTY, (0.001, 0.005, 0.02, 0.04, 0.2)) for loss in LOSSES if loss not in RANDOM),
    *(("in bursts", filling, (0.03, 0.3)) for filling in ("written as 0,0", "held", "interpolated")),
    *(("at one edge", filling, (0.005, 0.04, 0.2)) for filling in ("written as 0,0", "held", "interpolated")),
    *((loss, DELETED, (0.005, 0.02, 0.04, 0.2)) for loss in ("at one edge", "at both edges", "outside a circle")),
    *((loss, DELETED, (0.005, 0.01, 0.02, 0.04, 0.15)) for loss in ("at a soft, slanted edge", "at a soft rim")),
    *((ONE_AXIS, f"filled by a mean of {rows}", (0.01, 0.03, 0.1)) for rows in ("5", "25", "the last 40")),
]


def trial(task):
    """Whether each quantity's limits hold the truth (NaN without a value), and whether the record was touched."""
    loss, filling, lost, run = task
    (fluid, rate), seed = SET_UPS[run % len(SET_UPS)], zlib.crc32(repr(task).encode())
    told = Conditions(radius=1e-6, temperature=295.0, exposure=0.3 / rate)
    truth = Conditions(radius=1e-6, temperature=295.0, exposure=0.3 / rate, noise=1e-9)
    positions = simulate(fluid, STIFFNESS, truth, rate, FRAMES / rate, seed).positions
    if loss == ONE_AXIS:
        positions, loss = positions[:, :1], RANDOM[0]
    rounding = 1e-10 * (run // len(SET_UPS) % 2)
    parts, rng = np.hsplit(positions, 2) if APART in loss else [positions], np.random.default_rng((seed, 1))
    positions = np.hstack([spoiled(part, loss.removesuffix(APART), lost, filling, rng, rounding) for part in parts])
    try:
        result = fit(Trajectory(positions, rate), told)
    except AnalysisError:
        return np.nan, np.nan, np.nan, True
    truths = {"stiffness_x": STIFFNESS, "stiffness_y": STIFFNESS, "viscosity": fluid.viscosity}
    found = ((result.parameters.get(name), value) for name, value in truths.items())
    held = [estimate.covers(value) if estimate and estimate.value else np.nan for estimate, value in found]
    made_up = result.correction(Effect.FILLERS) or result.correction(Effect.INTERPOLATED)
    return *held, bool(result.conditions.gain_uncertainty or made_up)


def least_held(table):
    """Over the quantities that any run gives a value, with its words for the page. None if there is none."""
    given = [column[~np.isnan(column)] for column in table[:, :3].T]
    if not any(map(len, given)):
        return None, "no value"
    held, valued = (
        worst(share(column).at_least(0.9) for column in given if len(column)),
        min(map(len, given)) / len(table),
    )
    return held, f"{held}" + f" (a value in {valued:.0%})" * (valued < 1)


def run():
    with pool() as workers:

        def outcomes(loss, filling, lost, runs):
            tasks = [(loss, filling, lost, run) for run in range(runs)]
            return np.array(list(workers.map(trial, tasks, chunksize=10)), float)

        for name, loss, lost in (("no frame", RANDOM[0], 0), *((f"5% {loss}", loss, 0.05) for loss in RANDOM)):
            table = outcomes(loss, EMPTY, lost, 6 * COUNT)
            touched, (held, words) = share(table[:, 3]).below(0.01), least_held(table)
            text = f"{touched} of {len(table)} touched; held {words}"
            yield judged(f"clean, {name} lost", text, "< 1%; ≥ 90%", touched, held or NOTHING)

        def swept(loss, filling, shares):
            tables = {lost: outcomes(loss, filling, lost, COUNT) for lost in shares}
            found = {lost: least_held(table) for lost, table in tables.items()}
            text = "; ".join(f"{100 * lost:g}% lost: {words}" for lost, (_, words) in found.items())
            case, figures = f"{loss}, {filling}", [held for held, _ in found.values() if held]
            quantities = [0, 2] if loss == ONE_AXIS else [0, 1, 2]
            valued = min(np.isfinite(table[:, quantities]).mean() for table in tables.values())
            return judged(case, text, "≥ 90%", *figures, valued=valued) if figures else Row(case, text)

        yield from folded("lost", (swept(*case) for case in CASES))

"""Knocks, slow moves, and positions that were filtered.

{COUNT} records a case are fitted with the default settings, and judged as those with lost frames are, with the moduli
at one frequency among the quantities. In the rows on moves, the stage, the trap or the camera moves once during 60 s at
500 Hz. A Hampel filter acts on such a record of water, and its strength is its rows and the standard deviations that it
lets pass. The tracks of free beads, at 25 Hz, pass through a filter whose strength is its α and β, its frames and
order, or its order and share of the band. The share with a value is that of the quantity that has one least often,
among those that ever have.
"""

import zlib
from dataclasses import replace

import numpy as np

from benchmarks.harness import Row
from benchmarks.sampling import folded, judged, share, worst
from benchmarks.study_robustness_positions import least_held
from benchmarks.trials import RUNS, pool
from rheotrap.analysis import AnalysisError, Caveat, Conditions, Effect, Trajectory, fit
from rheotrap.analysis.free_beads import fit_free_beads
from tests.analysis import free_tables, moves
from tests.analysis.driven import POLYMER
from tests.analysis.lost_frames import despiked
from tests.analysis.spectral import KELVIN, SAMPLES, WATER

COUNT = RUNS // 8
FLUIDS = {
    "water": WATER,
    "a polymer": POLYMER,
    "a gel": SAMPLES["actin gel"],
    "a power law": SAMPLES["power law, exponent 0.5"],
}
*KNOCKS, SLOW = moves.COURSES
MOVES = [
    *(("a gel", "stage", course, (0.03, 0.1, 0.3, 2)) for course in KNOCKS),
    ("a gel", "camera", "a jump", (0.03, 0.1, 2)),
    *((fluid, "stage", "a jump that rings", (0.1, 0.3, 2)) for fluid in FLUIDS if fluid != "a gel"),
    *((fluid, "stage", SLOW, (0.1, 0.5, 2, 8)) for fluid in FLUIDS),
    *((fluid, "trap", SLOW, (0.03, 0.1, 0.3, 1)) for fluid in FLUIDS),
]
FILTERS = {
    moves.alpha_beta: [(0.95, 0.3), (0.9, 0.35), (0.85, 0.6), (0.8, 0.2), (0.5, 0.1), (0.3, 0.05), (0.15, 0.01)],
    moves.exponential: [(0.95,), (0.9,), (0.85,), (0.7,), (0.4,), (0.15,)],
    moves.running_mean: [(2,), (3,), (9,)],
    moves.savitzky_golay: [(7, 4), (5, 2), (21, 3)],
    moves.gaussian: [(0.4,), (0.5,), (0.7,), (2,)],
    moves.butterworth: [(2, 0.9), (2, 0.4), (4, 0.15)],
}
MEDIA = {"water": free_tables.WATER, "a polymer": free_tables.POLYMER, "a power law": free_tables.POWER_LAW}
TABLES = (60, 100), (3, 3000)
HAMPEL = (7, 3), (21, 3), (21, 2), (101, 3)


def _held(result, truths):
    found = ((result.parameters.get(name), truth) for name, truth in truths.items())
    return [
        estimate.covers(truth) if estimate and estimate.value and truth < np.inf else np.nan
        for estimate, truth in found
    ]


def moved_trial(task):
    """Whether each quantity's limits hold the truth (NaN without a value), and whether the record was touched."""
    fluid, mover, course, micrometres, _ = task
    sample = FLUIDS[fluid]
    positions = moves.moved(sample, course, 1e-6 * micrometres, zlib.crc32(repr(task).encode()), mover=mover)
    told, modulus = Conditions(sample.radius, KELVIN, 1e-3, fluid_density=0), sample.modulus(10.0)
    truths = {"loss_modulus": modulus.imag, "viscosity": sample.viscosity, "stiffness_x": sample.stiffness}
    if fluid == "a gel":
        # Only a calibration tells its plateau from the trap.
        told = replace(told, stiffness=sample.stiffness)
        truths = {
            "loss_modulus": modulus.imag,
            "storage_modulus": modulus.real,
            "plateau_modulus": sample.modulus(0).real,
        }
    result = fit(Trajectory(positions, moves.RATE), told)
    return *_held(result, truths), bool(result.warning(Caveat.JOLTED) or result.correction(Effect.KNOCKS))


def smoothed_trial(task):
    """Likewise."""
    name, size, kind, strength, _ = task
    medium, seed = MEDIA[name], zlib.crc32(repr(task).encode())
    columns = moves.smoothed(medium, *size, seed, getattr(moves, kind)(*strength))
    try:
        result = fit_free_beads(*columns, free_tables.RATE, Conditions(free_tables.RADIUS, KELVIN, frequency=2.0))
    except AnalysisError:
        return np.nan, np.nan, np.nan, True
    modulus = medium.modulus(2.0)
    truths = {"loss_modulus": modulus.imag, "viscosity": medium.viscosity, "storage_modulus": modulus.real or np.inf}
    return *_held(result, truths), bool(result.correction(Effect.FILTER))


def despiked_trial(task):
    """Likewise."""
    last_digit, rows, deviations, _ = task
    positions = moves.moved(WATER, SLOW, 0, zlib.crc32(repr(task).encode()))
    positions = despiked(np.round(positions / last_digit) * last_digit, rows, deviations)
    try:
        result = fit(Trajectory(positions, moves.RATE), Conditions(WATER.radius, KELVIN, 1e-3, fluid_density=0))
    except AnalysisError:
        return np.nan, np.nan, np.nan, True
    truths = {"viscosity": WATER.viscosity, "stiffness_x": WATER.stiffness, "stiffness_y": WATER.stiffness}
    return *_held(result, truths), bool(result.correction(Effect.DESPIKING))


def _least_held(table):
    """Without the quantities that this fluid does not have, or that its records never give."""
    given = np.isfinite(table[:, :3]).any(axis=0)
    return least_held(table[:, np.resize(np.flatnonzero(given), 3)] if given.any() else table)


def _swept(case, tables):
    found = {strength: _least_held(table) for strength, table in tables.items()}
    text = "; ".join(f"{strength}: {words}" for strength, (_, words) in found.items())
    figures = [held for held, _ in found.values() if held]
    valued = min(np.isfinite(table[:, :3]).any(axis=1).mean() for table in tables.values())
    return judged(case, text, "≥ 90%", *figures, valued=valued) if figures else Row(case, text)


def rows(workers):
    def outcomes(trial, *case, runs=COUNT):
        return np.array(list(workers.map(trial, [(*case, run) for run in range(runs)], chunksize=10)), float)

    def clean(case, tables):
        touched = share(np.vstack(tables)[:, 3]).below(0.01)
        held = worst(least_held(table)[0] for table in tables)
        return judged(f"clean, {case}", f"{touched} touched; held {held}", "< 1%; ≥ 90%", touched, held)

    def move(fluid, mover, course, distances):
        tables = {f"{one:g} µm": outcomes(moved_trial, fluid, mover, course, one) for one in distances}
        return _swept(f"{course}, of the {mover} in {fluid}", tables)

    def smoothing(name, size, kind, strengths):
        tables = {", ".join(map(str, one)): outcomes(smoothed_trial, name, size, kind, one) for one in strengths}
        return _swept(f"{kind.replace('_', ' ')}, {size[0]} tracks of {size[1]:,} frames in {name}", tables)

    yield clean("nothing moved", [outcomes(moved_trial, fluid, "stage", SLOW, 0, runs=2 * COUNT) for fluid in FLUIDS])
    yield from folded("moved", (move(*case) for case in MOVES))
    for nanometres in (0.01, 1):
        tables = {f"{one[0]}, {one[1]}": outcomes(despiked_trial, 1e-9 * nanometres, *one) for one in HAMPEL}
        yield _swept(f"a Hampel filter on water, rounded to {nanometres:g} nm", tables)
    plain = [(name, size, "exponential", (1,)) for name in MEDIA for size in TABLES]
    yield clean("free beads", [outcomes(smoothed_trial, *case, runs=2 * COUNT) for case in plain])
    cases = [("water", size, kind.__name__, strengths) for kind, strengths in FILTERS.items() for size in TABLES]
    cases += [(name, TABLES[0], "alpha_beta", [(0.85, 0.6), (0.5, 0.1)]) for name in list(MEDIA)[1:]]
    yield from folded("free beads smoothed", (smoothing(*case) for case in cases))


def run():
    with pool() as workers:
        yield from rows(workers)

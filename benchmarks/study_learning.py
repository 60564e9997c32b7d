"""The network, viscosity against time, and free beads.

Traces have two axes, half-frame exposure and 2 nm of noise, and only the exposure is given. The network's coverage is
over 1 s and 60 s records with the viscosity, stiffness, exposure, noise and what is given all drawn at random, and a
refused record does not cover. A false alarm is any change called on a steady 60 s record. Free beads are 1 µm spheres
in water at 25 Hz with 60 nm of noise and a winding drift. The peer is trackpy's `compute_drift`, `subtract_drift` and
`emsd` on the same table, whose drift takes 1/n of the motion of n beads with it.
"""

import contextlib
from dataclasses import replace

import numpy as np
import pandas as pd
import trackpy

from benchmarks.harness import Row
from benchmarks.sampling import judged, mean, share
from benchmarks.trials import RUNS
from rheotrap.analysis import AnalysisError, Conditions, Fluid
from rheotrap.analysis.free_beads import fit_free_beads
from rheotrap.analysis.living import follow_viscosity
from rheotrap.analysis.network import fit_network
from rheotrap.fake_hardware import simulate

TOLD = Conditions(radius=1e-6, temperature=295.15, exposure=0.5e-3)
CAMERA = replace(TOLD, noise=2e-9)
SPHERE = Conditions(radius=0.5e-6, temperature=295.15, exposure=0.02, noise=60e-9)
WATER = Fluid(1e-3)
STEADY = {
    "Newtonian": (WATER, Fluid(0.03), Fluid(1.0)),
    "Jeffreys": (Fluid.jeffreys(1e-3, 0.02, 0.3), Fluid.jeffreys(1e-3, 0.005, 0.01), Fluid.jeffreys(0.01, 0.1, 1.0)),
}
STEADY_RECORDS = 3 * RUNS // 40


def network_coverage(seconds, records):
    random, found = np.random.default_rng(seconds), []
    for run in range(records):
        viscosity, stiffness = 10 ** random.uniform((-3, -7), (-0.5, -5.2))
        truth = replace(TOLD, stiffness=stiffness, exposure=random.uniform(0, 1e-3), noise=random.uniform(0, 3e-9))
        told = replace(truth, **{name: None for name in ("stiffness", "exposure", "noise") if random.random() < 0.5})
        trajectory = simulate(Fluid(viscosity), stiffness, truth, 1000.0, seconds, (seconds, run))
        with contextlib.suppress(AnalysisError):
            found.append((fit_network(trajectory, told).parameters["viscosity"], viscosity))
    held = share([estimate.covers(truth) for estimate, truth in found] + [False] * (records - len(found))).at_least(
        0.93
    )
    text = f"{held} of {records} (a value in {sum(bool(estimate.value) for estimate, _ in found) / records:.0%})"
    return judged(f"Network, coverage at {seconds} s", text, "≥ 93%", held)


def false_alarm_rows():
    for kind, fluids in STEADY.items():
        timelines = [
            (fluid, follow_viscosity(simulate(fluid, 1.4e-6, CAMERA, 1000.0, 60, (index, run)), TOLD))
            for index, fluid in enumerate(fluids)
            for run in range(STEADY_RECORDS)
        ]
        alarms = share([timeline.notice is not None for _, timeline in timelines]).at_most(0.02)
        yield judged(f"False alarms, {kind} fluids", f"{alarms} of {len(timelines)}", "≤ 2%", alarms)
        if kind == "Newtonian":
            held = mean([np.mean((t.low < fluid.viscosity) & (fluid.viscosity < t.high)) for fluid, t in timelines])
            held, given = held.between(0.93, 0.97), np.mean([np.isfinite(t.low + t.high) for _, t in timelines])
            yield judged("Coverage of the 1 s windows", f"{held} (limits in {given:.0%})", "93% to 97%", held)


def bead_table(beads, frames, seed):
    drift = 1e-7 * np.random.default_rng(seed).normal(1, 1, (frames, 2)).cumsum(axis=0)
    paths = [simulate(WATER, 0.0, SPHERE, 25.0, frames / 25, (seed, bead)).positions + drift for bead in range(beads)]
    x, y = np.vstack(paths).T
    return pd.DataFrame(
        {"frame": np.tile(range(frames), beads), "particle": np.repeat(range(beads), frames), "x": x, "y": y}
    )


def our_viscosity(table):
    return fit_free_beads(table["frame"], table["particle"], table[["x", "y"]], 25.0, SPHERE).parameters["viscosity"]


def peer_viscosity(table):
    """From the slope of the mean squared displacement over its first ten lags."""
    still = trackpy.subtract_drift(table.copy(), trackpy.compute_drift(table)).reset_index(drop=True)
    msd = trackpy.emsd(still, 1, 25.0, max_lagtime=10)
    return 4 * SPHERE.thermal_energy / np.polyfit(msd.index, msd, 1)[0] / SPHERE.drag_per_viscosity


def free_bead_row():
    tables = [bead_table(10, 200, seed) for seed in range(RUNS // 4)]
    ours = [estimate for table in tables if (estimate := our_viscosity(table)).value]
    errors = [
        np.array(values) / WATER.viscosity - 1 for values in ([e.value for e in ours], [*map(peer_viscosity, tables)])
    ]
    summaries = [f"error {error.mean():+.1%}, SD {error.std():.1%}" for error in errors]
    held = share([estimate.covers(WATER.viscosity) for estimate in ours] + [False] * (len(tables) - len(ours)))
    text = f"{summaries[0]}; covers {held} (a value in {len(ours) / len(tables):.0%}); trackpy: {summaries[1]}"
    return Row(f"Free beads, {len(tables)} tables of 10 tracks of 200 frames", text)


def run():
    yield network_coverage(1, 3 * RUNS // 4)
    yield network_coverage(60, 3 * RUNS // 8)
    yield from false_alarm_rows()
    yield free_bead_row()

"""The network, viscosity against time, and free beads.

Times are for the Python functions on two axes, with the kernels loaded. Traces have half-frame exposure and 2 nm of
noise, and only the exposure is given. The network's time includes the likelihood fit that screens its input. Its
coverage is over 1 s and 60 s records with the viscosity, stiffness, exposure, noise and what is given all drawn at
random. A false alarm is any change called on a steady 60 s record. Free beads are 1 µm spheres in water at 25 Hz with
60 nm of noise and a winding drift; the peer is trackpy's `compute_drift`, `subtract_drift` and `emsd` on the same
table. Its drift takes 1/n of the motion of n beads with it.
"""

import contextlib
from dataclasses import replace

import numpy as np
import pandas as pd
import trackpy

from benchmarks.harness import Row, best_time, duration, ratio_row
from rheotrap.analysis import AnalysisError, Conditions, Fluid
from rheotrap.analysis.free_beads import fit_free_beads
from rheotrap.analysis.living import ViscosityMonitor, follow_viscosity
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
STEADY_RECORDS = 30


def speed_rows():
    for frames in (1_000, 100_000, 1_000_000):
        trajectory = simulate(Fluid(0.01), 2e-6, CAMERA, 1000.0, frames / 1000)
        for name, function in (("`fit_network`", fit_network), ("`follow_viscosity`", follow_viscosity)):
            seconds = best_time(lambda f=function, t=trajectory: f(t, TOLD), repeats=1 if frames > 1e5 else 3)
            yield Row(f"{name}, {frames:,} frames", duration(seconds))
    monitor = ViscosityMonitor(1000.0, TOLD)
    monitor.extend(trajectory.positions)
    yield Row("`ViscosityMonitor.timeline` after 1,000,000 frames", duration(best_time(monitor.timeline)))


def network_coverage(seconds, records):
    random, covered = np.random.default_rng(seconds), []
    for run in range(records):
        viscosity, stiffness = 10 ** random.uniform((-3, -7), (-0.5, -5.2))
        truth = replace(TOLD, stiffness=stiffness, exposure=random.uniform(0, 1e-3), noise=random.uniform(0, 3e-9))
        told = replace(truth, **{name: None for name in ("stiffness", "exposure", "noise") if random.random() < 0.5})
        trajectory = simulate(Fluid(viscosity), stiffness, truth, 1000.0, seconds, (seconds, run))
        with contextlib.suppress(AnalysisError):
            covered.append(fit_network(trajectory, told).parameters["viscosity"].covers(viscosity))
    measured = f"{np.mean(covered):.1%} ({len(covered)} of {records} accepted)"
    return Row(f"Network, coverage at {seconds} s", measured, "≥ 93%", np.mean(covered) >= 0.93)


def false_alarm_rows():
    for kind, fluids in STEADY.items():
        timelines = [
            (fluid, follow_viscosity(simulate(fluid, 1.4e-6, CAMERA, 1000.0, 60, (index, run)), TOLD))
            for index, fluid in enumerate(fluids)
            for run in range(STEADY_RECORDS)
        ]
        alarms = sum(timeline.notice is not None for _, timeline in timelines)
        yield Row(
            f"False alarms, {kind} fluids", f"{alarms} of {len(timelines)}", "≤ 2%", alarms <= len(timelines) / 50
        )
        if kind == "Newtonian":
            share = np.mean([(t.low < fluid.viscosity) & (fluid.viscosity < t.high) for fluid, t in timelines])
            yield Row("Coverage of the 1 s windows", f"{share:.1%}", "93 to 97%", 0.93 <= share <= 0.97)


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


def free_bead_rows():
    for beads, frames in ((10, 200), (100, 500), (1000, 500)):
        table = bead_table(beads, frames, 0)
        times = (best_time(lambda f=function, t=table: f(t), repeats=1) for function in (our_viscosity, peer_viscosity))
        yield ratio_row(f"Free beads, {beads:,} tracks of {frames} frames", *times, 1)
    tables = [bead_table(10, 200, seed) for seed in range(100)]
    ours = [estimate for table in tables if (estimate := our_viscosity(table)).value]
    errors = [
        np.array(values) / WATER.viscosity - 1 for values in ([e.value for e in ours], [*map(peer_viscosity, tables)])
    ]
    summaries = [f"{error.mean():+.1%} ± {error.std():.1%}" for error in errors]
    covered = f"{sum(estimate.covers(WATER.viscosity) for estimate in ours)} of {len(tables)} covered"
    yield Row("Free beads, error with 10 tracks of 200 frames", f"{summaries[0]}, {covered} (peer {summaries[1]})")


def run():
    yield from speed_rows()
    yield network_coverage(1, 300)
    yield network_coverage(60, 150)
    yield from false_alarm_rows()
    yield from free_bead_rows()

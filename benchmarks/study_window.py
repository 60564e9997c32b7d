"""The window.

The real window at 1366 × 768, drawn in software: on the display if there is one, and otherwise off screen. Start-up
counts from the launch of Python, with compiled kernels, and Start is pressed as soon as it can be. Frames a second are
new camera images painted during a simulated 1 kHz run, half of the time on the first screen and then on each plot in
turn. A block is the longest gap between the ticks of a 5 ms timer. For the long run, the estimator, the curves and the
timeline take in three hours of simulated positions, and the camera then goes on from there. Features are timed in turn
in one window, from the command to the result, first imports included, on small, usual and tenfold files: tables of
6,000, 60,000 and 600,000 rows, 64 × 64 videos of 500, 5,000 and 50,000 frames, and 15, 30 and 300 frames of free beads.
The share of a core is the window's with its estimator. Memory includes the camera's process.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from rheotrap.analysis import Conditions, Fluid
from rheotrap.app.files.amendments import amend
from rheotrap.app.results.recipe import Settings
from rheotrap.fake_hardware import Simulation, film, simulate

from .harness import Row, duration
from .study_commands import GEL, write_driven, write_table
from .window_probe import probe

SIZES = ((6_000, 500, 15), (60_000, 5_000, 30), (600_000, 50_000, 300))


def drawing_rows(case, found, peak):
    text = f"{found['fps']:.1f} frames a second; longest block {duration(found['block'])}; {found['lost']} lost"
    met = found["fps"] >= 30 and found["block"] < 0.1 and found["lost"] == 0
    yield Row(case, f"{text}; {found['cpu']:.0%} of a core; {peak / 1e6:.0f} MB", "≥ 30; < 100 ms; none lost", met)


def make_files(folder, rows, frames, free_frames):
    table, video, free, rheometer = (folder / name for name in ("t.csv", "v.npy", "free.npy", "rheometer.csv"))
    known = Conditions(radius=1e-6, temperature=295.15, exposure=5e-4, noise=1e-9)
    positions = simulate(Fluid(0.003), 2e-6, known, 1000.0, rows / 1000, seed=rows).positions
    cells = np.column_stack([np.arange(rows) / 1000, positions * 1e9])
    np.savetxt(table, cells, "%.3f", ",", header="t_s,x_nm,y_nm", comments="")
    trapped = Simulation(real_time=False, seed=frames)
    np.save(video, film(trapped, frames, trapped.centred_roi(64, 64))[0])
    np.save(free, film(Simulation(real_time=False, scene="empty", free_beads=6, rate=100.0), free_frames)[0])
    amend(table, overrides=Settings(radius=1e-6, temperature=295.15))
    for path, rate in ((video, 1000.0), (free, 100.0)):
        amend(path, overrides=Settings(radius=1e-6, temperature=295.15, rate=rate, pixel_size=1e-7))
    omega = np.geomspace(1, 1000, 30)
    modulus = Fluid.jeffreys(0.001, 0.002, 0.05).modulus(omega)
    cells = np.column_stack([omega, modulus.real, modulus.imag])
    np.savetxt(rheometer, cells, delimiter=",", header="omega_rad_s,storage_pa,loss_pa", comments="")
    more = write_table(folder / "gel.csv", rows, GEL), write_driven(folder / "driven.csv", rows)
    for path in more:
        amend(path, overrides=Settings(radius=1.2e-6, temperature=295.15))
    return map(str, (table, video, free, rheometer, *more))


def run(seconds=12, hours=3, sizes=SIZES):
    probe("first_run", time.time(), 0.5)  # compiles what is not compiled yet
    found, peak = probe("first_run", time.time(), seconds)
    yield Row("from launch to a usable window", duration(found["usable"]), "≤ 2 s", found["usable"] <= 2)
    yield Row("from launch to the first estimate", duration(found["estimate"]))
    yield from drawing_rows("1 kHz run", found, peak)
    found, peak = probe("aged_run", hours, seconds)
    yield from drawing_rows(f"after {found['behind'] / 3600:.1f} hours", found, peak)

    results = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            results.append(probe("features", *make_files(Path(folder), *size)))
    for feature in results[0][0]["times"]:
        yield Row(feature, " / ".join(duration(found["times"][feature]) for found, _ in results))
    yield Row("longest block in all these", " / ".join(duration(found["block"]) for found, _ in results))
    yield Row("peak memory in all these", " / ".join(f"{peak / 1e6:.0f} MB" for _, peak in results))

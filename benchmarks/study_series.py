"""A large series.

The real window at 1366 × 768, on a series of 300 runs: 30 samples of 10 beads, which are copies of 30 analysed
records of polymers, gels and power laws. Each time runs from the command until the figures and tables are painted. The
window is new, so opening includes the first imports, but the files are in the system's cache. A block is the longest
gap between the ticks of a 5 ms timer.
"""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from rheotrap.analysis import Conditions, Fluid
from rheotrap.app.files.amendments import amend
from rheotrap.app.files.series import Entry, Series
from rheotrap.app.measurement import offline
from rheotrap.app.measurement.offline.keeping import kept_fields
from rheotrap.app.measurement.offline.series_runs import WITH_CURVES, curves_of
from rheotrap.app.results.series import Amount, Sample
from rheotrap.app.results.stored import store_result
from rheotrap.fake_hardware import simulate

from .harness import Row, duration
from .window_probe import probe

KINDS = {
    "polymer": lambda c: Fluid.jeffreys(0.001, 0.002 * c**1.3, 0.02),
    "gel": lambda c: Fluid.kelvin_voigt(0.002 * c**0.5, 0.05 * c**2),
    "mucus": lambda c: Fluid.power_law(0.001, 0.01 * c, 0.6),
}
KNOWN = {"radius": 1e-6, "temperature": 295.15, "stiffness": 2e-6, "noise": 0.0, "fluid_density": 0.0}


def make_series(folder, samples=30, beads=10):
    series = Series(folder)
    folder.mkdir()
    entries, described = [], []
    for number in range(samples):
        kind, amount = list(KINDS)[number % 3], 1 + number // 3
        name, first = f"{kind} {amount}", folder / f"s{number}_1.csv"
        conditions = Conditions(radius=1e-6, temperature=295.15)
        positions = simulate(KINDS[kind](amount), 2e-6, conditions, 1000.0, 10, seed=number).positions
        cells = np.column_stack([np.arange(len(positions)) / 1000, positions * 1e9])
        np.savetxt(first, cells, "%.3f", ",", header="t_s,x_nm,y_nm", comments="")
        analysis = offline.analyse_file(first, offline.Overrides(**KNOWN), WITH_CURVES)
        described.append(Sample(name, {"Concentration": Amount(amount, "mg/mL")}, group=kind))
        for bead in range(1, beads + 1):
            path = first if bead == 1 else Path(shutil.copy(first, folder / f"s{number}_{bead}.csv"))
            amend(path, **kept_fields(analysis))
            entries.append(Entry(path.name, name, bead, store_result(analysis.result)))
            series.save_curves(path.name, entries[-1].result, curves_of(analysis))
    series.change(lambda index: replace(index, samples=tuple(described)).with_runs(*entries))


def rows(folder):
    found, peak = probe("series", str(folder))
    for action, seconds in found["times"].items():
        if action in found["cpu"]:
            yield Row(action, f"{duration(seconds)} ({duration(found['cpu'][action])} of CPU)", "< 2 s", seconds < 2)
        else:
            yield Row(action, duration(seconds))
    yield Row("longest block while opening and editing", duration(found["block"]), "< 200 ms", found["block"] < 0.2)
    yield Row("peak memory", f"{peak / 1e6:.0f} MB")


def run():
    with tempfile.TemporaryDirectory() as folder:
        make_series(Path(folder) / "series")
        yield from rows(Path(folder) / "series")

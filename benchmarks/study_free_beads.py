"""Free beads: fluids, untidy tables and sluggish trackers.

{COUNT} seeded runs a case of 1 µm spheres at 25 Hz, with half-frame exposure and a winding common drift (a steady one
for a lone bead), fitted with the default `auto`. Neither exposure nor noise is given. The tables are drawn from each
fluid's spectrum by code that shares nothing with the fit. A step in water is 190 nm, and the white noise 40 nm. The
polymer has three modes. *Held* is the share of all runs whose limits hold the zero-shear viscosity: a refusal does not,
and a viscosity that does not exist is held by a lower bound. A value without both its limits counts as none. *Bands* is
the share of the values of G′ and G″ whose band holds the truth. A lasting error is given by what is new in it each
frame, and the share that it keeps.
"""

import zlib
from dataclasses import dataclass, field

import numpy as np

from benchmarks.sampling import folded, judged, mean, share
from benchmarks.study_fluids import errors
from benchmarks.trials import RUNS, pool
from rheotrap.analysis import AnalysisError, Conditions
from rheotrap.analysis.free_beads import fit_free_beads
from tests.analysis.free_tables import GEL, POLYMER, POWER_LAW, RADIUS, RATE, WATER, Medium, table
from tests.analysis.spectral import KELVIN

COUNT = RUNS // 8
ONE, MANY = (1, 3000), (20, 500)
TRACKERS = {
    **{
        f"an error of {size} nm that keeps {kept}": {"lasting": (size * 1e-9, kept)}
        for size, kept in ((40, 0.6), (70, 0.6), (150, 0.6), (100, 0.3), (100, 0.9))
    },
    **{f"{share:.0%} of the last position blended in": {"blend": share} for share in (0.1, 0.3, 0.7)},
    "a mean of 3 frames": {"mean_of": 3},
    "35% of the rows repeated, and an error of 130 nm that keeps 0.6": {"lasting": (130e-9, 0.6), "held": 0.35},
}


@dataclass(frozen=True)
class Case:
    medium: Medium
    size: tuple[int, int]
    faults: dict = field(default_factory=dict)


SLUGGISH = {
    f"{beads}, {name}": Case(WATER, size, faults)
    for name, faults in TRACKERS.items()
    for beads, size in (("one bead", ONE), ("20 beads", MANY))
}
CASES = {
    "Water, one bead": Case(WATER, ONE),
    "Water, 20 beads": Case(WATER, MANY),
    "Water, tracks of about 25 frames with 10% missing": Case(WATER, MANY, {"life": 25, "missing": 0.1}),
    "Water, 20 beads whose sizes scatter by 30%": Case(WATER, MANY, {"sizes": 0.3}),
    "Water, 6 beads whose sizes scatter by 30%": Case(WATER, (6, 1500), {"sizes": 0.3}),
    "Polymer, one bead": Case(POLYMER, (1, 10_000)),
    "Polymer, 30 beads": Case(POLYMER, (30, 1000)),
    "Polymer, 30 beads, an error of 20 nm that keeps 0.6": Case(POLYMER, (30, 1000), {"lasting": (20e-9, 0.6)}),
    "Power law, one bead": Case(POWER_LAW, (1, 10_000)),
    "Power law, 30 beads": Case(POWER_LAW, (30, 1000)),
    "Power law, short tracks with gaps, sizes scatter by 20%": Case(
        POWER_LAW, (30, 500), {"life": 40, "missing": 0.05, "sizes": 0.2}
    ),
    "Gel, 30 beads": Case(GEL, (30, 1000)),
    **SLUGGISH,
}


def trial(name, run):
    """The viscosity's error and half-width, whether it is held, the share of bands that hold, and if Newtonian."""
    case = CASES[name]
    columns = table(case.medium, *case.size, (zlib.crc32(name.encode()), run), **case.faults)
    try:
        result = fit_free_beads(*columns, RATE, Conditions(RADIUS, KELVIN))
    except AnalysisError:
        return np.nan, np.nan, False, np.nan, False
    viscosity, truth = result.parameters["viscosity"], case.medium.viscosity
    with np.errstate(divide="ignore"):
        bands = [held for _, held in errors(result.moduli, case.medium).values()]
    return (
        viscosity.value / truth - 1 if viscosity.precision else np.nan,
        viscosity.precision or np.nan,
        viscosity.low is not None and viscosity.covers(truth),
        np.mean(bands) if bands else np.nan,
        not result.viscoelastic,
    )


def row(name, runs):
    error, width, held, bands, newtonian = np.array(runs, dtype=float).T
    valued, banded = np.isfinite(error), np.isfinite(bands)
    held, bands = share(held).at_least(0.9), mean(bands[banded]).at_least(0.9)
    text = f"held {held} (a value in {valued.mean():.0%})"
    if valued.any() and CASES[name].medium.viscosity < np.inf:
        text += f"; error {error[valued].mean():+.1%}, SD {error[valued].std():.1%}, limits ±{np.nanmedian(width):.1%}"
    text += f"; bands {bands} (given in {banded.mean():.0%}); Newtonian in {newtonian.mean():.0%}"
    return judged(name, text, "≥ 90%", held, bands, valued=valued.mean())


def run():
    with pool() as workers:

        def measured(name):
            return row(name, list(workers.map(trial, [name] * COUNT, range(COUNT), chunksize=5)))

        yield from (measured(name) for name in CASES if name not in SLUGGISH)
        yield from folded("Water and a sluggish tracker", map(measured, SLUGGISH))

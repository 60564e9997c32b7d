"""What is particular to the analysis of beads without a trap."""

import dataclasses
import math
from typing import TYPE_CHECKING

import numpy as np

from .... import analysis as physics
from ....analysis import AnalysisError, Notice, Trajectory
from ...errors import InputError
from ...results.analysed import Analysis
from ...results.codes import InputCaveat
from ...results.plots import moduli as moduli_plots
from ...results.plots.curves import curve_plot
from ...results.plots.free_beads import bead_msd_plot, steps_plot
from .loading import Dataset

if TYPE_CHECKING:
    from ....analysis.free_beads import FreeBeads


def free_beads_of(dataset: Dataset) -> "FreeBeads":
    """Those of the recipe's stretch."""
    if dataset.spoiled:
        raise InputError(dataset.spoiled.message)
    tracks, rate, settings = dataset.free_beads, dataset.trajectory.rate, dataset.recipe.settings
    frames = np.concatenate([first + np.arange(len(track)) for first, track in tracks])
    beads = np.repeat(np.arange(len(tracks)), [len(track) for _, track in tracks])
    positions, times = np.concatenate([track for _, track in tracks]), frames / rate
    used = np.isfinite(positions).all(axis=1) & (times >= (settings.start or 0)) & (times < (settings.end or math.inf))
    if not used.any():
        raise InputError("No bead has a position in this stretch.")
    free = physics.free_beads.FreeBeads.of(frames[used], beads[used], positions[used], rate)
    names = dataset.bead_names or range(1, len(tracks) + 1)
    return dataclasses.replace(free, labels=np.array(names)[free.labels])


def with_displacements(analysis: Analysis, free: "FreeBeads") -> Analysis:
    """The counterpart of a trapped bead's curves."""
    found, result = physics.free_beads.displacements(free), analysis.result
    plots = {"msd": curve_plot(found.msd, result, "MSD"), "bead_msd": bead_msd_plot(found), "steps": steps_plot(found)}
    plots |= moduli_plots.moduli_plots(result.moduli, result, analysis.rheometer)
    why = "These tracks do not determine the moduli." if result.conditions.radius else "Moduli need the beads' radius."
    remarks = analysis.remarks + (result.moduli.warnings if result.moduli else (Notice(InputCaveat.NO_MODULI, why),))
    return dataclasses.replace(analysis, displacements=found, moduli=result.moduli, plots=plots, remarks=remarks)


def with_steps(analysis: Analysis, trajectory: Trajectory) -> Analysis:
    """For one bead whose stiffness was given as zero."""
    frames = np.arange(len(trajectory))
    try:
        free = physics.free_beads.FreeBeads.of(frames, np.ones_like(frames), trajectory.positions, trajectory.rate)
    except AnalysisError:
        return analysis
    found = physics.free_beads.displacements(free)
    return dataclasses.replace(analysis, displacements=found, plots=analysis.plots | {"steps": steps_plot(found)})

"""Calibrations from the files of a stuck bead and of a bead in water."""

import dataclasses
from pathlib import Path

from .... import analysis as physics
from ....analysis import Estimate
from ...results.water_check import WaterCheck, check_water
from .analysing import Request, analyse
from .loading import NO_OVERRIDES, Dataset, OnProgress, Overrides, load, refuse_spoiled


def measure_noise_floor(
    path: Path, overrides: Overrides = NO_OVERRIDES, progress: OnProgress | None = None
) -> Estimate:
    return physics.tracking_noise(_unspoiled(load(path, overrides, progress)).trajectory)


def measure_water(path: Path, overrides: Overrides = NO_OVERRIDES, progress: OnProgress | None = None) -> WaterCheck:
    dataset = _unspoiled(load(path, overrides, progress))
    # A recording may carry the stiffness of an earlier calibration, which this one replaces.
    conditions = dataclasses.replace(dataset.conditions, stiffness=None)
    return check_water(analyse(dataclasses.replace(dataset, conditions=conditions), Request("auto"), progress).result)


def _unspoiled(dataset: Dataset) -> Dataset:
    refuse_spoiled(dataset.warnings)
    return dataset

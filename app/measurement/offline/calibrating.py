"""Calibrations from the files of a stuck bead and of a bead in water."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from .... import analysis as physics
from ....analysis import Estimate
from ...errors import USER_ERRORS, InputError, describe
from ...progress import OnProgress, quiet
from ...results.recipe import PROCEDURE, STRETCH
from ...results.water_check import WaterCheck, check_water
from ...units import format_estimate
from ..opening import NO_OVERRIDES, Overrides
from .analysing import analyse, stretch_of
from .loading import Dataset, load

_OF_THE_SAMPLE = dict.fromkeys((*PROCEDURE, *STRETCH, "model", "changes", "background", "reference_at"))


def measure_noise_floor(path: Path, given: Overrides = NO_OVERRIDES, progress: OnProgress = quiet) -> Estimate:
    return physics.tracking_noise(stretch_of(_load(path, given, progress)))


def measure_water(path: Path, given: Overrides = NO_OVERRIDES, progress: OnProgress = quiet) -> WaterCheck:
    dataset = _load(path, given, progress)
    # A recording may carry the stiffness of an earlier calibration, which this one replaces.
    settings = replace(dataset.recipe.settings, stiffness=None, model="auto", **dict.fromkeys(PROCEDURE))
    dataset = replace(dataset, recipe=replace(dataset.recipe, settings=settings))
    return check_water(analyse(dataset, progress=progress).result)


def with_calibrations(
    given: Overrides, stuck: Path | None, water: Path | None, tell: Callable[[str], None], progress: OnProgress
) -> Overrides:
    """With the noise that is measured in the file `stuck`, and the stiffness in `water`."""
    if (water and given.stiffness is not None) or (stuck and given.noise is not None):
        raise InputError("Give a stiffness or a run in water, and a noise or a run of a stuck bead, not both.")
    path = None
    try:
        if path := stuck:
            noise = measure_noise_floor(path, given, progress)
            tell(f"Tracking noise of {path.name}: {format_estimate(noise)}")
            given = replace(given, noise=noise.value)
        if path := water:
            check = measure_water(path, given, progress)
            if not check.passed:
                raise InputError(check.message)
            tell(f"Water calibration {path.name}. {check.message}")
            uncertainty = given.stiffness_uncertainty or check.stiffness_uncertainty
            given = replace(given, stiffness=check.stiffness, stiffness_uncertainty=uncertainty)
    except USER_ERRORS as error:
        message = f"The calibration {path} cannot be used. {describe(error)}"
        raise InputError(message, getattr(error, "option", "")) from None
    return given


def _load(path: Path, given: Overrides, progress: OnProgress) -> Dataset:
    dataset = load(path, replace(given, **_OF_THE_SAMPLE), progress)
    if dataset.spoiled:
        raise InputError(dataset.spoiled.message)
    return dataset

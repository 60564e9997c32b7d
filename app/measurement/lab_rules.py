"""How each kind of run is made, and which runs count. The window, the commands and Python share these."""

from dataclasses import replace
from enum import Enum
from pathlib import Path

from ...analysis import Notice, StoppingRule
from ..errors import InputError
from ..files.amendments import Amendments, amend, read_amendments
from ..files.series import Series
from ..results.answer import answer_precision
from ..units import format_value
from .opening import Overrides, resolve
from .settings import RunSettings
from .status import Finish, Outcome

NOISE_DURATION = 10.0
ROUGHEST_KEPT = 0.2
WATER_RULE = StoppingRule(precision=0.02)


class Purpose(Enum):
    SAMPLE = "Sample"
    NOISE_FLOOR = "Noise floor"
    WATER = "Water calibration"


def settings_for(purpose: Purpose, given: Overrides, options: RunSettings) -> tuple[RunSettings, tuple[Notice, ...]]:
    """`options` with what is known of the rig, and a remark for each of its calibrations that no longer applies."""
    recipe, labels = resolve(given), {}
    if rig := given.profile:
        labels = {"profile": rig.name, "objective": rig.objective, "bead_type": rig.bead}
        labels["laser_power"] = format_value(rig.laser_power, "W") if rig.laser_power else ""
        # A stuck bead may well be a part of the empty field, and would be taken out with it.
        if options.background is None and purpose is not Purpose.NOISE_FLOOR:
            background, stale = rig.background()
            options, recipe = replace(options, background=background), replace(recipe, remarks=recipe.remarks + stale)
    if purpose is not Purpose.SAMPLE:
        labels["purpose"] = purpose.value
    labels = {name: text for name, text in (labels | options.labels).items() if text}
    # The exposure that the camera really takes is filled in when it has been set.
    conditions = replace(recipe.conditions, exposure=None)
    settings = replace(options, conditions=conditions, pixel_size=recipe.settings.pixel_size, labels=labels)
    if rig and given.pixel_size is None:
        settings = replace(settings, pixel_binning=rig.pixel_binning)
    if purpose is Purpose.NOISE_FLOOR:
        unknown = replace(conditions, stiffness=None, noise=None)
        return replace(settings, conditions=unknown, duration=NOISE_DURATION, estimate=False), ()
    if purpose is Purpose.WATER:
        if conditions.radius is None:
            raise InputError("A water calibration needs the bead's radius.", "radius")
        unknown = replace(conditions, stiffness=None)
        return replace(settings, conditions=unknown, model="auto", rule=WATER_RULE, duration=None), ()
    return settings, recipe.remarks


def can_calibrate(outcome: Outcome) -> bool:
    """Only a run that came to its own end does."""
    return outcome.path is not None and outcome.success and outcome.reason is not Finish.USER


def why_rejected(outcome: Outcome) -> str | None:
    """Every bead counts the same in a mean, so one that was started by mistake must not count at all."""
    if not outcome.success:
        return outcome.message
    precision = outcome.result and answer_precision(outcome.result)
    if outcome.reason is Finish.USER and not (precision and precision <= ROUGHEST_KEPT):
        return f"Stopped before the answer was known to ±{ROUGHEST_KEPT:.0%}."
    return None


def file_run(series: Series, path: Path, sample: str, bead: int, outcome: Outcome | None) -> None:
    """Without an `outcome` the run is still going on, and is filed so that the series knows it after a power cut."""
    series.add_run(path, sample, bead, outcome and outcome.result)
    if outcome and (reason := why_rejected(outcome)):
        amend(path, rejected=reason)
    elif outcome and read_amendments(path) != Amendments():
        amend(path)  # notes that were written during the run now belong to its content

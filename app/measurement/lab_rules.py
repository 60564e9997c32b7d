"""How each kind of run is made, and which runs count. The window, the commands and Python share these."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from pathlib import Path

from ...analysis import Calibration, Notice, StoppingRule
from ..errors import InputError
from ..files.amendments import Amendments, amend, read_amendments
from ..files.profiles import RigProfile
from ..files.series import Series
from ..results.answer import answer_precision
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
        labels = rig.labels()
        # A stuck bead may well be a part of the empty field, and would be taken out with it.
        if options.background is None and purpose is not Purpose.NOISE_FLOOR:
            background, stale = rig.background()
            options, recipe = replace(options, background=background), replace(recipe, remarks=recipe.remarks + stale)
    labels |= {f"{name}_calibration": "given by the user" for name in Calibration if getattr(given, name) is not None}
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


def bead_for(series: Series, sample: str, held: Path | None) -> int:
    """A new one, unless the bead of the run `held` is known to be in the trap still, and is of this sample."""
    index, file = series.index(), held and series.file_of(held)
    same = (entry.bead for entry in index.runs if entry.file == file and entry.sample == sample)
    return next(same, None) or series.next_bead(sample, index)


def file_run(
    series: Series, path: Path, sample: str, bead: int | None, outcome: Outcome | None, rig: RigProfile | None = None
) -> None:
    """Without an `outcome` the run is still going on, and is filed so that the series knows it after a power cut."""
    from .offline.series_runs import curves_of_recording

    result, reason = outcome and outcome.result, outcome and why_rejected(outcome)
    origin = {"rig": series.keep_calibrations(rig)} if rig and outcome else {}
    series.add_run(path, sample, bead, result, result and curves_of_recording(path, result), rejected=reason, **origin)
    if reason:
        amend(path, rejected=reason)
    elif outcome and read_amendments(path) != Amendments():
        amend(path)  # notes that were written during the run now belong to its content


def measure_in_series(
    series: Series, sample: str, settings: RunSettings, rig: RigProfile | None, run: Callable[[RunSettings], Outcome]
) -> Outcome:
    """As a new bead. It is filed before it begins, which keeps its number from other processes."""
    path = series.next_path(sample, series.next_bead(sample))
    entry, outcome = series.add_run(path, sample, None, None), None
    try:
        outcome = run(
            replace(settings, path=path, labels=settings.labels | {"sample": sample, "bead": str(entry.bead)})
        )
        return outcome
    finally:
        if path.exists():
            file_run(series, path, sample, entry.bead, outcome, rig)
        else:
            series.change(lambda index: replace(index, runs=tuple(e for e in index.runs if e.file != entry.file)))

"""Recipes that last. They are kept beside the file, never in it."""

import contextlib
import filecmp
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.amendments import amend, find_amendments, fingerprint, read_amendments
from ...files.series import Entry, Series
from ...files.series_folder import is_series
from ...progress import OnProgress, quiet
from ...results.analysed import Analysis
from ...results.recipe import STRETCH, Origin, Settings
from ...results.series import Sample
from ..opening import Overrides
from .analysing import analyse_file
from .importing import copy_into, is_footage
from .series_runs import WITH_CURVES, curves_of

_WHICH_BEAD = ("bead", "bead_at", "sheet", "columns")


def kept_fields(analysis: Analysis) -> dict[str, Any]:
    """The amendments under which its file gives this analysis again."""
    recipe = analysis.recipe
    return {"overrides": recipe.part(Origin.GIVEN, Origin.KEPT), "profile": recipe.part(Origin.PROFILE)}


def keep(analysis: Analysis) -> None:
    """Store the recipe of `analysis`, and give its result to every series that holds its file or a copy."""
    path = analysis.path.resolve()
    before = read_amendments(path).overrides
    kept = amend(analysis.path, **kept_fields(analysis))
    for series in map(Series, filter(is_series, dict.fromkeys([*path.parents, *map(Path, kept.series)]))):
        if entry := _entry_of(analysis, series):
            if entry.file != series.file_of(path):
                if read_amendments(series.folder / entry.file).overrides != before:
                    continue  # The copy has been corrected in its series since, and that must not be lost.
                amend(series.folder / entry.file, **kept_fields(analysis))
            curves = curves_of(analysis) if analysis.curves else None
            series.add_run(series.folder / entry.file, entry.sample, entry.bead, analysis.result, curves)


def add_to_series(
    analysis: Analysis, series: Series, sample: str, bead: int | None = None, progress: OnProgress = quiet
) -> Path:
    """File it with its recipe, and return its path in the series. No `bead` means a new one."""
    if entry := _entry_of(analysis, series) or _twin_of(analysis, series):
        raise InputError(f"{analysis.path.name} is in the series already, as bead {entry.bead} of {entry.sample}.")
    path, origin = analysis.path.resolve(), {}
    Sample(sample).check()
    given = analysis.recipe.part(Origin.GIVEN).said()
    profile = analysis.recipe.part(Origin.PROFILE)  # whole, for when the sample's own stiffness is taken back
    own = Settings(**series.sample(sample).settings).said()
    if own.keys() - given.keys():
        rig = profile.said()
        rig.pop("stiffness_uncertainty" if "stiffness" in own else "", None)
        analysis = analyse_file(path, Overrides(**rig | own | given), WITH_CURVES, progress)
    # What the file cannot say of itself must reach its copy, such as that it is simulated.
    kept, _ = find_amendments(path)
    about = {name: getattr(kept, name) for name in ("source", "withdrawn", "simulated")}
    if not path.is_relative_to(series.folder):
        original, path = path, copy_into(series, path, analysis.recipe.settings, progress)
        origin = {"source": str(original)}
        with contextlib.suppress(InputError, OSError):  # an archive's files are filed all the same
            holders = tuple(dict.fromkeys((*read_amendments(original).series, str(series.folder))))
            amend(original, **kept_fields(analysis), series=holders)
    amend(
        path, **kept_fields(analysis) | {"profile": profile}, **about, notes=analysis.notes, rejected=analysis.rejected
    )
    curves = curves_of(analysis) if analysis.curves else None
    series.add_run(path, sample, bead, analysis.result, curves, rejected=analysis.rejected, **origin)
    return path


def _entry_of(analysis: Analysis, series: Series) -> Entry | None:
    path = analysis.path.resolve()

    def is_copy(entry: Entry) -> bool:
        copy = series.folder / entry.file
        if entry.source != str(path) or fingerprint(copy) != fingerprint(path):
            return False
        is_same = is_footage(path) or filecmp.cmp(path, copy, shallow=False)  # a video is too long to read whole
        return is_same and _chooses_alike(analysis, copy, _WHICH_BEAD)

    file = series.file_of(path)
    return next((entry for entry in series.index().runs if entry.file == file or is_copy(entry)), None)


def _twin_of(analysis: Analysis, series: Series) -> Entry | None:
    """The same positions under another name. As a second bead they would shrink the scatter between beads."""
    content = fingerprint(analysis.path)
    alike = (entry for entry in series.index().runs if content and entry.content == content)
    return next((e for e in alike if _chooses_alike(analysis, series.folder / e.file, (*_WHICH_BEAD, *STRETCH))), None)


def _chooses_alike(analysis: Analysis, filed: Path, names: tuple[str, ...]) -> bool:
    ours, theirs = analysis.recipe.part(Origin.GIVEN, Origin.KEPT), read_amendments(filed).overrides
    return all(getattr(ours, name) == getattr(theirs, name) for name in names)

"""What becomes of a run's settings when its sample's own stiffness or density no longer applies to it."""

from dataclasses import replace
from typing import Any

from ...files import recording
from ...files.amendments import find_amendments
from ...files.profiles import read_profile
from ...files.series import Entry, Series
from ...results.recipe import Settings
from ...results.series import Sample
from ..opening import Overrides, resolve


def without_settings_of(sample: Sample, series: Series, entry: Entry) -> dict[str, Any]:
    """The amendments under which the run is as if the sample had never had any."""
    path, lost = series.folder / entry.file, Settings(**sample.settings).said()
    kept, _ = find_amendments(path)
    fields: dict[str, Any] = {"overrides": replace(kept.overrides, **dict.fromkeys(lost))}
    if not recording.is_recording(path):
        return fields
    # A run that was measured in the sample has them in its recording, in place of the rig's.
    header = recording.read_header(path)
    recorded = [name for name, value in lost.items() if getattr(header.conditions, name) == value]
    recorded += ["stiffness_uncertainty"] * ("stiffness" in recorded)
    fields["withdrawn"] = tuple(dict.fromkeys((*kept.withdrawn, *recorded)))
    if recorded and (rig := series.folder / entry.rig).is_file():
        profile = read_profile(rig).at_binning(header.source.binning)
        given = Overrides(profile=profile, radius=header.conditions.radius, pixel_size=header.pixel_size)
        of_rig = {name: value for name, value in resolve(given).settings.said().items() if name in recorded}
        if of_rig:  # with the pixel size, a correction of which voids a calibration
            fields["profile"] = replace(Settings(pixel_size=header.pixel_size), **of_rig | kept.profile.said())
    return fields

"""An opened input as positions on a regular clock, with all that is known about them."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .... import tracking
from ....analysis import Conditions, Notice, Trajectory
from ....analysis.trajectory import Floats
from ...errors import InputError, MissingInput
from ...files import recording
from ...files.amendments import Amendments
from ...progress import OnProgress, quiet
from ...results.codes import InputCaveat
from ...results.recipe import Origin, Recipe, Settings
from ...results.tracking_errors import TrackingErrors
from ..opening import NO_OVERRIDES, Input, Kind, Overrides, open_input

if TYPE_CHECKING:
    from ..video_tracking import Tracked


@dataclass(frozen=True, eq=False)
class Dataset:
    path: Path
    trajectory: Trajectory
    """Of free beads, the longest track, on the clock of them all."""
    recipe: Recipe
    pixel_size: float | None = None
    """If the positions were in pixels."""
    warnings: tuple[Notice, ...] = ()
    provenance: dict[str, str] = field(default_factory=dict)
    kept: Amendments = field(default_factory=Amendments)
    free_beads: tuple[tuple[int, Floats], ...] = ()
    """Each one's first frame, and its positions from there on."""
    other_beads: tuple[str, ...] = ()
    """Of a table with several, when none was chosen."""
    bead_names: tuple[str, ...] = ()
    """Of a table's free beads."""
    measured: Settings = field(default_factory=Settings)
    """What the frames said about the positions' errors. It completes the recipe."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "recipe", self.recipe.completed(self.measured))

    @property
    def conditions(self) -> Conditions:
        return self.recipe.conditions

    @property
    def tracks(self) -> tuple[tuple[int, Floats], ...]:
        return self.free_beads or ((0, self.trajectory.positions),)

    @property
    def spoiled(self) -> Notice | None:
        return next((warning for warning in self.warnings if warning.code == InputCaveat.LOSSY_SPOILED), None)


def load(
    path: Path, overrides: Overrides = NO_OVERRIDES, progress: OnProgress = quiet, earlier: Dataset | None = None
) -> Dataset:
    """The positions of an `earlier` load of the same file are used again if the settings leave them as they were."""
    progress(f"Reading {Path(path).name}", None)
    with open_input(path, overrides) as opened:
        if earlier and opened.recipe.settings.gives_the_positions_of(earlier.recipe.settings):
            return replace(earlier, recipe=opened.recipe, kept=opened.kept)
        return read_positions(opened, progress)


def read_positions(opened: Input, progress: OnProgress = quiet) -> Dataset:
    if opened.kind is Kind.TABLE:
        return _from_table(opened)
    from ..video_tracking import Tracked, VideoTracking

    settings = opened.recipe.settings
    if settings.bead and opened.kind is Kind.VIDEO:
        raise InputError("A video's beads have no names. Choose one by its place in pixels.", "bead_at")
    rate, pixel_size = opened.scales()
    if settings.free_beads and settings.reference_at:
        raise InputError("Free beads cannot be analysed with a reference bead.")
    if settings.free_beads:
        beads, true_rate, warnings = VideoTracking(opened).free_beads(progress)
        if opened.stored and (end := opened.stored.frames_analysed):
            beads = [(first, positions[: end - first]) for first, positions in beads if first < end]
        beads = [(first, positions * pixel_size) for first, positions in beads]
        dataset = _of_free_beads(opened, beads, true_rate or rate, pixel_size, warnings)
        return _with_unseen_damage(dataset) if opened.info and opened.info.lossy else dataset
    if opened.stored is None:
        return dataset_of(opened, VideoTracking(opened).track(progress))
    if Origin.GIVEN in map(opened.recipe.origin, ("tracker", "bead_at", "reference_at", "background")):
        raise InputError("A recording holds tracked positions. To track its frames anew, use rheotrap track.")
    return dataset_of(opened, Tracked(opened.stored.steady.rows, rate, opened.stored.warnings))


def dataset_of(opened: Input, tracked: "Tracked") -> Dataset:
    _, pixel_size = opened.scales()
    track = recording.Track(tracked.rows)
    trajectory, measured = track.trajectory(pixel_size, tracked.rate), track.errors.settings(pixel_size)
    provenance = {"Tracker": opened.recipe.settings.tracker or "template"} | opened.provenance
    return Dataset(
        opened.path, trajectory, opened.recipe, pixel_size, tracked.warnings, provenance, opened.kept, measured=measured
    )


def _from_table(opened: Input) -> Dataset:
    from ...files.tables import TableOptions, read_beads

    recipe = opened.recipe
    options = TableOptions(**{option.name: getattr(recipe.settings, option.name) for option in fields(TableOptions)})
    bead, *others = beads = read_beads(opened.path, options)
    if recipe.origin("reference_at") is Origin.GIVEN:
        raise InputError("A table has no frames. Name the reference bead's columns reference_x_nm and reference_y_nm.")
    if recipe.settings.free_beads:
        if bead.trajectory.drive:
            raise InputError(
                "Free beads cannot be analysed with a drive or a reference bead. Skip its columns.", "columns"
            )
        tracks = [(bead.first_frame, bead.trajectory.positions) for bead in beads]
        warnings = tuple({warning.code: warning for bead in beads for warning in bead.warnings}.values())
        dataset = _of_free_beads(opened, tracks, bead.trajectory.rate, bead.pixel_size, warnings)
        names = tuple(one.name or str(number) for number, one in enumerate(beads, 1))
        return _with_errors_of(bead.constants, replace(dataset, bead_names=names))
    warnings, names = bead.warnings, tuple(other.name for other in others)
    if others:
        listed = ", ".join(names[:8]) + " and more" * (len(names) > 8)
        message = f"Of the file's {len(beads)} beads, this is '{bead.name}'. The others are {listed}."
        warnings += (Notice(InputCaveat.SEVERAL_BEADS, message),)
    if bead.pixel_size is None and recipe.origin("pixel_size") in (Origin.GIVEN, Origin.KEPT):
        warnings += (Notice("pixel_size_unused", "The positions are lengths already, so the pixel size is not used."),)
    provenance = opened.provenance | ({"Bead": bead.name} if bead.name else {})
    dataset = Dataset(
        opened.path, bead.trajectory, recipe, bead.pixel_size, warnings, provenance, opened.kept, (), names
    )
    return _with_errors_of(bead.constants, dataset)


def _with_errors_of(constants: dict[str, float], dataset: Dataset) -> Dataset:
    """Those that `track` wrote beside the positions. Release 0.1.0 wrote only that a video was lossy."""
    errors = TrackingErrors.from_columns(constants)
    measured = errors.settings(dataset.pixel_size or 0.0)
    if not measured.noise or dataset.free_beads:
        measured = Settings(gain_uncertainty=measured.gain_uncertainty)
    if "lossy" in constants and not errors.gain_uncertainty:
        return _with_unseen_damage(dataset)
    words = tracking.compression_warnings if "lossy" in constants else tracking.background_warnings
    warnings = tuple(Notice(*warning) for warning in words(errors.gain_uncertainty))
    return replace(dataset, measured=measured, warnings=dataset.warnings + warnings)


def _with_unseen_damage(dataset: Dataset) -> Dataset:
    """For positions from a lossy video whose frames have not been examined."""
    if not (pixel_size := dataset.pixel_size or dataset.recipe.settings.pixel_size):
        raise MissingInput(
            "The damage of lossy compression cannot be judged without the size of a pixel.", "pixel_size"
        )
    # What compression does to free beads within a few frames is fitted, as a sluggish tracker.
    tracks = [positions[::8] for _, positions in dataset.free_beads if np.isfinite(positions[::8]).any()]
    tracks = tracks or [dataset.trajectory.positions]
    gap = np.full((1, tracks[0].shape[1]), np.nan)
    joined = np.concatenate([part for positions in tracks for part in (positions - np.nanmean(positions, 0), gap)])
    damage = min(tracking.damage_by_positions(joined / pixel_size), 1.0)
    warnings = tuple(Notice(*warning) for warning in tracking.compression_warnings(damage))
    return replace(dataset, measured=Settings(gain_uncertainty=damage), warnings=dataset.warnings + warnings)


def _of_free_beads(
    opened: Input, beads: list[tuple[int, Floats]], rate: float, pixel_size: float | None, warnings: tuple[Notice, ...]
) -> Dataset:
    start, end = min(first for first, _ in beads), max(first + len(positions) for first, positions in beads)
    first, longest = max(beads, key=lambda bead: len(bead[1]))
    shown = np.pad(longest, ((first - start, end - first - len(longest)), (0, 0)), constant_values=np.nan)
    provenance = opened.provenance | {"Tracks": str(len(beads))}
    tracks = tuple((first - start, positions) for first, positions in beads)
    trajectory = Trajectory(shown, rate)
    return Dataset(opened.path, trajectory, opened.recipe, pixel_size, warnings, provenance, opened.kept, tracks)

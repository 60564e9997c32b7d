"""The one way in: any input is opened here, and its settings are resolved here."""

import math
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ...analysis import Notice
from ...drivers import SourceInfo
from ...drivers.video import VIDEO_SUFFIXES, Video, is_video, open_video
from ..errors import InputError, MissingInput, require_file
from ..files import recording
from ..files.amendments import Amendments, find_amendments
from ..results.codes import Label
from ..results.recipe import Origin, Recipe, Settings

if TYPE_CHECKING:
    from ..files.profiles import RigProfile


@dataclass(frozen=True)
class Overrides(Settings):
    """What the user says now: settings, and the rig whose values and calibrations complete them."""

    profile: "RigProfile | None" = None


NO_OVERRIDES = Overrides()


def resolve(given: Overrides, kept: Amendments | None = None, own: Settings | None = None) -> Recipe:
    """Given settings win over those kept beside the file, those over the profile's, and those over the file's own."""
    kept = kept or Amendments()
    own = replace(own or Settings(), **dict.fromkeys(kept.withdrawn) | kept.source.said())
    layers: list[tuple[Origin, Settings]] = [(Origin.GIVEN, given), (Origin.KEPT, kept.overrides)]
    rig, remarks = kept.profile, ()
    if given.profile:
        rig, remarks = _from_profile(given.profile, Recipe.of(layers).settings, own)
    recipe = Recipe.of([*layers, (Origin.PROFILE, rig), (Origin.FILE, own)])
    unasked = recipe.part(Origin.KEPT, *[Origin.PROFILE] * (given.profile is None)).said()
    if names := ", ".join(name for name, value in unasked.items() if value is not False).replace("_", " "):
        remarks += (Notice("kept_settings", f"Settings that were kept beside the file apply: {names}."),)
    return replace(recipe, remarks=recipe.remarks + remarks)


def _from_profile(rig: "RigProfile", above: Settings, own: Settings) -> tuple[Settings, tuple[Notice, ...]]:
    """Its calibrations are judged against the set-up as it really is, so that another bead or exposure voids them."""
    exposure = rig.camera_settings.exposure
    if above.exposure is not None:
        exposure = above.exposure
    elif exposure and own.exposure and not math.isclose(exposure, own.exposure, rel_tol=0.05):  # a camera rounds it
        exposure = own.exposure
    rig = replace(
        rig,
        conditions=above.applied_to(rig.conditions),
        pixel_size=above.pixel_size or rig.pixel_size,
        camera_settings=replace(rig.camera_settings, exposure=exposure),
    )
    conditions, remarks = rig.calibrated()
    return Settings.of(conditions, pixel_size=rig.pixel_size), remarks


class Kind(Enum):
    RECORDING = auto()
    VIDEO = auto()
    TABLE = auto()


@dataclass(frozen=True, eq=False)
class Input:
    """An opened file, before any long work. Close it, since it may hold an open video."""

    path: Path
    kind: Kind
    recipe: Recipe
    kept: Amendments
    provenance: dict[str, str] = field(default_factory=dict)
    """Where the positions come from, by label: camera, tracker, date, a recording's own labels."""
    info: SourceInfo | None = None
    stored: "recording.Recording | None" = None
    video: Video | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self.video:
            self.video.close()

    @property
    def stated_rate(self) -> float | None:
        """By the file itself, if only as a playback rate."""
        return self.info and (self.info.rate or self.info.playback_rate)

    def frames(self) -> Video:
        if self.video is None and self.stored:
            raise InputError(f"{self.path} holds positions but no frames: it was recorded without saving the video.")
        if self.video is None:
            kinds = ", ".join(VIDEO_SUFFIXES)
            raise InputError(
                f"{self.path} holds no frames. A video is a folder of images, or a file in one of {kinds}."
            )
        return self.video

    def scales(self) -> tuple[float, float]:
        """The frame rate and pixel size of a video or a recording. They are asked for before it is tracked."""
        name, settings = self.path.name, self.recipe.settings
        if settings.rate is None:
            offered = f"{self.info.playback_rate:g}Hz" if self.info and self.info.playback_rate else None
            header = f" Its header says {offered}, which may be only a playback rate." if offered else ""
            raise MissingInput(f"{name} does not state the rate at which it was filmed.{header}", "rate", offered)
        if settings.pixel_size is None:
            raise MissingInput(f"{name} does not state the size of a pixel in the sample.", "pixel_size")
        return settings.rate, settings.pixel_size


def open_input(path: Path, given: Overrides = NO_OVERRIDES) -> Input:
    """A recording, a video, a folder of images or a table, with the recipe for its analysis."""
    path = Path(path)
    # A recording is recovered first: until then it has no content that kept settings could belong to.
    stored = recording.read_recording(path) if recording.is_recording(path) else None
    if not stored:
        require_file(path)
    kept, remarks = find_amendments(path)
    kind, own, provenance, info, video = Kind.TABLE, Settings(), {}, None, None
    if stored:
        header = stored.header
        kind, own, provenance = Kind.RECORDING, _recorded_settings(stored), _recorded_provenance(header)
        if "stiffness" in kept.withdrawn:
            provenance.pop(Label.STIFFNESS, None)
        info = header.source
        if given.profile and header.format_version > 1:  # the first format did not store the binning
            given = replace(given, profile=given.profile.at_binning(info.binning))
        if header.save_video and recording.saved_frames(path) is not None:
            video = open_video(path)
            info = replace(video.info, bit_depth=header.source.bit_depth)
    elif is_video(path):
        video = open_video(path, given.sheet or kept.overrides.sheet)
        kind, info = Kind.VIDEO, video.info
        own = Settings(exposure=info.exposure, rate=info.rate, pixel_size=info.pixel_size)
    try:
        recipe = resolve(given, kept, own)
        if video and video.numbering_step > 1 and given.rate and not recipe.settings.rate_of_images:
            raise _doubtful_rate(path, video.numbering_step, given.rate)
        if video and recipe.settings.rate:
            video.count_lost_frames(recipe.settings.rate)
    except BaseException:
        if video:
            video.close()
        raise
    recipe = replace(recipe, remarks=remarks + recipe.remarks)
    provenance |= _titled(given.profile.labels()) if given.profile else {}
    return Input(path, kind, recipe, kept, provenance, info, stored, video)


def _doubtful_rate(path: Path, step: float, rate: float) -> MissingInput:
    return MissingInput(
        f"The images in {path.name} are numbered in steps of {step:,}. If the camera ran at {rate:g} Hz and one frame "
        f"in {step:,} was kept, they follow at {rate / step:g} Hz. If the numbers are times, {rate:g} Hz may be right.",
        "rate_of_images",
    )


def _recorded_settings(stored: "recording.Recording") -> Settings:
    header = stored.header
    return Settings.of(
        header.conditions,
        rate=stored.steady.rate or header.source.rate,
        pixel_size=header.pixel_size,
        model=header.model,
        tracker=header.tracker,
        bead_at=header.bead,
        reference_at=header.reference,
    )


def _titled(labels: dict[str, str]) -> dict[str, str]:
    return {label.replace("_", " ").capitalize(): text for label, text in labels.items()}


def _recorded_provenance(header: "recording.Header") -> dict[str, str]:
    labels = _titled(header.labels) | ({Label.SIMULATED.value: "yes"} if header.simulation else {})
    return {"Recorded": header.started, "Camera": header.source.name, "Tracker": header.tracker} | labels

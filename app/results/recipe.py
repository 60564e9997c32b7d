"""Everything that decides a run's result, and where each part of it comes from."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from ...analysis import Conditions, Notice
from ...analysis.method import Method
from ..errors import InputError

CONDITIONS = tuple(field.name for field in dataclasses.fields(Conditions))
METHODS = (Method.BAYES, Method.ACF, Method.NETWORK)
"""Those that `method` names. The others have a setting of their own."""
PROCEDURE = ("method", "two_step", "free_beads")
STRETCH = ("start", "end")
_FITTING = (*CONDITIONS, *STRETCH, "model", "method", "two_step", "changes", "window")
"""These leave the positions as they are."""
_NEWTONIAN = (None, "auto", "newtonian")
_TOGETHER = (PROCEDURE, STRETCH)
_CALIBRATIONS = {"stiffness": "stiffness_uncertainty", "noise": "noise_uncertainty"}


class Origin(StrEnum):
    """The strongest first."""

    GIVEN = "given"
    KEPT = "kept"
    PROFILE = "profile"
    FILE = "file"
    FRAMES = "frames"
    DEFAULT = "default"


@dataclass(frozen=True)
class Settings:
    """Named as the command's options, in SI units. `None` says nothing. Kept settings are stored under these names."""

    radius: float | None = None
    temperature: float | None = None
    exposure: float | None = None
    noise: float | None = None
    stiffness: float | tuple[float, float] | None = None
    height: float | None = None
    stiffness_uncertainty: float | None = None
    noise_uncertainty: float | None = None
    radius_uncertainty: float | None = None
    pixel_size_uncertainty: float | None = None
    temperature_uncertainty: float | None = None
    height_uncertainty: float | None = None
    gain_uncertainty: float | None = None
    fluid_density: float | None = None
    frequency: float | None = None

    rate: float | None = None
    rate_of_images: bool | None = None
    """The rate counts the images of a folder or the rows of a table, although their numbers advance in larger steps."""
    pixel_size: float | None = None
    columns: str | None = None
    unit: str | None = None
    sheet: str | None = None
    bead: str | None = None
    """Of a table with several."""
    bead_at: tuple[float, float] | None = None
    """In a video's first frame, in pixels."""
    reference_at: tuple[float, float] | None = None
    """The same for a bead that is stuck to the coverslip."""
    tracker: str | None = None
    background: str | None = None
    """The path of an image or video of the empty field."""

    model: str | None = None
    method: str | None = None
    two_step: bool | None = None
    free_beads: bool | None = None
    start: float | None = None
    end: float | None = None
    """With `start`, a stretch in seconds from the first frame."""
    changes: bool | None = None
    """Test whether the viscosity changed, and warn if it did."""
    window: float | None = None
    """Of the viscosity against time, in seconds."""

    def __post_init__(self) -> None:
        method = self.method or Method.BAYES
        if method not in METHODS:
            raise InputError(f"The method '{method}' is none of {', '.join(METHODS)}.")
        if self.two_step and method != Method.BAYES:
            raise InputError("The two-step procedure belongs to the Bayesian method.")
        if self.model not in _NEWTONIAN and self.is_newtonian_only:
            raise InputError(f"The network knows only Newtonian fluids, not {self.model}.")
        if self.free_beads and (method != Method.BAYES or self.two_step or self.changes):
            raise InputError("Free beads are analysed by the Bayesian fit, with no other method or test.")
        if not 0 <= (self.start or 0.0) < (math.inf if self.end is None else self.end):
            raise InputError("A stretch must start at 0 s or later, and end after its start.")

    @classmethod
    def of(cls, conditions: Conditions, **more: Any) -> Self:
        """What the conditions leave at its default stays unsaid."""
        defaults = vars(Conditions())
        return cls(**{name: value for name, value in vars(conditions).items() if value != defaults[name]} | more)

    @property
    def is_newtonian_only(self) -> bool:
        return self.method == Method.NETWORK

    def said(self) -> dict[str, Any]:
        names = (field.name for field in dataclasses.fields(Settings))
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def applied_to(self, conditions: Conditions) -> Conditions:
        return dataclasses.replace(conditions, **{k: v for k, v in self.said().items() if k in CONDITIONS})

    def gives_the_positions_of(self, other: "Settings") -> bool:
        """Then a file need not be read or tracked again."""
        names = (self.said().keys() | other.said().keys()) - set(_FITTING)
        return all((getattr(self, name) or None) == (getattr(other, name) or None) for name in names)


@dataclass(frozen=True)
class Recipe:
    """The settings of one analysis. What no origin states is `None`, and takes its default."""

    settings: Settings = field(default_factory=Settings)
    origins: dict[str, Origin] = field(default_factory=dict)
    remarks: tuple[Notice, ...] = ()
    """About settings that apply unasked, or were set aside."""

    @property
    def conditions(self) -> Conditions:
        return self.settings.applied_to(Conditions())

    def origin(self, name: str) -> Origin:
        return self.origins.get(name, Origin.DEFAULT)

    def part(self, *origins: Origin) -> Settings:
        return Settings(**{name: value for name, value in self.settings.said().items() if self.origin(name) in origins})

    def completed(self, measured: Settings) -> "Recipe":
        """With what the frames measured, where no other origin has a word."""
        origins = {name: origin for name, origin in self.origins.items() if origin is not Origin.FRAMES}
        above = dataclasses.replace(self.settings, **dict.fromkeys(self.origins.keys() - origins.keys()))
        taken = above.said().keys() | _void_under(above, measured, Origin.FRAMES)
        added = {name: value for name, value in measured.said().items() if name not in taken}
        origins |= dict.fromkeys(added, Origin.FRAMES)
        return Recipe(dataclasses.replace(above, **added), origins, self.remarks)

    @classmethod
    def of(cls, layers: Sequence[tuple[Origin, Settings]]) -> Self:
        """Each setting from the first layer that states it, unless an earlier layer has made it meaningless."""
        values: dict[str, Any] = {}
        origins: dict[str, Origin] = {}
        remarks = []
        for origin, layer in layers:
            said, void = layer.said(), _void_under(Settings(**values), layer, origin)
            rescaled = layer.pixel_size and values.get("pixel_size", layer.pixel_size) / layer.pixel_size
            if rescaled and abs(rescaled - 1) > 1e-3 and (stale := said.keys() & _CALIBRATIONS.keys() - values.keys()):
                void |= stale | {_CALIBRATIONS[name] for name in stale}
                message = f"The calibrated {' and '.join(sorted(stale))} cannot be used with another pixel size."
                remarks.append(Notice("stale_calibration", message))
            for name in [name for name in said if name not in values and name not in void]:
                values[name], origins[name] = said[name], origin
        return cls(Settings(**values), origins, tuple(remarks))


def _void_under(above: Settings, layer: Settings, origin: Origin) -> set[str]:
    """The settings that a weaker layer cannot add to these."""
    said = above.said()
    void = {name for group in _TOGETHER if said.keys() & group for name in group}
    void |= {uncertainty for name, uncertainty in _CALIBRATIONS.items() if name in said}
    if above.model not in _NEWTONIAN and layer.is_newtonian_only:
        void.update(PROCEDURE)
    if above.changes:
        void.add("free_beads")
    if above.is_newtonian_only or (origin is Origin.FILE and above.method == Method.ACF):
        void.add("model")
    if above.free_beads:
        # A rig's calibrations are those of a trapped bead and its tracker.
        void |= {"changes", *(_CALIBRATIONS if origin in (Origin.PROFILE, Origin.FILE) else ())}
    return void

"""What a user says about a data file after the fact. It is kept beside the file, which stays as it is."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...analysis import Conditions
from ..errors import InputError
from .documents import DocumentFormat

SUFFIX = ".rheotrap.json"


@dataclass(frozen=True)
class Overrides:
    """Settings that replace or complete a file's own. `None` leaves one alone. SI units."""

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
    rate: float | None = None
    pixel_size: float | None = None
    columns: str | None = None
    unit: str | None = None
    sheet: str | None = None
    bead: str | None = None
    """Of a table with several."""
    bead_at: tuple[float, float] | None = None
    """In a video's first frame, in pixels."""
    tracker: str | None = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def over(self, other: "Overrides") -> "Overrides":
        return dataclasses.replace(other, **self.given())

    def applied_to(self, conditions: Conditions) -> Conditions:
        return dataclasses.replace(conditions, **{k: v for k, v in self.given().items() if hasattr(conditions, k)})


@dataclass(frozen=True)
class Amendments:
    overrides: Overrides = dataclasses.field(default_factory=Overrides)
    notes: str = ""
    rejected: str | None = None
    """The reason, if the run is left out of statistics."""


_FORMAT = DocumentFormat("rheotrap amendments", 1, Amendments)


def _sidecar(path: Path) -> Path:
    path = path.absolute()
    return path.with_name(path.name + SUFFIX)


def read_amendments(path: Path) -> Amendments:
    return _FORMAT.load(_sidecar(path)) if _sidecar(path).exists() else Amendments()


def amend(path: Path, **changes: Any) -> Amendments:
    """Replace some fields of the amendments to the file at `path`."""
    amendments = dataclasses.replace(read_amendments(path), **changes)
    if amendments.rejected is not None and not amendments.rejected.strip():
        raise InputError("Give a reason for rejecting the run.")
    _FORMAT.save(amendments, _sidecar(path))
    return amendments

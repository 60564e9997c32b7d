"""What a series holds: samples, their beads and their runs."""

from dataclasses import dataclass
from pathlib import Path

from ...analysis import Result


@dataclass(frozen=True)
class Sample:
    name: str
    concentration: float | None = None
    """In the series' `concentration_unit`."""
    notes: str = ""


@dataclass(frozen=True)
class SeriesRun:
    path: Path
    sample: str
    bead: int
    result: Result | None
    notes: str = ""
    rejected: str | None = None


@dataclass(frozen=True)
class SeriesContents:
    """A series at one moment: what tables, plots and statistics are made from."""

    name: str
    concentration_unit: str
    samples: tuple[Sample, ...]
    runs: tuple[SeriesRun, ...]

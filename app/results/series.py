"""What a series holds: samples, their beads and their runs."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...analysis import Conditions, Result
from ..errors import InputError
from ..units import format_number
from .series_units import converted

if TYPE_CHECKING:
    from .series_curves import RunCurves

CONCENTRATION = "Concentration"
USUAL_UNIT = "% w/w"


@dataclass(frozen=True)
class Amount:
    """As the user typed it. Each value has its own unit, so a new unit can never relabel an earlier value."""

    value: float
    unit: str = ""

    def __str__(self) -> str:
        return f"{format_number(self.value, 6)} {self.unit}".strip()


@dataclass(frozen=True)
class Variable:
    """What can stand on an x axis. Values in a unit that cannot be converted are another variable."""

    name: str
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


def name_key(variable: str) -> str:
    """The same for two spellings of one name. A single letter keeps its case, since T is not t."""
    name = " ".join(variable.split())
    return name.casefold() if len(name) > 1 else name


@dataclass(frozen=True)
class Sweep:
    """A rheometer's points in SI units, and their file within the series' folder. What it lacks is empty."""

    file: str
    omega: tuple[float, ...]
    storage: tuple[float, ...] = ()
    loss: tuple[float, ...] = ()
    viscosity: tuple[float, ...] = ()


@dataclass(frozen=True)
class Sample:
    name: str
    variables: dict[str, Amount] = field(default_factory=dict)
    """Such as its concentration, temperature, pH or age, by name."""
    notes: str = ""
    group: str = ""
    stiffness: float | tuple[float, float] | None = None
    """The trap's in this sample, in place of the rig's calibration."""
    rheometer: Sweep | None = None
    fluid_density: float | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """What it says about the analysis of its runs, as fields of `Settings`."""
        return {"stiffness": self.stiffness, "fluid_density": self.fluid_density}

    @property
    def concentration(self) -> Amount | None:
        return self.variables.get(CONCENTRATION)

    @property
    def described(self) -> str:
        return ", ".join(f"{name} {amount}" for name, amount in self.variables.items())

    def value_of(self, variable: Variable) -> float | None:
        amount = self.variables.get(variable.name)
        return converted(amount.value, amount.unit, variable.unit) if amount else None

    def check(self) -> None:
        if not self.name.strip():
            raise InputError("A sample needs a name.")
        if not all(name.strip() and math.isfinite(amount.value) for name, amount in self.variables.items()):
            raise InputError("A variable needs a name and a number.")
        if self.concentration and self.concentration.value < 0:
            raise InputError("A concentration must be zero or more.")
        Conditions(**{name: value for name, value in self.settings.items() if value is not None})


def spelled_alike(samples: tuple[Sample, ...]) -> tuple[Sample, ...]:
    """With each variable named as in the first sample that has it."""
    spellings = {name_key(CONCENTRATION): CONCENTRATION}
    return tuple(
        replace(sample, variables={spellings.setdefault(name_key(n), n): v for n, v in sample.variables.items()})
        for sample in samples
    )


@dataclass(frozen=True)
class SeriesRun:
    path: Path
    sample: str
    bead: int
    result: Result | None
    notes: str = ""
    rejected: str | None = None
    curves: "RunCurves | None" = field(default=None, compare=False)
    """`None` until they have been computed."""


@dataclass(frozen=True)
class TrendAxes:
    """How a parameter is plotted against the samples. `None` leaves the choice to the data."""

    variable: Variable | None = None
    by_name: bool = False
    log_x: bool | None = None
    log_y: bool | None = None
    power_law: bool = False


@dataclass(frozen=True)
class SeriesContents:
    """A series at one moment: what tables, plots and statistics are made from."""

    name: str
    samples: tuple[Sample, ...] = ()
    runs: tuple[SeriesRun, ...] = ()
    axes: TrendAxes = TrendAxes()

    def sample(self, name: str) -> Sample | None:
        return next((sample for sample in self.samples if sample.name == name), None)

    def counted(self) -> list[tuple[Sample, list[SeriesRun]]]:
        """Each sample that has any, with its runs that have a result and are not rejected."""
        runs = defaultdict(list)
        for run in self.runs:
            if run.rejected is None and run.result:
                runs[run.sample].append(run)
        return [(sample, runs[sample.name]) for sample in self.samples if sample.name in runs]

    @property
    def variables(self) -> list[Variable]:
        """Each in the unit of the first sample that has it."""
        found: list[Variable] = []
        for sample in self.samples:
            for name, amount in sample.variables.items():
                if all(known.name != name or sample.value_of(known) is None for known in found):
                    found.append(Variable(name, amount.unit))
        return found

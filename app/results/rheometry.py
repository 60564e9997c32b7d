"""A rheometer's frequency sweep and its Jeffreys fit."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...analysis.trajectory import Floats

if TYPE_CHECKING:
    from ...analysis.rheometer import RheometerFit


@dataclass(frozen=True, eq=False)
class Rheometry:
    """SI units. A quantity that the table lacks is `None`."""

    path: Path
    omega: Floats
    storage: Floats | None
    loss: Floats | None
    viscosity: Floats | None
    fit: "RheometerFit"

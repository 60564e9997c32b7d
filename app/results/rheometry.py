"""A rheometer's frequency sweep and its fit."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...analysis.trajectory import Floats
from .wording import model_label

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

    @property
    def title(self) -> str:
        return f"{model_label(self.fit.model)} fit to the rheometer's {self.path.name}"

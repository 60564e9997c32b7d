"""The models by the names that users give, and which of their variants a search tries."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..errors import AnalysisError
from ..fluid import Fluid
from ..ladder import Ladder
from ..trajectory import Floats
from .base import FluidModel, Span
from .maxwell import MOST_MODES, Maxwell
from .plateau import WithPlateau
from .power_law import PowerLaws
from .spectrum import ROUGHNESSES, Spectrum

Variants = list[FluidModel]
"""The first is always fitted, and the others if it proves to be in the running."""


def _power_laws(simpler: Ladder, span: Span) -> Iterator[Variants]:
    yield [PowerLaws(span), PowerLaws(span, 2)]


def _spectra(simpler: Ladder, span: Span) -> Iterator[Variants]:
    # An endless spectrum holds any plateau already.
    for spectrum in [Spectrum.ending_like(simpler, span)] + [Spectrum.endless(span)] * (not simpler.plateau):
        yield [replace(spectrum, roughness=roughness) for roughness in ROUGHNESSES]


CONTINUOUS: dict[str, Callable[[Ladder, Span], Iterator[Variants]]] = {"power-law": _power_laws, "spectrum": _spectra}
"""Each is started from the best fit with a few Maxwell modes."""
_DISCRETE = {Maxwell(modes).name: modes for modes in range(MOST_MODES + 1)} | {"kelvin-voigt": 0}
MODELS = (
    "auto",
    "newtonian",
    "jeffreys",
    "kelvin-voigt",
    *CONTINUOUS,
    *(f"maxwell:{n}" for n in range(2, MOST_MODES + 1)),
)


def model_of(fluid: Fluid, drag_per_viscosity: float, span: Span) -> tuple[FluidModel, Floats]:
    """The model that a known fluid belongs to, and its parameters there."""
    if fluid.plateau_modulus:
        model, theta = model_of(replace(fluid, plateau_modulus=0.0), drag_per_viscosity, span)
        return WithPlateau(model), np.append(theta, np.log(fluid.plateau_modulus * drag_per_viscosity))
    if not fluid.power_laws:
        ladder, modes = fluid.ladder(drag_per_viscosity, span.interval), len(fluid.modes)
        if modes <= MOST_MODES:
            return Maxwell(modes), Maxwell(modes).starts(ladder, span)[0]
        spectrum = Spectrum.ending_like(ladder, span)
        return spectrum, spectrum.theta_like(ladder, span)
    if fluid.modes or len(fluid.power_laws) > 2:
        raise AnalysisError("A plan takes Maxwell modes, or up to two power laws, but not both.")
    model = PowerLaws(span, len(fluid.power_laws))
    return model, model.theta_of(fluid, drag_per_viscosity)


@dataclass(frozen=True)
class ModelChoice:
    name: str

    @classmethod
    def parse(cls, text: str) -> "ModelChoice":
        name = text.strip().lower()
        name = "jeffreys" if name == "maxwell:1" else name
        if name not in MODELS:
            raise AnalysisError(f"Unknown model {text!r}: use {', '.join(MODELS[:-1])} or {MODELS[-1]}.")
        return cls(name)

    @property
    def is_auto(self) -> bool:
        return self.name == "auto"

    @property
    def modes(self) -> int | None:
        """The number of Maxwell modes that it fixes, if it does."""
        return _DISCRETE.get(self.name)

    def plateaus(self, trap_is_known: bool) -> tuple[bool, ...]:
        """Whether to search without a plateau, with one, or both."""
        if self.name == "kelvin-voigt":
            return (True,)
        return (False, True) if trap_is_known and self.modes is None else (False,)

    def allows(self, name: str) -> bool:
        return self.is_auto or name == self.name

"""Moduli against frequency, each with its 95% band."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..notices import Caveat, Notice
from ..result import Z95
from ..trajectory import Floats
from .fluid_curves import FluidCurves

WIDEST = 0.5
"""A value counts as determined while half its 95% band is under this share of it."""
NO_ELASTICITY = Notice(
    Caveat.NO_ELASTICITY,
    "G′ is too small to measure, as in a Newtonian or weakly elastic fluid. Only its upper limit is given.",
)


def span_of(known: NDArray[np.bool_]) -> slice:
    """From the first point that is known to the last."""
    places = np.flatnonzero(known)
    return slice(places[0], places[-1] + 1) if len(places) else slice(0, 0)


@dataclass(frozen=True, eq=False)
class Band:
    """Values with their pointwise 95% limits. Where a value is not determined, it and `low` are NaN."""

    value: Floats
    low: Floats
    high: Floats

    @classmethod
    def around(cls, value: Floats, deviation: Floats) -> "Band":
        narrow = np.r_[False, Z95 * deviation < WIDEST * value, False]
        # Among so many points, a lone one can pass by chance.
        known = np.where(narrow[1:-1] & (narrow[:-2] | narrow[2:]), value, np.nan)
        factor = np.exp(Z95 * deviation / known)
        # Chance leaves a value undetermined more often when it came out low, so its limit needs more room.
        limit = np.maximum(value, 0) + 2.5 * deviation
        return cls(known, known / factor, np.where(np.isnan(known), limit, known * factor))

    @classmethod
    def within(cls, low: Floats, value: Floats, high: Floats) -> "Band":
        known = (high < low * np.exp(2 * WIDEST)) & (value > 1e-50) & (value < 1e50)
        return cls(np.where(known, value, np.nan), low, high).reaching(low, high)

    @property
    def known(self) -> NDArray[np.bool_]:
        return np.isfinite(self.value)

    def reaching(self, low: Floats, high: Floats) -> "Band":
        """With wider limits, and the same values."""
        bounded = (high > 1e-50) & (high < 1e50)
        return Band(self.value, np.where(self.known, low, np.nan), np.where(bounded, high, np.nan))

    def times(self, factor: Floats | float) -> "Band":
        return Band(self.value * factor, self.low * factor, self.high * factor)

    def __getitem__(self, part: slice) -> "Band":
        return Band(self.value[part], self.low[part], self.high[part])

    def columns(self, name: str, unit: str) -> dict[str, Floats]:
        parts = {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}
        return {f"{part}_{unit}" if unit else part: values for part, values in parts.items()}


@dataclass(frozen=True, eq=False)
class Moduli:
    """G′ and G″ in Pa and |η*| in Pa s against `omega` in rad/s, and J in 1/Pa against `time` in s."""

    omega: Floats
    storage: Band
    loss: Band
    viscosity: Band
    time: Floats
    compliance: Band
    fitted: FluidCurves | None
    warnings: tuple[Notice, ...]
    loss_tangent: Band | None = None
    """tan δ = G″ / G′. The transform does not give it."""

    def columns(self) -> dict[str, Floats]:
        table = {"omega_rad_s": self.omega, "storage_pa": self.storage.value, "loss_pa": self.loss.value}
        table |= self.storage.columns("storage", "pa") | self.loss.columns("loss", "pa")
        table |= self.viscosity.columns("viscosity", "pa_s")
        if self.fitted:
            table |= {"fitted_storage_pa": self.fitted.storage, "fitted_loss_pa": self.fitted.loss}
        return table | (self.loss_tangent.columns("tan_delta", "") if self.loss_tangent else {})

    def compliance_columns(self) -> dict[str, Floats]:
        table = {"t_s": self.time} | self.compliance.columns("compliance", "per_pa")
        return table | ({"fitted_compliance_per_pa": self.fitted.compliance} if self.fitted else {})

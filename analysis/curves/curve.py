"""Measured curves, each able to give a fitted model's counterpart."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..model import AxisModel
from ..result import Result
from ..trajectory import Floats
from .kernels import Indices


def camera_axes(result: Result) -> tuple[AxisModel, ...]:
    """The fitted motion along the camera's axes: each is a mixture of the trap's, if the trap is rotated."""
    if len(result.axes) < 2 or not result.rotation:
        return result.axes
    x, y = result.axes

    def mixture(share: float) -> AxisModel:
        amplitudes = (*(share * a for a in x.amplitudes), *((1 - share) * a for a in y.amplitudes))
        noise_variance = share * x.noise_variance + (1 - share) * y.noise_variance
        return AxisModel(amplitudes, x.rates + y.rates, x.interval, x.exposure, noise_variance)

    return mixture(math.cos(result.rotation) ** 2), mixture(math.sin(result.rotation) ** 2)


@dataclass(frozen=True, eq=False)
class Curve:
    """`value` and `error`, one standard deviation, have a row for each `x` and a column for each axis."""

    name: str
    title: str
    x_label: str
    x_unit: str
    unit: str
    x: Floats
    value: Floats
    error: Floats
    predict: Callable[[AxisModel], Floats] = field(repr=False)

    def model(self, fit: Result | Sequence[AxisModel] | None) -> Floats | None:
        """What the fit predicts for `value`, blur, noise and this curve's own averaging included."""
        axes = camera_axes(fit) if isinstance(fit, Result) else fit
        return np.column_stack([self.predict(axis) for axis in axes]) if axes else None


@dataclass(frozen=True, eq=False)
class Curves:
    """A record's curves as the camera saw them, with blur and noise still in."""

    rate: float
    samples: int
    missing: int
    variance: Floats
    msd: Curve
    acf: Curve
    nmsd: Curve
    npaf: Curve
    spectrum: Curve
    allan: Curve
    indices: Indices = field(repr=False)
    """Which of the cascade's lags the MSD has."""
    covariance: Floats = field(repr=False)
    """For each axis, between the MSD's lags and, in the last row and column, the variance."""

    @property
    def frames(self) -> int:
        return self.samples + self.missing

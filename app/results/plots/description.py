"""A plot as plain data, which the window and the exported figures both draw."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

# Okabe and Ito's colours, which stay distinct with every common colour blindness, on light and dark backgrounds.
BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"
GREY = "#888888"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION)

Style = Literal["line", "dashed", "points", "dots", "rings", "above", "below", "bars", "band"]
"""`points` are markers, `rings` open ones, and `dots` many small ones. `above` and `below` are triangles for bounds.
`bars` are broad, pale error bars without a marker, and a `band` is a line's limits without the line."""


@dataclass(frozen=True)
class Axis:
    label: str
    unit: str = ""
    log: bool = False
    names: tuple[str, ...] = ()
    """For an axis of categories: the text at 0, 1, 2 and so on."""

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label


OMEGA = Axis("Angular frequency", "rad/s", log=True)
LAG = Axis("Lag", "s", log=True)
MODULUS = Axis("Modulus", "Pa", log=True)
MSD_PER_AXIS = Axis("MSD per axis", "nm²", log=True)
NANOMETRE, SQUARE_NANOMETRE = 1e-9, 1e-18


@dataclass(frozen=True, eq=False)
class Layer:
    """Values in the units of the axes. NaN is a gap. An empty label stays out of the legend."""

    label: str
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    style: Style = "line"
    colour: str = BLUE
    low: NDArray[np.float64] | None = None
    high: NDArray[np.float64] | None = None
    """With `low`, a band about a line, or error bars on points."""


@dataclass(frozen=True)
class Mark:
    """A vertical line."""

    label: str
    x: float


@dataclass(frozen=True, eq=False)
class Plot:
    """All text is plain text, and may be the user's."""

    title: str
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
    marks: tuple[Mark, ...] = ()
    equal_scales: bool = False
    keys: tuple[Layer, ...] = ()
    """The legend in place of the layers' labels, where colours and styles each mean something. They have no data."""
    data: tuple[Layer, ...] = field(init=False, repr=False)
    """The layers as they were given, with what a log axis cannot show."""

    @property
    def legend(self) -> tuple[Layer, ...]:
        return self.keys or tuple(layer for layer in self.layers if layer.label and np.isfinite(layer.y).any())

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", self.layers)
        object.__setattr__(self, "layers", tuple(map(self._drawable, self.layers)))

    def _drawable(self, layer: Layer) -> Layer:
        """On a log axis, a value that is not positive becomes a gap, and a limit that is not ends a decade lower."""
        shown = np.isfinite(layer.x) & np.isfinite(layer.y)
        for axis, values in ((self.x, layer.x), (self.y, layer.y)):
            if axis.log:
                shown &= values > 0
        y = np.where(shown, layer.y, np.nan)
        x = np.where(layer.x > 0, layer.x, np.nan) if self.x.log else layer.x
        if layer.low is None or layer.high is None:
            return replace(layer, x=x, y=y)
        low = np.where(layer.low <= 0, y / 10, layer.low) if self.y.log else layer.low
        return replace(layer, x=x, y=y, low=np.where(shown, low, np.nan), high=np.where(shown, layer.high, np.nan))

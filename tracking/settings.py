"""What goes into a tracker, and what it reports about itself."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from numpy.typing import NDArray

from .errors import TrackingError

Method = Literal["template", "centroid", "radial"]
Point = tuple[float, float]
METHODS: tuple[Method, ...] = get_args(Method)


@dataclass(frozen=True)
class Bead:
    """A bead in an image. Lengths are in pixels, and the first pixel's centre is (0, 0)."""

    x: float
    y: float
    radius: float
    """Of the visible pattern, rings included."""
    contrast: float
    """Grey levels between the centre and its surroundings; negative for a dark centre."""
    core: float
    """Gaussian width of the central spot."""


@dataclass(frozen=True)
class TrackerSettings:
    """With the frames, these determine every row."""

    method: Method = "template"
    start: Point | None = None
    """(x, y) on the bead to follow. `None` takes the best one."""
    bit_depth: int | None = None
    """Says which value is saturated. `None` takes the depth of the frames' type."""
    background: NDArray | None = field(default=None, compare=False)
    """An image of the empty field, of the frames' size."""
    lossy: bool = False
    """The frames are known to have been compressed with loss. The tracker also looks for the marks of that."""
    reference: Point | None = None
    """(x, y) on a bead that is stuck to the coverslip, which is then followed too."""

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise TrackingError(f"Unknown tracking method {self.method!r}: choose from {', '.join(METHODS)}.")


@dataclass(frozen=True)
class TrackerReport:
    method: Method = "template"
    frames: int = 0
    bead: Bead | None = None
    """Where the bead was first seen, or `None` if none was."""
    flagged: dict[str, int] = field(default_factory=dict)
    """Frames by the lower-case name of each `Flag`."""
    noise: float | None = None
    """The error per axis, in pixels, that the camera's noise gives the template method."""
    gain: float | None = None
    """Displacement by this method over displacement by a second one. `None` until the bead has moved enough."""
    gain_error: float | None = None
    warnings: tuple[tuple[str, str], ...] = ()
    """Pairs of a code and a message."""
    reference: Bead | None = None
    """Where the reference bead was first seen."""
    reference_lost: int = 0
    """Frames that give no position of it."""
    alone_from: int = 0
    """The frame by which a second bead had left that was learned as a part of this one, or 0. The rows are then of no
    use, and a new tracker should start there."""

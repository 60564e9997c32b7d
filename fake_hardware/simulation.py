"""The description of a simulated rig."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from ..analysis.conditions import ROOM_TEMPERATURE, Conditions
from ..analysis.fluid import Fluid, water_viscosity
from ..drivers.errors import SourceError
from ..drivers.source import Roi
from .course import Tabulated
from .effects import Effects

Scene = Literal["trapped", "stuck", "graticule", "empty"]
Look = Literal["ringed", "dark", "fluorescent"]
FaultKind = Literal[
    "drop",
    "stall",
    "disconnect",
    "drift",
    "vibrate",
    "lose_bead",
    "second_bead",
    "stick",
    "defocus",
    "flicker",
    "smooth",
    "noise",
    "repeat",
    "clock",
    "lose_reference",
    "loosen_reference",
]

USUAL_SIZES = {"drift": 20e-9, "vibrate": 30e-9, "defocus": 0.5}
USUAL_SIZES |= {"flicker": 0.05, "smooth": 0.5, "noise": 0.08, "repeat": 0.2, "clock": 0.03}
BIT_DEPTHS = (8, 10, 12, 16)
MAX_SENSOR_SIDE = 8192
MAX_BEADS = 1000
REFERENCE_OFFSET = (0.43, 6.16)
"""From the trap, in bead radii. It is across a drive along x, so that the two beads never meet."""


@dataclass(frozen=True)
class Fault:
    """Something that goes wrong `start` seconds into an acquisition, for a `duration` or for good.

    `size` is the fraction of frames for `drop`, the speed in m/s for `drift`, the amplitude in metres for `vibrate`,
    and a fraction for the others. Each has a default that is plain to see.
    """

    kind: FaultKind
    start: float
    duration: float | None = None
    size: float | None = None

    def __post_init__(self) -> None:
        _require_one_of("fault", self.kind, get_args(FaultKind))
        if not all(value is None or 0 <= value < math.inf for value in (self.start, self.duration, self.size)):
            raise SourceError("A fault's start, duration and size must be finite and not negative.")

    @property
    def end(self) -> float:
        return math.inf if self.duration is None else self.start + self.duration

    @property
    def strength(self) -> float:
        return USUAL_SIZES.get(self.kind, 1.0) if self.size is None else self.size


@dataclass(frozen=True)
class Simulation:
    """SI units. The defaults are a bead in water, filmed at 1 kHz."""

    pixel_size: float = 100e-9
    radius: float = 1e-6
    temperature: float = ROOM_TEMPERATURE
    rate: float = 1000.0
    exposure: float = 0.5e-3
    """Shortened to one frame if it is longer."""
    bit_depth: int = 8
    sensor: tuple[int, int] = (320, 256)
    """Width and height in pixels."""
    fluid: Fluid | None = None
    """`None` is water at the given temperature."""
    stiffness: float | tuple[float, float] = 4e-6
    effects: Effects = Effects()  # noqa: RUF009 (frozen)
    scene: Scene = "trapped"
    look: Look = "ringed"
    free_beads: int = 0
    stuck_beads: int = 0
    row_time: float = 0.0
    """A rolling shutter exposes each row this much later than the one above. It delays a bead's image as a whole."""
    graticule_spacing: float = 2e-6
    brightness: float = 0.45
    """The bright field as a fraction of full scale, at `exposure` and without gain."""
    full_well: float = 10_000.0
    """Electrons at full scale."""
    read_noise: float = 6.0
    """In electrons."""
    faults: tuple[Fault, ...] = ()
    seed: int = 0
    real_time: bool = True
    """If not, frames come as fast as they are read and none is lost."""
    buffer: float = 2.0
    """Seconds of frames that wait for a late reader."""

    def __post_init__(self) -> None:
        for name in ("pixel_size", "rate", "exposure", "graticule_spacing", "brightness", "full_well", "buffer"):
            if not 0 < getattr(self, name) < math.inf:
                raise SourceError(f"The simulated {name.replace('_', ' ')} must be positive.")
        if not (self.seed >= 0 and 0 <= self.read_noise < math.inf and 0 <= self.row_time < math.inf):
            raise SourceError("The simulation's seed, read noise and row time must not be negative.")
        if not all(0 <= count <= MAX_BEADS for count in (self.free_beads, self.stuck_beads)):
            raise SourceError(f"A simulation holds from 0 to {MAX_BEADS} further beads of each kind.")
        if not all(8 <= side <= MAX_SENSOR_SIDE for side in self.sensor):
            raise SourceError(f"The simulated sensor's sides must be from 8 to {MAX_SENSOR_SIDE} pixels.")
        _require_one_of("scene", self.scene, get_args(Scene))
        _require_one_of("look", self.look, get_args(Look))
        _require_one_of("bit depth", self.bit_depth, BIT_DEPTHS)

    @property
    def medium(self) -> Fluid:
        return self.fluid or Fluid(water_viscosity(self.temperature))

    @property
    def conditions(self) -> Conditions:
        """What the rig's user would know."""
        return Conditions(self.radius, self.temperature, min(self.exposure, 1 / self.rate))

    @property
    def trap_centre(self) -> tuple[float, float]:
        """In sensor pixels. It avoids the centres and edges of pixels, where a tracker's bias would cancel."""
        return self.sensor[0] // 2 - 0.3, self.sensor[1] // 2 - 0.8

    @property
    def reference_place(self) -> tuple[float, float]:
        """Of the reference bead, in sensor pixels, while the stage is at rest."""
        (x, y), (right, down), scale = self.trap_centre, REFERENCE_OFFSET, self.radius / self.pixel_size
        return x + right * scale, y + down * scale

    @property
    def field_with_reference(self) -> tuple[int, int]:
        """The width and height of a sensor that just holds both beads, however the stage moves."""
        drive = self.effects.drive
        swing = Tabulated(drive.course).peak if drive else 0.0
        halves = swing + (REFERENCE_OFFSET[0] + 3.5) * self.radius, (REFERENCE_OFFSET[1] + 3.5) * self.radius
        width, height = (16 * math.ceil(half / self.pixel_size / 8) for half in halves)
        return width, height

    def centred_roi(self, width: int, height: int) -> Roi:
        return Roi(self.sensor[0] // 2 - width // 2, self.sensor[1] // 2 - height // 2, width, height)


def _require_one_of(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise SourceError(f"The simulator has no {name} {value!r}. Choose from {', '.join(map(str, choices))}.")

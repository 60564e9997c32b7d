"""What the user asks of a camera and of a run. SI units."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from ...analysis import Conditions, StoppingRule
from ...drivers import CameraSettings, SourceInfo
from ..files.output import unused
from ..folders import data_folder

if TYPE_CHECKING:
    from ...fake_hardware import Simulation

SIMULATED = "sim"
Point = tuple[float, float]


def is_simulator(address: str) -> bool:
    return address.lower() == SIMULATED


@dataclass(frozen=True)
class CameraChoice:
    name: str = SIMULATED
    """`sim`, `basler[:SERIAL]` or `gentl:PRODUCER`."""
    settings: CameraSettings = field(default_factory=CameraSettings)
    simulation: "Simulation | None" = None


@dataclass(frozen=True)
class RunSettings:
    path: Path | None = None
    """`None` takes a new name in the user's data folder."""
    conditions: Conditions = field(default_factory=Conditions)
    pixel_size: float | None = None
    model: str = "auto"
    rule: StoppingRule = field(default_factory=StoppingRule)
    duration: float | None = None
    """Exactly this long, whatever the rule says. Infinite: until stopped."""
    save_video: bool = False
    tracker: str = "template"
    bead: Point | None = None
    """Roughly where the bead is, in the sensor's pixels."""
    reference: Point | None = None
    """The same for a bead that is stuck to the coverslip."""
    roi_size: tuple[int, int] | None = (64, 64)
    """A larger field is narrowed to this around the bead."""
    grow_roi: bool = True
    """Take a larger region if the bead and its motion need it."""
    background: Path | None = None
    """An image or video of the sensor's field without the bead."""
    rate: float | None = None
    """The true frame rate of a replayed file."""
    estimate: bool = True
    patience: float = 5.0
    """A run ends after this long without a frame, or without the bead."""
    labels: dict[str, str] = field(default_factory=dict)
    pixel_binning: int | None = None
    """The binning at which `pixel_size` was measured. `None`: that of the frames, whatever it is."""

    def completed_by(self, source: SourceInfo) -> "RunSettings":
        """With the source's exposure and pixel size where the user gave none, and the pixel size at its binning."""
        conditions = self.conditions
        if conditions.exposure is None:
            conditions = replace(conditions, exposure=source.exposure)
        scale = source.binning / (self.pixel_binning or source.binning)
        pixel_size = self.pixel_size * scale if self.pixel_size else source.pixel_size
        return replace(self, conditions=conditions, pixel_size=pixel_size, pixel_binning=source.binning)


def new_run_path(folder: Path | None = None) -> Path:
    """An unused name from the date and time, by default in the user's data folder."""
    if folder is None:
        folder = data_folder() / "runs"
        folder.mkdir(parents=True, exist_ok=True)
    return unused(folder / datetime.now().strftime("run-%Y%m%d-%H%M%S.h5"))

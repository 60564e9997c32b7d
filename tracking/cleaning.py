"""All that is taken out of the frames before the bead is sought in them."""

from dataclasses import dataclass

from numpy.typing import NDArray

from .background import Background
from .bands import Bands


@dataclass
class Cleaning:
    background: Background | None = None
    bands: Bands | None = None

    @property
    def scale(self) -> float:
        """What one of the camera's grey levels becomes."""
        return (self.background.scale if self.background else 1) * (self.bands.scale if self.bands else 1)

    def cleaned(self, frames: NDArray) -> NDArray:
        """The very same array if there is nothing to take out."""
        frames = self.background.removed(frames) if self.background else frames
        return self.bands.removed(frames) if self.bands else frames

"""What the frames said about the errors of a track's positions, and how that enters a fit."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...tracking import usable
from .recipe import Settings


@dataclass(frozen=True)
class TrackingErrors:
    noise: float | None = None
    """Of one axis, in pixels."""
    noise_uncertainty: float | None = None
    gain: tuple[float, float] = (1.0, 1.0)
    """Measured over true displacement, along x and y."""
    gain_uncertainty: float = 0.0

    @classmethod
    def of(cls, rows: NDArray[np.void]) -> Self | None:
        """Each row sums up the frames until then, so the last speaks for all. Rows of format 1 say nothing."""
        known = np.flatnonzero(usable(rows["flags"]) & (rows["gain_x"] > 0))
        if not len(known):
            return None
        # As many digits as a table shows, so that it gives the result of its video.
        last = {
            name: float(f"{rows[name][known[-1]]:.4g}")
            for name in ("noise", "noise_uncertainty", "gain_x", "gain_y", "gain_uncertainty")
        }
        noise = (None, None) if math.isnan(last["noise"]) else (last["noise"], last["noise_uncertainty"])
        return cls(*noise, (last["gain_x"], last["gain_y"]), last["gain_uncertainty"])

    def settings(self, pixel_size: float, corrected_by: tuple[float, float] | None = None) -> Settings:
        """For positions that were divided by the gain, or by another. What that leaves wrong widens the limits."""
        used = corrected_by or self.gain
        left = max(abs(math.log(gain / divisor)) for gain, divisor in zip(self.gain, used, strict=True))
        noise = self.noise and self.noise * pixel_size / math.sqrt(used[0] * used[1])
        uncertainty = math.hypot(self.gain_uncertainty, left) or None
        return Settings(noise=noise, noise_uncertainty=self.noise_uncertainty, gain_uncertainty=uncertainty)

    def columns(self) -> dict[str, float]:
        """For a table whose positions have been divided by the gain."""
        known = self.settings(1.0)
        values = known.noise, known.noise_uncertainty, known.gain_uncertainty
        return {name: value for name, value in zip(COLUMNS, values, strict=True) if value}

    @classmethod
    def from_columns(cls, values: dict[str, float]) -> Self:
        noise, noise_uncertainty, gain_uncertainty = (values.get(name) for name in COLUMNS)
        return cls(noise, noise and noise_uncertainty, gain_uncertainty=gain_uncertainty or 0.0)


COLUMNS = ("noise_px", "noise_uncertainty", "gain_uncertainty")

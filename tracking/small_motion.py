"""Find a still pattern under a trap that is too stiff for the gain to be measured.

When a bead moves a little, its image changes by its own slope. The mean image holds the pattern too, but the change
does not. So the change with position is compared with the mean's slope. A pattern that is round about the trap makes
them differ in one way (`round_pattern`), and a pattern beside it in another (`pull`).
"""

import numpy as np
from numpy.typing import NDArray

from .drum import drum_modes
from .images import room
from .pull import Pull
from .round_pattern import RoundPattern
from .roundness import visible_part
from .template import Template

STRETCH, MOST_STRETCHES = 128, 64
FINEST, UNALIASED = 3.0, 1.4
"""The highest wavenumber of the modes: over the bead's, and in radians a pixel."""
FARTHEST = 0.6
"""The largest displacement that is used, times the bead's wavenumber. Beyond it the slope alone is not the change."""


class SmallMotion:
    """Reads the first frames in a window that stays where the bead was learned."""

    def __init__(self, template: Template, x: float, y: float, frame: NDArray, corrected: bool) -> None:
        column, row = round(x), round(y)
        radius = int(min(template.radius, max(room(frame.shape, column, row), 5, 3 * template.core)))
        left, right, top, bottom = visible = visible_part(frame, column, row, radius)
        self._box = np.s_[
            :, row - radius + top : row - radius + bottom + 1, column - radius + left : column - radius + right + 1
        ]
        modes = drum_modes(radius, visible, x - column, y - row, min(FINEST * template.wavenumber, UNALIASED))
        self.round = RoundPattern(modes, template.wavenumber, FARTHEST / template.wavenumber, corrected)
        self.pull = Pull(modes, template.wavenumber, FARTHEST / template.wavenumber)
        self._windows = np.empty((STRETCH, *modes.offsets.shape[1:]), np.float32)
        self._readings = np.empty((4, STRETCH))
        self._centre = np.array([[x], [y]])
        self._held = self._stretches = 0
        self.is_reading = True

    def add(self, frames: NDArray, readings: NDArray[np.void]) -> None:
        while len(frames) and self.is_reading:
            count = min(len(frames), STRETCH - self._held)
            part = slice(self._held, self._held + count)
            self._windows[part] = frames[:count][self._box]
            self._readings[:, part] = [readings[name][:count] for name in ("x", "y", "window", "curvature")]
            frames, readings, self._held = frames[count:], readings[count:], part.stop % STRETCH
            if not self._held:
                windows, (used, whole) = self._windows.reshape(STRETCH, -1), np.isfinite(self._readings[2:])
                places = np.where(used, self._readings[:2] - self._centre, 0)
                self.round.add(windows, places, used)
                self.pull.add(windows, places, used & whole)
                self._stretches += 1
                self.is_reading = self._stretches < MOST_STRETCHES

"""Take an image of the empty field out of the frames."""

import numpy as np
from numpy.typing import NDArray

from .appearance import learn_appearance
from .choosing import choose_beads
from .errors import TrackingError
from .finding import find_beads
from .images import grey_image, levelled
from .pixels import as_bytes, greater, lesser, summing_kernel
from .settings import Bead, Point

SHADING, SHADING_SPREAD = 0.7, 0.3
"""What is assumed of a pattern where the frames cannot tell. A speck on the optics has 1, and stray light 0."""


class Background:
    """A pattern adds to the frame, and by the share `shading` also scales the bead's contrast."""

    def __init__(self, image: NDArray, frame: NDArray) -> None:
        self._image = grey_image(image, np.float32)
        if self._image.shape != frame.shape:
            sizes = ("×".join(map(str, shape[::-1])) for shape in (self._image.shape, frame.shape))
            raise TrackingError("The background has {} pixels, but the frames have {}.".format(*sizes))
        # Eight bits become sixteen, so that the result is not rounded a second time.
        self.scale = 64.0 if frame.itemsize == 1 else 1.0 if frame.max() > 2**12 else 4.0
        # The lamp may have been brighter or dimmer when the empty field was filmed.
        every = (slice(None, None, 1 + max(frame.shape) // 512),) * 2
        ratios = frame[every] / np.maximum(self._image[every], 1e-3)
        self._empty = self._image * np.float32(_commonest(ratios))
        self._level = float(np.median(self._empty[every]))
        self._shade(SHADING)

    def shows_a_bead(self, frame: NDArray, reference: Point | None) -> bool:
        """Whether the field was filmed with the reference in it, or with the trapped bead. All that is left of that
        in the frame is then its slope."""
        if not (beads := find_beads(self._empty)):
            return False
        if choose_beads(beads, None, reference)[1]:
            return True
        x, y, reach = round(beads[0].x), round(beads[0].y), int(2.5 * beads[0].core) + 2
        near = np.s_[max(0, y - reach) : y + reach + 1, max(0, x - reach) : x + reach + 1]
        empty = self._empty[near] - self._empty[near].mean()
        change = (frame[near] - frame[near].mean() - empty).ravel()
        slopes = np.array(np.gradient(empty)).reshape(2, -1)
        moved = np.linalg.lstsq(slopes.T, change)[0] @ slopes
        return bool(moved @ moved > 0.5 * (change @ change))

    def fit_shading(self, frames: NDArray, x: NDArray, y: NDArray, bead: Bead) -> None:
        """Choose the shading that leaves the bead roundest, from frames that show it at known positions."""
        rests = []
        for shading in (0, 1):
            self._shade(shading)
            look = learn_appearance(self.removed(frames), x, y, bead, round_only=True)
            rests.append((look.mean - look.bead, len(look.mean) // 2))
        near = min(half for _, half in rests) - 1
        disc = np.hypot(*(np.indices((2 * near + 1,) * 2) - near)) <= near
        added, scaled = (
            levelled(rest[h - near : h + near + 1, h - near : h + near + 1], disc)[disc] for rest, h in rests
        )
        effect = scaled - added
        found = -(added @ effect) / max(effect @ effect, 1e-30)
        # What is left is as smooth as the bead, so only about one pixel in each area of its core counts.
        error = np.mean((added + found * effect) ** 2) * (1 + bead.core**2) / max(effect @ effect, 1e-30)
        self._shade(float(np.clip(SHADING + (found - SHADING) / (1 + error / SHADING_SPREAD**2), 0, 1.2)))

    def _shade(self, shading: float) -> None:
        pattern = (self._empty - np.float32(self._level)) / np.float32(max(self._level, 1))
        self._gain = np.float32(self.scale) / np.maximum(1 + np.float32(shading) * pattern, np.float32(0.2))

    def removed(self, frames: NDArray) -> NDArray[np.uint16]:
        result = np.empty(frames.shape, np.uint16)
        level = np.float32(self.scale * self._level + (1024 if self.scale > 1 else 0))  # noise may dip below zero
        _remove(
            as_bytes(frames), frames.itemsize == 2, self._empty.ravel(), self._gain.ravel(), level, result.reshape(-1)
        )
        return result


def _commonest(values: NDArray) -> float:
    """The middle of the narrowest third, which a bead that fills half of the frame does not move."""
    ordered = np.sort(values, axis=None)
    third = len(ordered) // 3
    return float(ordered[np.argmin(ordered[third:] - ordered[: len(ordered) - third]) + third // 2])


@summing_kernel
def _remove(data: NDArray, wide: bool, empty: NDArray, gain: NDArray, level: np.float32, result: NDArray) -> None:
    size, least, most = len(empty), np.float32(0), np.float32(2**16 - 1)
    for start in range(0, len(result), size):
        frame = result[start : start + size]
        stored = data[(1 + wide) * start :]
        if wide:
            for i in range(size):
                frame[i] = stored[2 * i] + 256 * stored[2 * i + 1]
        else:
            for i in range(size):
                frame[i] = stored[i]
        for i in range(size):
            value = (np.float32(frame[i]) - empty[i]) * gain[i] + level + np.float32(0.5)
            frame[i] = np.int32(lesser(greater(value, least), most))

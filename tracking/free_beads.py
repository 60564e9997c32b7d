"""Many free beads, located and linked by trackpy with settings read from the first frames."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice, pairwise, tee

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from .errors import TrackingError
from .finding import find_beads

TRIAL_FRAMES = 6
MEMORY = 3
"""Frames for which a bead may fade without its track being cut."""


@dataclass(frozen=True)
class BeadTrack:
    """One bead, in pixels. It may be missing from a few frames in a row."""

    frames: NDArray[np.int64]
    x: NDArray[np.float64]
    y: NDArray[np.float64]


@dataclass(frozen=True)
class Locator:
    polarity: float
    core: float
    faintest: float
    """The least height of a bead in the filtered image."""

    def filtered(self, frame: NDArray) -> NDArray:
        """Beads as peaks on a flat background. trackpy's own filter has a square box, which favours the axes."""
        image = self.polarity * np.asarray(frame, np.float32)
        fine, coarse = (ndimage.gaussian_filter(image, width * self.core) for width in (0.6, 2))
        return fine - coarse

    def locate(self, frame: NDArray) -> NDArray[np.float64]:
        """Rows of (y, x)."""
        import trackpy

        image, radius = self.filtered(frame), int(np.ceil(2 * self.core))
        if image.max() <= self.faintest:
            return np.empty((0, 2))
        heights = np.maximum(1, np.where(image > self.faintest, image * (2**30 / image.max()), 1)).astype(np.int32)
        peaks = trackpy.grey_dilation(heights, 2 * radius, percentile=0, margin=0)
        peaks = peaks.reshape(-1, 2).astype(int)
        margin = 1.5 * radius
        return _summits(image, peaks[((peaks >= margin) & (peaks < np.array(image.shape) - margin)).all(axis=1)])


def track_free_beads(frames: Iterable[NDArray], min_length: int = 10) -> list[BeadTrack]:
    """Every bead that is seen in at least `min_length` frames. Only positions are kept in memory."""
    import trackpy

    stream = iter(frames)
    first = list(islice(stream, TRIAL_FRAMES))
    if len(first) < 2:
        raise TrackingError("Free beads need a video of at least two frames.")
    locator = _locator(first[0])
    trial = [locator.locate(frame) for frame in first]
    reach = _search_range(trial, locator.core)
    located, to_link = tee(chain(trial, map(locator.locate, stream)))
    trackpy.quiet()  # it would print a line a frame on standard output
    links = trackpy.link_iter(to_link, reach, memory=MEMORY, adaptive_stop=reach / 4, adaptive_step=0.9)
    parts = [
        np.column_stack([beads, np.full(len(beads), frame), points])
        for (frame, beads), points in zip(links, located, strict=True)
    ]
    table = np.concatenate(parts)
    table = table[np.argsort(table[:, 0], kind="stable")]
    tracks = np.split(table, 1 + np.flatnonzero(np.diff(table[:, 0])))
    return [BeadTrack(t[:, 1].astype(np.int64), t[:, 3], t[:, 2]) for t in tracks if len(t) >= max(1, min_length)]


def _locator(frame: NDArray) -> Locator:
    beads = find_beads(frame)
    if not beads:
        raise TrackingError("No bead is seen in the first frame.")
    sharpest = beads[: max(1, len(beads) // 3)]
    polarity = float(np.copysign(1, sum(bead.contrast for bead in sharpest)))
    sharpest = [bead for bead in sharpest if bead.contrast * polarity > 0]
    core = float(np.median([bead.core for bead in sharpest]))
    image = Locator(polarity, core, 0).filtered(frame)
    return Locator(polarity, core, 0.5 * float(np.median([image[round(b.y), round(b.x)] for b in sharpest])))


def _summits(image: NDArray, peaks: NDArray) -> NDArray[np.float64]:
    """The top of the Gaussian through each peak and its neighbours.

    trackpy's centroid has a mask fixed to whole pixels, which draws positions towards the pixels' centres.
    """
    heights = np.log(
        np.maximum(image[*(peaks.T[:, :, None, None] + np.mgrid[-1:2, -1:2][:, None])], 1e-30, dtype=float)
    )
    slope_y, slope_x = (heights[:, 2, 1] - heights[:, 0, 1]) / 2, (heights[:, 1, 2] - heights[:, 1, 0]) / 2
    yy, xx = np.diff(heights[:, :, 1], 2)[:, 0], np.diff(heights[:, 1], 2)[:, 0]
    xy = (heights[:, 2, 2] + heights[:, 0, 0] - heights[:, 2, 0] - heights[:, 0, 2]) / 4
    determinant = xx * yy - xy**2
    round_enough = determinant > 0.2 * (xx + yy) ** 2  # not a scratch, nor two beads that have merged
    steps = np.stack([xy * slope_x - xx * slope_y, xy * slope_y - yy * slope_x], axis=1)
    return peaks[round_enough] + steps[round_enough] / determinant[round_enough, None]


def _search_range(located: list[NDArray], core: float) -> float:
    """Seven SDs of a step: a shorter range cuts off the long steps, and so reads the viscosity high."""
    pairs = [(before, after) for before, after in pairwise(located) if len(before) and len(after)]
    if not pairs:
        raise TrackingError("No bead is seen clear of the edge in the first frames.")
    step = np.median(np.concatenate([KDTree(after).query(before)[0] for before, after in pairs]))
    gap = np.median(np.concatenate([KDTree(before).query(before, 2)[0][:, 1] for before, _ in pairs]))
    if step > 0.3 * gap:
        raise TrackingError(
            f"The beads move {step:.1f} px a frame and lie {gap:.1f} px apart, so they cannot be told from each other. "
            "Record faster, or dilute the sample."
        )
    return float(max(min(7 * step / 1.177, gap), 2 * core))  # the median of a step's length is 1.177 SD

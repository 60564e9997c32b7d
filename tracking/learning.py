"""From the first frames that show a bead to a lock on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .appearance import learn_appearance
from .choosing import Territory
from .cleaning import Cleaning
from .company import before_arrival, is_pair
from .lock import CLEAN, CROWDED, Lock, recognised, rough_lock
from .settings import Bead

DITHER = 0.6
"""The noise, in grey levels, from which an unclipped peak does not keep to one value."""


@dataclass(frozen=True)
class Learned:
    lock: Lock
    crowded: bool
    """Something as strong as a bead lay within this one's pattern."""
    pair: NDArray | None
    """The look, if it is that of two beads."""
    distortion: float
    """The displacement, in pixels, that changes the image as much as one frame differs from the learned bead."""
    own_light: float
    """The share of the brightest pixel that is not the background's."""
    centre: tuple[float, float]
    """The bead's mean position."""


def learn(
    stored: NDArray,
    bead: Bead,
    territory: Territory,
    ceiling: int,
    cleaning: Cleaning,
    guide: Lock | None,
    pair: NDArray | None,
) -> Learned | None:
    """Follow the bead with `guide`, or with what the first frame shows of it, then learn it from all the frames.

    `None` if it was no bead. With a guide, the new lock's positions continue the guide's. `pair` is the one that
    was last learned in the bead's place.
    """
    frames, background, first = cleaning.cleaned(stored), cleaning.background, guide is None
    if guide is None:
        if (rough := rough_lock(frames[0], bead, territory, ceiling)) is None:
            return None
        guide, bead = rough
    if (found := recognised(guide, frames, stored)) is None:
        return None
    rows, good = found
    if first and (alone := good & before_arrival(guide.template, frames, rows)).any():
        good = alone
    which = slice(None) if good.all() else good  # a slice spares large frames a copy
    x, y = rows["x"][which], rows["y"][which]
    if background and first and len(x) > 1:
        background.fit_shading(stored[which], x, y, bead)
        frames = cleaning.cleaned(stored)
    appearance = learn_appearance(frames[which], x, y, bead)
    if not appearance.bead.any():
        return None
    lock = Lock(appearance, bead, frames.shape, territory, ceiling)
    # A neighbour that moves fades from the mean, but lasts from one frame to the next, unlike noise.
    lasting = lock.clutter(frames, rows, lock.widest)[1]
    pair = lock.widest.mean if is_pair(lock.widest, frames, rows, pair) else None
    crowded = pair is not None or lasting > (CLEAN if territory.reach < bead.radius else CROWDED)
    rest, lasting = lock.clutter(frames, rows, lock.template)
    step = _grey_step(stored[0]) * cleaning.scale
    lock.prepare(guide, max(0.0, rest - max(lasting, 0.0)), bool(np.median(appearance.variance) > (DITHER * step) ** 2))
    own_light = float(np.clip(1 - np.median(appearance.mean) / appearance.mean.max(), 0, 1))
    distortion = float(np.sqrt(rest)) / lock.template.wavenumber
    return Learned(lock, crowded, pair, distortion, own_light, (float(x.mean()), float(y.mean())))


def _grey_step(frame: NDArray) -> int:
    """16 for a camera that puts its 12 bits at the top of 16."""
    bits = int(np.bitwise_or.reduce(frame, axis=None))
    return max(1, bits & -bits)

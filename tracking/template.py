"""Turn a bead's appearance into the tables with which one pass over a window gives its position.

The position is where the frame's sums against two kernels vanish, at the peak of its correlation with the bead. The
kernels and their derivatives are tabulated at nodes a fraction of a pixel apart, so the frame itself supplies both the
slope and the curvature for a Newton step. That makes the gain 1 whatever the bead's brightness and focus, and however
imperfect the kernels: only the noise depends on how well they match.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .appearance import Appearance
from .inspection import inspect_window
from .kernels import Canvas, background_gain_error, design_kernels
from .projection import BEAD, CURVE_XX, CURVE_YY, DISC, KERNELS, LANES, SLOPE_X, SLOPE_Y


class Template(NamedTuple):
    kernels: NDArray[np.int16]
    """By node, run of pixels, kernel and lane."""
    runs: NDArray[np.intp]
    """Where each run starts in a frame, counted from the window's middle pixel."""
    beads: NDArray[np.float32]
    """The bead's image at each node."""
    radius: int
    nodes: int
    """Per pixel and axis."""
    pixels: float
    level: float
    energy: float
    """The sum of squares of the bead about its mean."""
    wavenumber: float
    """RMS per axis, in radians a pixel: the inverse of the distance over which the bead stops matching itself."""
    overshoot: float
    """A Newton step s is too long by `overshoot` s³."""
    origin_x: float
    origin_y: float
    """What this window reads for the learned bead at (0, 0), so that all windows agree."""
    amplitude: float
    match: float
    clutter: float
    """These three are the values of a good frame."""
    noise: float
    background_gain_error: float


def build_template(appearance: Appearance, radius: int, frame_width: int) -> Template:
    canvas = Canvas(len(appearance.mean) // 2, radius)
    design, disc = design_kernels(appearance, canvas), canvas.disc
    spectra = np.concatenate([design.pair, *canvas.moved(design.pair), [design.bead]])
    nodes = 4 if design.wavenumber > 0.3 else 2 if design.wavenumber > 0.15 else 1
    offsets = (np.arange(nodes) - nodes // 2) / nodes
    tables = np.empty((nodes**2, KERNELS, *disc.shape), np.float32)
    for node, (dy, dx) in enumerate(product(offsets, offsets)):
        tables[node, :DISC] = canvas.windows(spectra * np.exp(-1j * np.tensordot([dx, dy], canvas.waves, 1)))
    tables[:, DISC] = disc
    # Slopes and curvatures share one scale, which cancels in a Newton step.
    for part in (tables[:, :BEAD], tables[:, BEAD]):
        part[:] = np.rint(part * (np.iinfo(np.int16).max / np.abs(part).max()))
    beads, middle = np.ascontiguousarray(tables[:, BEAD]), nodes // 2 * (nodes + 1)

    # What a good frame gives, from the mean of those that the bead was learned on.
    centred, mean = tables[middle].astype(float), appearance.mean[canvas.crop]
    level = mean[disc].mean()
    sums, energy = np.tensordot(centred, mean - level), np.sum(centred[BEAD] ** 2)
    noise = appearance.variance[canvas.crop][disc].sum() * (1 - 1 / appearance.frames)
    origin = -np.linalg.pinv(sums[CURVE_XX : CURVE_YY + 1].reshape(2, 2)) @ sums[[SLOPE_X, SLOPE_Y]]
    origin *= appearance.frames > 1  # a single frame's bead is centred only roughly
    first, third = (
        np.vdot(canvas.windows((1j * canvas.waves**power * design.pair).sum(axis=0)), centred[BEAD]) for power in (1, 3)
    )
    _, _, clutter, clutter_error = inspect_window(np.array(mean, np.float32), beads[middle], 0.0, 0.0, 0.0, 0.0)
    kernels, runs = _in_runs(tables, disc, frame_width)
    return Template(
        kernels=kernels,
        runs=runs,
        beads=beads,
        radius=radius,
        nodes=nodes,
        pixels=float(disc.sum()),
        level=float(np.rint(level)),
        energy=float(energy),
        wavenumber=design.wavenumber,
        overshoot=float(third / (3 * first)),
        origin_x=float(origin[0]),
        origin_y=float(origin[1]),
        amplitude=float(sums[BEAD] / energy),
        match=float(sums[BEAD] ** 2 / (energy * (((mean - level)[disc] ** 2).sum() + noise))),
        clutter=max(0.0, clutter - 3 * clutter_error),
        noise=design.noise,
        background_gain_error=background_gain_error(appearance, canvas, design),
    )


def _in_runs(tables: NDArray, disc: NDArray, frame_width: int) -> tuple[NDArray[np.int16], NDArray[np.intp]]:
    """Cut the disc into runs of LANES pixels. The spare lanes weigh nothing, and point into the frame, never out."""
    radius = len(disc) // 2
    starts = []
    for row, inside in enumerate(disc):
        first, last = np.flatnonzero(inside)[[0, -1]]
        columns = range(first, last + 1, LANES) if row <= radius else range(last + 1 - LANES, first - LANES, -LANES)
        starts += [(row, column) for column in sorted(columns)]
    rows, columns = np.array(starts).T
    padded = np.pad(tables, [(0, 0), (0, 0), (0, 0), (LANES, LANES)])
    kernels = padded[:, :, rows[:, None], LANES + columns[:, None] + np.arange(LANES)].transpose(0, 2, 1, 3)
    # Vectors that straddle cache lines take twice as long to load.
    store = np.empty(kernels.size + 32, np.int16)
    aligned = store[-store.ctypes.data % 64 // 2 :][: kernels.size].reshape(kernels.shape)
    aligned[:] = kernels
    return aligned, ((rows - radius) * frame_width + columns - radius).astype(np.intp)

"""Turn a bead's appearance into the tables with which one pass over a window gives its position.

The position is where the frame's sums against two kernels vanish, at the peak of its correlation with the bead. The
kernels and their derivatives are tabulated at nodes a fraction of a pixel apart, so the frame itself supplies both the
slope and the curvature for a Newton step. That makes the gain 1 whatever the bead's brightness and focus, and however
imperfect the kernels: only the noise depends on how well they match.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product, zip_longest

import numpy as np
from numpy.typing import NDArray

from .appearance import Appearance
from .inspection import inspect_window
from .kernels import Canvas, background_gain_error, design_kernels
from .projection import (
    BEAD,
    CURVE_XX,
    CURVE_XY,
    CURVE_YX,
    CURVE_YY,
    DECOY,
    HEIGHT,
    KERNELS,
    LANES,
    RUN,
    SLOPE_X,
    SLOPE_Y,
    SPAN,
)
from .roundness import fit_round

NUMBERS = np.dtype(
    [(name, "i8") for name in ("radius", "nodes", "level", "height", "width")]
    + [(name, "f8") for name in ("pixels", "energy", "wavenumber", "overshoot", "origin_x", "origin_y")]
    + [(name, "f8") for name in ("curvature", "height_unit", "amplitude", "match", "worse")]
)
"""The numbers of a template that kernels read. An array of one record is the quickest way to hand them over."""


@dataclass(frozen=True)
class Template:
    kernels: NDArray[np.int16]
    """By node, vector of pixels, kernel and lane."""
    runs: NDArray[np.intp]
    """Where the two runs of each vector start in a frame, counted from the window's middle pixel."""
    disc: NDArray[np.int16]
    """1 in the lanes that lie in the window."""
    leaks: NDArray[np.float64]
    """What the learned bead itself adds to each check but the curvature: by node, check, and the constant
    and the slopes with its step from the node. It matters for a bead of few pixels."""
    beads: NDArray[np.float32]
    """The bead's image at each node."""
    radius: int
    nodes: int
    """Per pixel and axis."""
    pixels: float
    core: float
    level: int
    energy: float
    """The sum of squares of the bead about its mean."""
    wavenumber: float
    """RMS per axis, in radians a pixel: the inverse of the distance over which the bead stops matching itself."""
    overshoot: float
    """A Newton step s is too long by `overshoot` s³."""
    origin_x: float
    origin_y: float
    """What this window reads for the learned bead at (0, 0), so that all windows agree."""
    mean: NDArray[np.float32] | None
    """The mean of the frames that the bead was learned on, if there were several."""
    height: int
    width: int
    """Of the frames."""
    curvature: float
    height_unit: float
    """Turns the height's sum into square pixels, in which the learned bead's peak has a curvature of 1."""
    amplitude: float
    match: float
    clutter: float
    """These three are the values of a good frame."""
    noise: float
    background_gain_error: float

    @property
    def worse(self) -> float:
        """The share of a good frame's match below which noise alone does not take it."""
        return 0.975 - 5 * abs(1 - self.match) / math.sqrt(self.pixels * self.match + 1e-30)

    @cached_property
    def tables(self) -> tuple[NDArray, NDArray, NDArray, NDArray, NDArray]:
        """As the kernels take it."""
        numbers = np.array([tuple(getattr(self, name) for name in NUMBERS.names or ())], NUMBERS)
        return numbers, self.runs, self.disc, self.kernels, self.leaks

    @cached_property
    def edge(self) -> tuple[float, float]:
        """The origin less what the fit at the edge reads, for the light's tilt pulls only the window."""
        if self.mean is None:
            return 0.0, 0.0
        radius, images = self.radius, (self.mean, self.beads[self.nodes // 2 * (self.nodes + 1)])
        whole = 0, 2 * radius, 0, 2 * radius
        seen, own = (np.array(fit_round(image.copy(), whole, radius, radius, self.core, 10)) for image in images)
        return tuple(np.nan_to_num(own - seen + (self.origin_x, self.origin_y)).tolist())


def build_template(appearance: Appearance, radius: int, shape: tuple[int, ...]) -> Template:
    canvas = Canvas(len(appearance.mean) // 2, radius)
    design, disc = design_kernels(appearance, canvas), canvas.disc
    spectra = np.concatenate([design.pair, [design.decoy], *canvas.moved(design.pair), [design.height, design.bead]])
    nodes = 4 if design.wavenumber > 0.3 else 2 if design.wavenumber > 0.15 else 1
    offsets = (np.arange(nodes) - nodes // 2) / nodes
    tables = np.empty((nodes**2, KERNELS, *disc.shape), np.float32)
    shifts = [np.exp(-1j * np.tensordot([dx, dy], canvas.waves, 1)) for dy, dx in product(offsets, offsets)]
    for node, shift in enumerate(shifts):
        tables[node] = canvas.windows(spectra * shift)
    # Slopes and curvatures share one scale, which cancels in a Newton step.
    for part in (tables[:, :HEIGHT], tables[:, HEIGHT], tables[:, BEAD]):
        part[:] = np.rint(part * (SPAN / np.abs(part).max()))
    beads, middle = np.ascontiguousarray(tables[:, BEAD]), nodes // 2 * (nodes + 1)

    # What a good frame gives, from the mean of those that the bead was learned on.
    centred, mean = tables[middle].astype(float), appearance.mean[canvas.crop]
    level = mean[disc].mean()
    sums, energy = np.tensordot(centred, mean - level), np.sum(centred[BEAD] ** 2)
    noise = appearance.variance[canvas.crop][disc].sum() * (1 - 1 / appearance.frames)
    origin = -np.linalg.pinv(sums[CURVE_XX : CURVE_YY + 1].reshape(2, 2)) @ sums[[SLOPE_X, SLOPE_Y]]
    origin *= appearance.frames > 1  # a single frame's bead is centred only roughly
    # The bead takes the further derivatives, since those of a kernel reach beyond the disc.
    first, third = (
        np.vdot(centred[[CURVE_XX, CURVE_YY]], canvas.windows(canvas.waves**power * design.bead)) for power in (0, 2)
    )
    _, _, clutter, clutter_error = inspect_window(np.array(mean, np.float32), beads[middle], 0.0, 0.0, 0.0, 0.0)

    motions = np.array([design.bead, *canvas.moved(design.bead)])
    alternating = (-1.0) ** np.arange(-radius, radius + 1)[:, None]
    wide = tables.astype(float).transpose(1, 0, 2, 3)
    unround = wide[CURVE_XX] - wide[CURVE_YY], wide[CURVE_XY] + wide[CURVE_YX]
    checks = np.stack([*wide[[SLOPE_X, SLOPE_Y]] * alternating, wide[DECOY], wide[HEIGHT], *unround], axis=1)
    leaks = np.zeros((*checks.shape[:2], len(motions)))
    for node, shift in enumerate(shifts if appearance.frames > 1 else ()):  # nobody reads a rough template's checks
        leaks[node] = np.tensordot(checks[node], canvas.windows(motions * shift), ((1, 2), (1, 2)))
    leaks[:, 3:, 0] -= leaks[middle, 3:, 0]
    bend = np.vdot(centred[HEIGHT], canvas.windows((canvas.waves**2).sum(axis=0) * design.bead)) / 2

    packed, runs = _in_vectors(np.concatenate([tables.reshape(-1, *disc.shape), [disc]]), disc, shape[-1])
    return Template(
        kernels=_aligned(packed[:-1].reshape(nodes**2, KERNELS, -1, LANES).transpose(0, 2, 1, 3)),
        runs=runs,
        disc=_aligned(packed[-1]),
        leaks=leaks,
        beads=beads,
        radius=radius,
        nodes=nodes,
        pixels=float(disc.sum()),
        core=appearance.core,
        level=_level(mean[disc]),
        energy=float(energy),
        wavenumber=design.wavenumber,
        overshoot=float(third / (3 * first)),
        origin_x=float(origin[0]),
        origin_y=float(origin[1]),
        mean=mean.astype(np.float32) if appearance.frames > 1 else None,
        height=shape[-2],
        width=shape[-1],
        curvature=float(-(sums[CURVE_XX] + sums[CURVE_YY]) / 2),
        height_unit=float(1 / bend),
        amplitude=float(sums[BEAD] / energy),
        match=float(sums[BEAD] ** 2 / (energy * (((mean - level)[disc] ** 2).sum() + noise))),
        clutter=max(0.0, clutter - 3 * clutter_error),
        noise=design.noise,
        background_gain_error=background_gain_error(appearance, canvas, design),
    )


def _level(pixels: NDArray[np.float64]) -> int:
    """Their mean, or the nearest value from which a bead of four times the contrast fits in 16 signed bits."""
    level, contrast = pixels.mean(), 4 * np.ptp(pixels)
    darkest, brightest = max(1, level - contrast), min(2 * SPAN + 1, level + contrast)
    return round(min(max(level, brightest - SPAN), darkest + SPAN))


def _in_vectors(images: NDArray, disc: NDArray, frame_width: int) -> tuple[NDArray, NDArray[np.intp]]:
    """Cut the disc into runs of pixels, and pair those of even rows with those of odd ones.

    The spare lanes weigh nothing, and point into the frame, never out.
    """
    radius = len(disc) // 2
    starts: tuple[list[tuple[int, int, int]], ...] = ([], [])
    for row, inside in enumerate(disc):
        first, last = np.flatnonzero(inside)[[0, -1]]
        columns = range(first, last + 1, RUN) if row <= radius else range(last + 1 - RUN, first - RUN, -RUN)
        starts[(row - radius) % 2].extend((row, column, 1) for column in sorted(columns))
    rows, columns, weights = np.moveaxis(np.array(list(zip_longest(*starts, fillvalue=(radius, 0, 0)))), -1, 0)
    padded = np.pad(images, [(0, 0), (0, 0), (RUN, RUN)]).astype(np.int16)
    packed = padded[:, rows[..., None], RUN + columns[..., None] + np.arange(RUN)] * weights[..., None].astype(np.int16)
    runs = np.ascontiguousarray((rows - radius) * frame_width + columns - radius, np.intp)
    return packed.reshape(len(images), -1, LANES), runs


def _aligned(values: NDArray) -> NDArray[np.int16]:
    """Vectors that straddle cache lines take twice as long to load."""
    store = np.empty(values.size + 32, np.int16)
    aligned = store[-store.ctypes.data % 64 // 2 :][: values.size].reshape(values.shape)
    aligned[:] = values
    return aligned

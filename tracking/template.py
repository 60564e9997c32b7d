"""Turn a bead's appearance into the tables with which one pass over a window gives its position.

The position is the maximum of the correlation between the frame and a kernel. The kernel's first and second
derivatives are tabulated at nodes a fraction of a pixel apart, so the frame itself supplies both the slope and the
curvature for a Newton step. That makes the gain 1 whatever the bead's brightness and focus, and however imperfect
the kernel: only the noise depends on how well it matches.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from .appearance import Appearance
from .images import Image, taper
from .inspection import inspect_window
from .projection import BEAD, CURVE_XX, CURVE_XY, CURVE_YY, DISC, KERNELS, LANES, SLOPE_X, SLOPE_Y

PATTERN_GAIN_ERROR = 0.002
"""The SD of gain that a fixed pixel pattern may cause before noise is traded against it."""
MOST_EXTRA_NOISE = 1.2


class Template(NamedTuple):
    kernels: NDArray[np.float32]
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
    match: float
    sharpness: float
    clutter: float
    """These three are the values of a good frame."""
    noise: float


def build_template(appearance: Appearance, radius: int, frame_width: int) -> Template:
    half = len(appearance.mean) // 2
    size = int(fft.next_fast_len(2 * half + 5, real=True))
    crop = (..., slice(half - radius, half + radius + 1), slice(half - radius, half + radius + 1))
    ky, kx = 2 * np.pi * fft.fftfreq(size)[:, None], 2 * np.pi * fft.rfftfreq(size)[None, :]
    disc = np.hypot(*(np.indices((2 * radius + 1,) * 2) - radius)) <= radius + 0.5

    def windows(spectra: NDArray) -> Image:
        images = np.asarray(fft.irfft2(spectra, (size, size)))[crop]
        return (images - images[..., disc].mean(axis=-1)[..., None, None]) * disc

    bead = np.asarray(fft.rfft2(appearance.bead, (size, size)))
    slopes = windows(np.array([1j * kx * bead, 1j * ky * bead]))
    wavenumber = np.sqrt((slopes**2).sum() / 2 / (windows(bead) ** 2).sum())
    derivatives = np.array(np.broadcast_arrays(-1j * kx, -1j * ky, -kx * kx, -kx * ky, -ky * ky))

    # A smoother kernel feels less of the sensor's pattern, and more of the noise.
    kernel, noise, least_noise = bead, 0.0, np.inf
    for smoothing in (0, 0.25, 0.5, 1, 2, 4, 8):
        candidate = _kernel(appearance, radius, size, 1 / (1 + smoothing * (kx**2 + ky**2) / (2 * wavenumber**2)))
        parts = windows(candidate * derivatives)
        curvature = -(parts[:2] * slopes).sum() / 2
        candidate_noise = np.sqrt((parts[:2] ** 2 * appearance.variance[crop]).sum() / 2) / abs(curvature)
        least_noise = min(least_noise, candidate_noise)
        if candidate_noise > MOST_EXTRA_NOISE * least_noise:
            break
        kernel, noise = candidate, candidate_noise
        if appearance.pattern * np.linalg.norm(parts[CURVE_XX]) < PATTERN_GAIN_ERROR * curvature:
            break

    nodes = 4 if wavenumber > 0.3 else 2 if wavenumber > 0.15 else 1
    offsets = (np.arange(nodes) - nodes // 2) / nodes
    spectra = np.concatenate([kernel * derivatives, [bead]])
    tables = np.empty((nodes**2, KERNELS, *disc.shape), np.float32)
    for node, (dy, dx) in enumerate((dy, dx) for dy in offsets for dx in offsets):
        tables[node, :DISC] = windows(spectra * np.exp(-1j * (kx * dx + ky * dy)))
    tables[:, DISC] = disc
    centred = tables[nodes // 2 * (nodes + 1)].astype(float)

    mean = appearance.mean[crop]
    level = mean[disc].mean()
    sums = (centred * (mean - level)).sum(axis=(1, 2))
    energy = (centred[BEAD] ** 2).sum()
    spread = ((mean - level)[disc] ** 2).sum() + appearance.variance[crop][disc].sum() * (1 - 1 / appearance.frames)
    hessian = sums[[[CURVE_XX, CURVE_XY], [CURVE_XY, CURVE_YY]]]
    origin = -np.linalg.pinv(hessian) @ sums[[SLOPE_X, SLOPE_Y]] if appearance.frames > 1 else np.zeros(2)
    fourth = (windows(kernel * (kx**4 + ky**4)) * centred[BEAD]).sum()
    beads = np.ascontiguousarray(tables[:, BEAD])
    _, _, clutter, _ = inspect_window(np.array(mean, np.float32), beads[nodes // 2 * (nodes + 1)], 0.0, 0.0, 0.0, 0.0)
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
        wavenumber=float(wavenumber),
        overshoot=float(fourth / (-3 * ((centred[CURVE_XX] + centred[CURVE_YY]) * centred[BEAD]).sum())),
        origin_x=float(origin[0]),
        origin_y=float(origin[1]),
        match=float(sums[BEAD] ** 2 / (energy * spread)),
        sharpness=float(-np.trace(hessian) * energy / sums[BEAD]),
        clutter=max(0.0, clutter),
        noise=float(noise),
    )


def _kernel(appearance: Appearance, radius: int, size: int, passband: Image) -> NDArray:
    """The spectrum of the filtered bead, brought smoothly to zero at the window's rim."""
    shape = (size, size)
    image = np.asarray(fft.irfft2(fft.rfft2(appearance.weighted, shape) * passband, shape))
    distance = np.hypot(*(np.indices(shape) - len(appearance.mean) // 2))
    fade = taper(distance, radius - 3.5 - 0.1 * radius, radius)
    # Without its value at the rim, the taper would add an edge that the bead does not have.
    return np.asarray(fft.rfft2((image - np.average(image, weights=fade * (1 - fade))) * fade))


def _in_runs(tables: NDArray, disc: NDArray, frame_width: int) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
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
    store = np.empty(kernels.size + LANES, np.float32)
    aligned = store[-store.ctypes.data % 64 // 4 :][: kernels.size].reshape(kernels.shape)
    aligned[:] = kernels
    return aligned, ((rows - radius) * frame_width + columns - radius).astype(np.intp)

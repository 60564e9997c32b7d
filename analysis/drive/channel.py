"""Making the recorded drive fit to regress on: without its gaps, its noise, or a reference bead that has let go."""

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct, idct

from ..summary.screening import WINDOW
from ..summary.spectrum_cells import squared_sines
from ..trajectory import Floats

SHORT_GAP = 6
STANDS_OUT = ((5, 8.0), (65, 2.5))
"""So many neighbouring coefficients count if they lie so far above a floor. Chance does that once in 10⁷."""
LONGEST_DELAY, LONGEST_SEARCH = 500, 2**15 + 1
"""In frames."""
_MEDIAN_SQUARE = 0.455


def _bridged(drive: Floats) -> Floats:
    """A spline runs through the short gaps, and a straight line through the others."""
    seen, missing = np.flatnonzero(np.isfinite(drive)), np.flatnonzero(~np.isfinite(drive))
    if not len(missing):
        return drive
    from scipy.interpolate import CubicSpline

    whole = np.interp(np.arange(len(drive)), seen, drive[seen])
    short = missing[
        np.diff(seen, prepend=-SHORT_GAP - 2, append=2 * len(drive))[seen.searchsorted(missing)] <= SHORT_GAP + 1
    ]
    whole[short] = CubicSpline(seen, drive[seen])(short)
    return whole


def _local_power(coefficients: Floats, floor: Floats | float) -> Floats:
    """Over the floor, and zero where it does not stand out."""
    found, ratios = np.zeros(len(coefficients)), coefficients**2 / floor
    for width, threshold in STANDS_OUT[::-1]:
        local = np.convolve(np.pad(ratios, width // 2, "reflect"), np.ones(width) / width, "valid")
        found = np.where(local > threshold, local, found)
    return found


def denoised(drive: Floats) -> tuple[Floats, Floats]:
    """The drive without the noise of its sensor, which the bead did not feel; and the part of it that is drift.

    Drift is what does not stand out from a random walk, apart from the mean.
    """
    bends, drive = np.diff(drive, 2) ** 2, _bridged(drive)
    coefficients, bends = np.asarray(dct(drive, norm="ortho")), bends[np.isfinite(bends)]
    frames, s = len(drive), squared_sines(len(drive))
    # Jumps fill the spectrum and tones fill the steps, but hardly anything fills both as noise does.
    noise = min(np.median(coefficients[frames // 2 :] ** 2), np.median(bends) / 6 if len(bends) else 0)
    noise = max(float(noise) / _MEDIAN_SQUARE, 1e-30)
    octaves = [slice(frames >> (n + 1), frames >> n) for n in range(3, frames.bit_length() - 4)]
    walk = np.median([(np.median(coefficients[o] ** 2) / _MEDIAN_SQUARE - noise) * s[o].mean() for o in octaves] or 0)
    steady = _local_power(coefficients, noise + max(float(walk), 0.0) / np.maximum(s, s[1])) == 0
    mean, coefficients[0] = coefficients[0], 0
    coefficients *= 1 - 1 / np.maximum(_local_power(coefficients, noise), 1)
    if not coefficients.any():
        return np.full(frames, drive.mean()), np.full(frames, drive.mean())
    coefficients[0], steady[0] = mean, True
    whole, drift = np.asarray(idct([coefficients, coefficients * steady], norm="ortho"))
    return whole, drift if coefficients[~steady].any() else whole


def _jiggles(reference: Floats, bead: Floats) -> NDArray[np.bool_]:
    """By window. Medians and phases are used, so that the tones of a drive do not count."""
    windows, sines = reference.shape[1] // WINDOW, np.sin(np.pi * np.fft.rfftfreq(WINDOW)[1:])
    steps = np.diff([reference, bead], prepend=np.nan)[..., : windows * WINDOW].reshape(2, -1, windows, WINDOW)
    own, beads = np.fft.rfft(np.nan_to_num(steps) * np.hanning(WINDOW))[..., 1:] / sines
    middle, top = slice(WINDOW // 12, WINDOW // 4), slice(WINDOW * 3 // 8, None)
    size, noise, usual = (
        np.median(np.abs(x), axis=(0, 2)) for x in (own[..., middle], own[..., top], beads[..., middle])
    )
    together = np.cos(np.angle(own * beads.conj())[..., middle]).mean(axis=(0, 2)) > 0.45
    return (size > 0.7 * usual) & (size > 1.4 * noise) & ~together


def let_go(reference: Floats, bead: Floats) -> int:
    """The frame from which a reference bead (axes, frames) jiggles as the trapped one does, but not with it."""
    first = frames = reference.shape[1]
    # In a thick fluid it takes many frames for that to rise above the noise.
    for block in (1, 16):
        if (windows := frames // (block * WINDOW)) >= 3:
            whole = np.array([reference, bead])[..., : windows * block * WINDOW]
            odd = _jiggles(*whole.reshape(2, len(bead), -1, block).mean(axis=3))
            lasting = np.flatnonzero(np.convolve(odd, np.ones(min(6, windows)), "valid") >= min(5, windows - 1))
            first = min(first, max(int(lasting[0]) - 1, 0) * block * WINDOW) if len(lasting) else first
    return first


def likely_delay(drive: Floats, bead: Floats, of_trap: bool) -> int:
    """The frames by which the drive's record lags. A bead's steps follow a stage's steps, and a trap's position."""
    drive, bead = (x[:, :LONGEST_SEARCH] for x in (drive, bead))
    moved = np.fft.rfft(np.nan_to_num(np.diff(drive))[np.nanvar(drive, axis=1).argmax()])
    steps = np.fft.rfft(np.nan_to_num(np.diff(bead, 1 + of_trap)), bead.shape[1] - 1)
    overlap = (np.fft.irfft(moved * steps.conj(), bead.shape[1] - 1) ** 2).sum(axis=0)
    reach = min(LONGEST_DELAY, len(overlap) // 20)
    overlap = np.roll(overlap, reach)[: 2 * reach + 1]
    # A periodic drive matches again and again.
    return min((np.flatnonzero(overlap >= 0.9 * overlap.max()) - reach).tolist(), key=abs)

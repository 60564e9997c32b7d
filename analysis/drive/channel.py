"""Making the recorded drive fit to regress on: without its gaps, its noise, or a reference bead that has let go."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import dct, idct

from ..summary.gaps import interpolated
from ..summary.screening import WINDOW, drop_glitches
from ..summary.spectrum_cells import squared_sines
from ..trajectory import Floats

SHORT_GAP = 6
TILE = 4096
NARROWLY_ABOVE, BROADLY_ABOVE = 7.0, 1.8
"""Over the noise: what 3 neighbouring frequencies must reach to count, and what 65 must."""
NEGLIGIBLE_NOISE = 1e-11
LONGEST_DELAY, LONGEST_SEARCH = 500, 2**15 + 1
"""In frames."""
_MEDIAN_SQUARE = 0.455


def _within_gaps(known: NDArray[np.bool_], longest: int) -> NDArray[np.intp]:
    """The frames in gaps of at most this length, with a known frame on either side."""
    seen, missing = np.flatnonzero(known), np.flatnonzero(~known)
    return missing[np.diff(seen, prepend=-np.inf, append=np.inf)[seen.searchsorted(missing)] <= longest + 1]


def _bridged(drive: Floats, short_gap: int = SHORT_GAP) -> Floats:
    """A spline runs through the short gaps, and a straight line through the others."""
    if len(seen := np.flatnonzero(np.isfinite(drive))) == len(drive):
        return drive
    from scipy.interpolate import CubicSpline

    whole = np.interp(np.arange(len(drive)), seen, drive[seen])
    short = _within_gaps(np.isfinite(drive), short_gap)
    whole[short] = CubicSpline(seen, drive[seen])(short)
    return whole


def at_every_frame(drive: Floats, bead: Floats) -> Floats:
    """A drive (axes, frames) that was logged more slowly than the bead, with the frames between its samples filled."""
    known = np.isfinite(drive[0] + drive[-1])
    if not 3 < known.sum() < 0.9 * np.isfinite(bead[0]).sum():
        return drive
    spacing = int(np.quantile(np.diff(np.flatnonzero(known)), 0.9))
    known[_within_gaps(known, 2 * (spacing - 1))] = True
    return np.where(known, [_bridged(row, 2 * (spacing - 1)) for row in drive], np.nan)


def _local_mean(values: Floats, *widths: int) -> Floats:
    from scipy.ndimage import uniform_filter1d

    for axis, width in enumerate(widths):
        values = np.asarray(uniform_filter1d(values, width, axis))
    return values


def denoised(drive: Floats) -> tuple[Floats, float, Floats]:
    """The drive without the noise of its sensor, which the bead did not feel.

    Of overlapping spectra, only the parts that stand out are kept. Also gives the noise's variance, and the share of it
    that is still there at evenly spaced frequencies.
    """
    bends, drive = np.diff(drive, 2) ** 2, _bridged(drive)
    hop, bends, mean = min(TILE, len(drive) // 2) // 4, bends[np.isfinite(bends)], drive.mean()
    padded = np.pad(drive - mean, (3 * hop, 3 * hop + -len(drive) % hop), "reflect", reflect_type="odd")
    window = np.sin(np.pi * np.arange(4 * hop) / (4 * hop)) ** 2
    spectra = np.fft.rfft(sliding_window_view(padded, 4 * hop)[::hop] * window)
    powers = np.abs(spectra) ** 2 / (window @ window)
    # Jumps fill the spectrum and tones fill the steps, but hardly anything fills both as noise does.
    floor = np.quantile(np.median(powers[:, hop:], axis=1), 0.8) / math.log(2)
    noise = float(min(floor, np.median(bends) / 6 / _MEDIAN_SQUARE if len(bends) else 0))
    if noise < NEGLIGIBLE_NOISE**2:
        return drive, 0.0, np.zeros(2)
    # A tone would carry the noise of its wider neighbourhood with it, were it not capped there.
    narrow = _local_mean(np.minimum(powers / noise, 1e6), 5, 3)
    is_broad = _local_mean(np.minimum(powers / noise, 4), 5, 65) > BROADLY_ABOVE
    kept = np.where((narrow > NARROWLY_ABOVE) | is_broad, np.maximum(narrow, 1), 1)
    tiles = (np.fft.irfft(spectra * (1 - 1 / kept)) * window / 1.5).reshape(-1, 4, hop)
    whole = sum(tiles[3 - part : len(tiles) - part, part] for part in range(4))
    return np.ravel(whole)[: len(drive)] + mean, noise, (1 - 1 / kept).mean(axis=0)


def without_leak(rest: Floats, leak: Floats) -> Floats:
    """One axis of thermal motion, less the power that came in with the drive's noise at evenly spaced frequencies."""
    if not leak.any():
        return rest
    coefficients, width = np.asarray(dct(interpolated(rest), norm="ortho")), 64
    leak = np.interp(np.linspace(0, len(leak) - 1, len(rest)), np.arange(len(leak)), leak) * np.isfinite(rest).mean()
    shares = _local_mean(leak, width) / _local_mean(np.minimum(coefficients**2, 1e6 * leak.max()), width)
    return rest + np.asarray(idct(coefficients * (np.sqrt(1 - shares.clip(0, 0.9)) - 1), norm="ortho"))


def drift_of(reference: Floats, noise: float) -> Floats:
    """The part of a reference bead's motion that does not stand out from a random walk."""
    coefficients, frames = np.asarray(dct(reference, norm="ortho")), len(reference)
    s, octaves = (
        squared_sines(frames),
        [slice(frames >> (n + 1), frames >> n) for n in range(3, frames.bit_length() - 4)],
    )
    walks = [np.median(coefficients[octave] ** 2 * s[octave]) / _MEDIAN_SQUARE for octave in octaves]
    floor = noise + np.median([walk for walk in walks if walk] or 0) / np.maximum(s, s[1]) + 1e-60
    steady = np.convolve(np.r_[0, coefficients[1:] ** 2 / floor[1:]], np.ones(5) / 5, "same") < 8
    steady[0] = True
    return reference if steady.all() else np.asarray(idct(coefficients * steady, norm="ortho"))


def glitches(reference: Floats) -> NDArray[np.bool_]:
    """The odd frames that jump out and back. The edges of a square wave are odd too, but they stay."""
    drop_glitches(screened := reference.copy(), bool(np.isnan(reference[0]).any()))
    steps = np.diff(reference, prepend=np.nan, append=np.nan)
    across = np.linalg.norm(steps[:, 1:] + steps[:, :-1], axis=0)
    return np.isnan(screened[0]) & (across < 0.3 * np.linalg.norm(steps[:, 1:], axis=0))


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
    """The frames by which the drive's record lags. A bead always leads a stage, and lags a trap, by 0 to 90°."""
    both = np.flatnonzero(np.isfinite(drive[0] + bead[0]))
    searched = slice(both[0], min(both[-1], both[0] + LONGEST_SEARCH))
    drive, bead = (np.nan_to_num(np.diff(x[:, searched])) for x in (drive, bead))
    frames, window = bead.shape[1], np.hanning(bead.shape[1])
    moved, followed = np.fft.rfft(drive[drive.var(axis=1).argmax()] * window), np.fft.rfft(bead * window)
    octaves = np.log2(np.arange(1, len(moved) + 1)).astype(int)
    sizes = np.bincount(octaves, np.abs(moved) ** 2) * np.bincount(octaves, (np.abs(followed) ** 2).sum(axis=0))
    coherences = (
        moved * followed.conj() / np.sqrt(sizes[octaves] + 1e-300) * np.exp(1j * np.pi / (-4 if of_trap else 4))
    )
    reach = min(LONGEST_DELAY, frames // 20)
    overlap = np.roll((np.fft.irfft(coherences, frames) ** 2).sum(axis=0), reach)[: 2 * reach + 1]
    # A periodic drive matches again and again.
    peaks = (overlap >= 0.95 * overlap.max()) & (overlap >= np.roll(overlap, 1)) & (overlap >= np.roll(overlap, -1))
    return min((np.flatnonzero(peaks) - reach).tolist(), key=abs)

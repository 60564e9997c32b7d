"""Mains hum and vibration: finding a sinusoid in a segment of the record, and taking it out."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.fft import dct

from ..compiled import summing_kernel
from ..trajectory import Floats
from .gaps import interpolated
from .moments import add_line, moments, straight_line
from .spectrum_cells import CELLS, COUNT, SUM_S, kept_of, own_powers_of, strongest_peak

SLOWEST_LINE = 7
"""Slower swings are left to the model of the wander."""
SLOW_THRESHOLD = 26.0


@dataclass(frozen=True)
class Sinusoid:
    frequency: float
    """Cycles per frame, after aliasing."""
    power: float
    """Its squared amplitude times the frames that it lasted."""


@summing_kernel
def _regress(x: Floats, omega: float, subtract: bool) -> tuple[float, float]:
    """Fit a cos ωt + b sin ωt to each axis by its steps, which leaves the slow thermal motion out of the fit.

    Returns the sum of squares explained and the squared amplitude.
    """
    n = x.shape[1]
    cos, sin = np.empty(n), np.empty(n)
    for t in range(min(n, 32)):
        cos[t], sin[t] = math.cos(omega * t), math.sin(omega * t)
    turn_cos, turn_sin = math.cos(32 * omega), math.sin(32 * omega)
    for t in range(n - 32):
        cos[t + 32] = cos[t] * turn_cos - sin[t] * turn_sin
        sin[t + 32] = sin[t] * turn_cos + cos[t] * turn_sin
    explained = squared_amplitude = 0.0
    for axis in range(len(x)):
        row = x[axis]
        cc = ss = cs = cd = sd = 0.0
        for t in range(n - 1):
            step = row[t + 1] - row[t]
            seen = step == step
            c, s = (cos[t + 1] - cos[t] if seen else 0.0), (sin[t + 1] - sin[t] if seen else 0.0)
            d = step if seen else 0.0
            cc, ss, cs, cd, sd = cc + c * c, ss + s * s, cs + c * s, cd + c * d, sd + s * d
        # At the Nyquist frequency the sine vanishes.
        ridge = 1e-6 * (cc + ss) + 1e-300
        determinant = (cc + ridge) * (ss + ridge) - cs * cs
        if not determinant > 0:
            continue
        a, b = ((ss + ridge) * cd - cs * sd) / determinant, ((cc + ridge) * sd - cs * cd) / determinant
        explained += a * cd + b * sd
        squared_amplitude += a * a + b * b
        if subtract:
            for t in range(n):
                row[t] -= a * cos[t] + b * sin[t]
    return explained, squared_amplitude


def strongest_in(coefficients: Floats, cell: int) -> int:
    """The number of the largest coefficient in or next to a cell."""
    n = coefficients.shape[1]
    first = max(1, cell * n // CELLS - 1)
    return first + int(np.argmax((coefficients[:, first : (cell + 1) * n // CELLS + 2] ** 2).sum(axis=0)))


def slow_line(x: Floats, coefficients: Floats, highest: int) -> int | None:
    """The coefficient, up to the `highest`, of a swing that is too slow for the cells to show, as from a thermostat.

    It counts if one sinusoid takes most of the power from an octave on either side, whether the spectrum there is
    flat or falls as ω⁻².
    """
    numbers = np.arange(SLOWEST_LINE, min(highest + 1, coefficients.shape[1] // 2))
    power = (coefficients[:, : 2 * highest + 1] ** 2).sum(axis=0)
    if not len(numbers):
        return None
    sums = np.cumsum(power)
    low, high = numbers // 2, 2 * numbers
    shares = (power[numbers - 1] + power[numbers] + power[numbers + 1]) / (sums[high] - sums[low - 1] + 1e-300)
    scores = -len(x) * (high - low) * np.log(np.maximum(1 - shares, 1e-12))
    best = int(scores.argmax())
    if not scores[best] > SLOW_THRESHOLD / 2:
        return None
    number = int(numbers[best]) - 1 + int(power[numbers[best] - 1 : numbers[best] + 2].argmax())
    trial, band = x.copy(), np.arange(low[best], high[best] + 1)
    subtract_line(trial, number)
    add_line(trial, -straight_line(moments(trial)))
    left = (np.asarray(dct([interpolated(row) for row in trial], norm="ortho"))[:, band] ** 2).sum(axis=0)
    gain = min(np.log(power[band] @ weights / (left @ weights)) for weights in (np.ones(len(band)), band**2.0))
    return number if len(x) * (len(band) - 3) * gain > SLOW_THRESHOLD else None


def subtract_line(x: Floats, number: int) -> Sinusoid:
    """Take the line that shows in the cosine coefficient of this `number` out of `x` (axes, frames)."""
    n = x.shape[1]
    step, omega = 0.7 * math.pi / n, number * math.pi / n
    for narrowing in (1, 4, 8):
        step /= narrowing
        below, at, above = (_regress(x, omega + side * step, False)[0] for side in (-1, 0, 1))
        curvature = 2 * at - below - above
        shift = (above - below) / (2 * curvature) if curvature > 0 else math.copysign(1, above - below)
        omega += step * min(max(shift, -1.5), 1.5)
    _, squared_amplitude = _regress(x, omega, True)
    return Sinusoid(min(omega, 2 * math.pi - omega) / (2 * math.pi), squared_amplitude * n)


def _notch(cells: Floats, axes: int, centre: int, reach: int) -> Sinusoid:
    """Empty the cells of the peak at `centre`, out to beyond where its flanks sink into the background."""
    power, kept = own_powers_of(cells, axes).sum(axis=1), kept_of(cells, axes).sum(axis=1)
    reach = min(4 * reach, centre // 2)
    around = np.arange(centre - reach, min(centre + reach + 1, CELLS))
    around = around[kept[around] > 0]
    level = float(np.median(power[around] / kept[around]))
    ends = []
    for side in (-1, 1):
        width = 1
        while width < reach:
            flank = slice(*sorted((centre + side * width + (side < 0), centre + side * (width + 3) + (side < 0))))
            count = kept[max(flank.start, 0) : flank.stop].sum()
            if power[max(flank.start, 0) : flank.stop].sum() <= level * (count + math.sqrt(2 * count)):
                break
            width += 1
        ends.append(centre + side * min(width + 2, max(reach, 1)))
    peak = slice(ends[0], ends[1] + 1)
    excess = (power[peak] - level * kept[peak]).sum() * cells[peak, COUNT].sum() / cells[peak, SUM_S].sum()
    cells[peak] = 0
    return Sinusoid((centre + 0.5) / (2 * CELLS), max(2 * float(excess), 0.0))


def without_peaks(cells: Floats, axes: int, reach: int) -> tuple[Floats, list[Sinusoid]]:
    """Leave out the cells of the lines that were too faint, or too unsteady, to subtract from single segments."""
    cells = cells.copy()
    lines: list[Sinusoid] = []
    for width in (1, 4, 16):
        while len(lines) < 24:
            pooled = np.ones(width) @ cells.reshape(-1, width, cells.shape[1]) if width > 1 else cells
            peak = strongest_peak(pooled, axes, max(reach // width, 3))
            if peak < 0:
                break
            within = own_powers_of(cells, axes)[peak * width : (peak + 1) * width].sum(axis=1)
            lines.append(_notch(cells, axes, peak * width + int(within.argmax()), max(reach, width)))
    return cells, lines


def merged(lines: tuple[Sinusoid, ...], more: tuple[Sinusoid, ...]) -> tuple[Sinusoid, ...]:
    """One entry for each frequency, strongest first, and never more than 12."""
    result = list(lines)
    for line in more:
        same = next((old for old in result if abs(old.frequency - line.frequency) < 0.01 * line.frequency), None)
        if same is None:
            result.append(line)
        else:
            stronger = max(same, line, key=lambda item: item.power)
            result[result.index(same)] = Sinusoid(stronger.frequency, same.power + line.power)
    return tuple(sorted(result, key=lambda line: -line.power)[:12])

"""Ways in which a tracker loses frames, and in which a program then fills the rows. Positions are (frames, axes)."""

import numpy as np
import pandas as pd
from scipy import interpolate, ndimage, signal


def _worst(measure, share):
    return measure > np.quantile(measure, 1 - share)


def _standard(x):
    return (x - x.mean(axis=0)) / x.std(axis=0)


def in_bursts(x, share, rng):
    return _worst(signal.lfilter([1], [1, -0.97], rng.standard_normal(len(x))), share)


def on_long_steps(x, share, rng):
    """As a linker with too short a search range does, with a memory of three frames."""
    steps, lost = np.linalg.norm(np.diff(x, axis=0), axis=1), np.zeros(len(x), bool)
    reach = np.quantile(steps, 1 - share)
    for last in np.flatnonzero(steps > reach):
        for t in range(last + 1, min(last + 4, len(x)) * (not lost[last])):
            if np.linalg.norm(x[t] - x[last]) <= reach:
                break
            lost[t] = True
    return lost


LOSSES = {
    "at random": lambda x, share, rng: rng.random(len(x)) < share,
    "in bursts": in_bursts,
    "at one edge": lambda x, share, rng: _worst(x[:, 0], share),
    "at both edges": lambda x, share, rng: _worst(np.abs(_standard(x)[:, 0]), share),
    "outside a circle": lambda x, share, rng: _worst(np.linalg.norm(_standard(x), axis=1), share),
    "at a soft, slanted edge": lambda x, share, rng: _worst(_standard(x).sum(axis=1) + rng.normal(size=len(x)), share),
    "at a soft rim": lambda x, share, rng: _worst(
        np.linalg.norm(_standard(x), axis=1) + 0.5 * rng.normal(size=len(x)), share
    ),
    "over a speck of dirt": lambda x, share, rng: _worst(-np.linalg.norm(_standard(x) - 0.4, axis=1), share),
    "at an edge, and 10% at random": lambda x, share, rng: _worst(x[:, -1], share) | (rng.random(len(x)) < 0.1),
    "on long steps": on_long_steps,
}


def _constant(value):
    return lambda x, lost: np.where(lost[:, None], value, x)


def _through(curve):
    def filled(x, lost):
        frames, kept = np.arange(len(x)), ~lost
        kept[[0, -1]] = True
        return np.where(kept[:, None], x, curve(frames[kept], x[kept])(frames))

    return filled


def running_mean(before, after):
    """As `fillna(rolling().mean())` and `fillmissing` do. Rows without a measured neighbour stay empty."""

    def filled(x, lost):
        table = pd.DataFrame(np.where(lost[:, None], np.nan, x)).reindex(range(len(x) + after))
        means = table.rolling(before + after + 1, min_periods=1).mean().to_numpy()[after:]
        return np.where(lost[:, None], means, x)

    return filled


def _centre(of):
    """As `fillna` does with a statistic of the measured rows."""

    def filled(x, lost):
        table = pd.DataFrame(np.where(lost[:, None], np.nan, x))
        return table.fillna(of(table)).to_numpy()

    return filled


CENTRES = {
    "filled by a median of 5": _centre(lambda table: table.rolling(5, 1, center=True).median()),
    "filled by a median of 21": _centre(lambda table: table.rolling(21, 1, center=True).median()),
    "filled by a median of 101": _centre(lambda table: table.rolling(101, 1, center=True).median()),
    "filled by a median of the last 30": _centre(lambda table: table.rolling(31, 1).median()),
    "filled by a mean of 101": running_mean(50, 50),
    "filled by an exponential mean": _centre(lambda table: table.ewm(span=20).mean()),
    "filled by the mean so far": _centre(lambda table: table.expanding().mean()),
    "filled by the column's mean": _centre(pd.DataFrame.mean),
    "filled by the column's median": _centre(pd.DataFrame.median),
}


def _detrended(offset, degree):
    """Zeros among positions about `offset` that drift by 50 nm, less the polynomial that fits them all."""

    def filled(x, lost):
        t = np.linspace(-1, 1, len(x))[:, None]
        written, powers = np.where(lost[:, None], 0.0, x + offset + 25e-9 * t), t ** np.arange(degree + 1)
        return written - powers @ np.linalg.lstsq(powers, written)[0]

    return filled


FILLINGS = {
    "left empty": _constant(np.nan),
    "written as 0,0": _constant(0.0),
    "written as −1": _constant(-1e-7),
    "written as −9999": _constant(-9999e-7),
    "held": lambda x, lost: x[np.maximum.accumulate(np.arange(len(x)) * ~lost)],
    "interpolated": _through(lambda t, x: interpolate.make_interp_spline(t, x, k=1)),
    "filled by a spline": _through(interpolate.CubicSpline),
    "filled by pchip": _through(interpolate.PchipInterpolator),
    "filled by Akima's rule": _through(interpolate.Akima1DInterpolator),
    "filled by makima": _through(lambda t, x: interpolate.Akima1DInterpolator(t, x, method="makima")),
    "filled by a quadratic spline": _through(lambda t, x: interpolate.interp1d(t, x, "quadratic", axis=0)),
    "filled by a mean of 5": running_mean(2, 2),
    "filled by a mean of 10": running_mean(5, 4),
    "filled by a mean of 25": running_mean(12, 12),
    "filled by a mean of the last 40": running_mean(40, 0),
    "filled by a mean of the last 4": running_mean(4, 0),
    **CENTRES,
    "written as 0,0 and detrended": _detrended(0.0, 1),
    "written as 0,0 and detrended by a parabola": _detrended(60e-9, 2),
    "under a running median": lambda x, lost: ndimage.median_filter(FILLINGS["held"](x, lost), (5, 1)),
    "deleted": lambda x, lost: x[~lost],
    "filled backwards": lambda x, lost: FILLINGS["held"](x[::-1], lost[::-1])[::-1],
}


def spoiled(x, loss, share, filling, rng, rounding=0.0):
    filled = FILLINGS[filling](x, LOSSES[loss](x, share, rng))
    return np.round(filled / rounding) * rounding if rounding else filled


def despiked(x, rows, deviations):
    """By a Hampel filter, as MATLAB's `hampel` does it."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(rows // 2,) * 2, (0, 0)], "reflect"), rows, axis=0)
    medians = np.median(windows, axis=2)
    spreads = 1.4826 * np.median(np.abs(windows - medians[..., None]), axis=2)
    return np.where(np.abs(x - medians) > deviations * spreads, medians, x)

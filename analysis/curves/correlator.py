"""One streaming object behind every curve, live and offline."""

import math
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..errors import AnalysisError
from ..model import AxisModel
from ..trajectory import Floats, Trajectory
from . import expected, scatter
from .curve import Curve, Curves
from .kernels import Indices
from .multitau import LAGS, WIDTHS, Cascade
from .welch import Welch

CHUNK = 32768
"""Frames handled at once: enough to hide Python's overhead, few enough to stay in the processor's cache."""
BUFFERED = 4096
FEWEST_SAMPLES = 16
FEWEST_STEPS = 4


class Correlator:
    """Takes positions in metres, in blocks of any size with NaN rows for missing frames. Memory is constant."""

    def __init__(self, rate: float, axes: int = 2) -> None:
        if not 0 < rate < math.inf or axes not in (1, 2):
            raise AnalysisError(f"A correlator needs a positive frame rate and one or two axes, not {rate} and {axes}.")
        self.rate = rate
        self._cascades = [Cascade(axis) for axis in range(axes)]
        self._spectra = [[Welch(0)] for _ in range(axes)]
        self._buffer, self._buffered = np.empty((BUFFERED, axes)), 0

    def extend(self, positions: ArrayLike) -> None:
        block = Trajectory(positions, self.rate).positions
        if block.shape[1] != len(self._cascades):
            raise AnalysisError(f"This correlator takes {len(self._cascades)} axes, not {block.shape[1]}.")
        if self._buffered + len(block) > BUFFERED:
            self._flush()
        if len(block) <= BUFFERED:
            self._buffer[self._buffered : self._buffered + len(block)] = block
            self._buffered += len(block)
            return
        for start in range(0, len(block), CHUNK):
            self._absorb(np.require(block[start : start + CHUNK], requirements=["C", "W"]))

    def snapshot(self) -> Curves | None:
        """The curves so far, or `None` while there are too few positions."""
        self._flush()
        frames = int(self._cascades[0].blocks[0])
        counts, variances = zip(*(cascade.moments() for cascade in self._cascades), strict=True)
        samples, variance = counts[0], np.array(variances)
        msds, (pairs, *_) = zip(*(cascade.msd() for cascade in self._cascades), strict=True)
        indices = np.flatnonzero((frames >= 4 * LAGS) & (pairs >= FEWEST_STEPS * WIDTHS**2))
        if samples < FEWEST_SAMPLES or len(indices) < 2:
            return None
        msd = np.column_stack(msds)[indices]
        models = [scatter.smooth_model(column, indices, frames) for column in msd.T]
        covariance = np.array([scatter.covariance(m, indices, pairs[indices], samples, frames) for m in models])
        neighbours = np.array([cascade.neighbours() for cascade in self._cascades]).transpose(1, 2, 0)
        return Curves(
            self.rate,
            samples,
            frames - samples,
            variance,
            *_lag_curves(msd, variance, covariance, indices, frames, self.rate),
            self._spectrum(neighbours[1]),
            self._allan(models, *neighbours),
            indices,
            covariance,
        )

    def _flush(self) -> None:
        if self._buffered:
            self._absorb(self._buffer[: self._buffered])
        self._buffered = 0

    def _absorb(self, frames: Floats) -> None:
        for cascade, spectra in zip(self._cascades, self._spectra, strict=True):
            for level, steps in enumerate(cascade.absorb(frames)):
                if level == len(spectra):
                    spectra.append(Welch(2 * level))
                spectra[level].extend(steps)

    def _spectrum(self, gaps_parts: Floats) -> Curve:
        parts, values, errors = [], [], []
        for from_gaps, spectra in zip(gaps_parts.T, self._spectra, strict=True):
            ready = [welch for welch in spectra if welch.ready] or [spectra[0].shortened()]
            parts, value, error = [], [np.empty(0)], [np.empty(0)]
            for welch in reversed(ready if ready[0].ready else []):
                bins, power, scatter_of_power = welch.spectrum(finest=welch is ready[0], coarsest=welch is ready[-1])
                one_sided = 2 * 2**welch.level / self.rate
                parts.append(bins)
                value.append(one_sided * (power - from_gaps[welch.level]))
                error.append(one_sided * scatter_of_power)
            values.append(np.concatenate(value))
            errors.append(np.concatenate(error))
        x = np.concatenate([np.empty(0), *(bins.average(bins.cycles) * self.rate / 2**bins.level for bins in parts)])
        labels = "spectrum", "Power spectrum", "Frequency", "Hz", "m²/Hz"
        return Curve(*labels, x, np.array(values).T, np.array(errors).T, partial(expected.spectrum, parts=parts))

    def _allan(self, models: list[AxisModel], raw: Floats, from_gaps: Floats, steps: Floats) -> Curve:
        levels = np.flatnonzero((steps[:, 0] >= FEWEST_STEPS) & (raw >= from_gaps).all(axis=1))
        deviation = np.sqrt((raw - from_gaps)[levels])
        relative = np.column_stack([scatter.allan_scatter(model, levels, steps[levels, 0]) for model in models])
        error = _ratio(raw[levels] * relative / 2, deviation)
        labels = "allan", "Allan deviation", "Averaging time", "s", "m"
        return Curve(
            *labels, np.ldexp(1 / self.rate, levels), deviation, error, partial(_expected_allan, levels=levels)
        )


def _lag_curves(
    msd: Floats, variance: Floats, covariance: Floats, indices: Indices, frames: int, rate: float
) -> tuple[Curve, Curve, Curve, Curve]:
    """MSD, ACF, NMSD and NPAF. The last three follow from the first and the variance, as in Smith et al.'s Eq. 4."""

    def error(of_msd: ArrayLike, of_variance: ArrayLike) -> Floats:
        a, b = np.asarray(of_msd), np.asarray(of_variance)
        own, shared = np.diagonal(covariance, axis1=1, axis2=2).T, covariance[:, -1, :-1].T
        return np.sqrt(np.maximum(a * a * own[:-1] + 2 * a * b * shared + b * b * own[-1], 0))

    def curve(name: str, title: str, unit: str, error: Floats) -> Curve:
        predict = partial(_expected_lag_curve, name=name, indices=indices, frames=frames)
        value = _from_msd(name, msd, variance)
        return Curve(name, title, "Lag", "s", unit, LAGS[indices] / rate, value, error, predict)

    normalised_error = _ratio(error(0.5, -_from_msd("nmsd", msd, variance)), variance)
    return (
        curve("msd", "Mean squared displacement", "m²", error(1, 0)),
        curve("acf", "Position autocorrelation", "m²", error(-0.5, 1)),
        curve("nmsd", "Normalised mean squared displacement", "", normalised_error),
        curve("npaf", "Normalised position autocorrelation", "", normalised_error),
    )


def _from_msd(name: str, msd: Floats, variance: Floats | float) -> Floats:
    value = {"msd": msd, "nmsd": msd / 2}.get(name, variance - msd / 2)
    return _ratio(value, variance) if name in ("nmsd", "npaf") else value


def _expected_lag_curve(model: AxisModel, name: str, indices: Indices, frames: int) -> Floats:
    return _from_msd(name, expected.msd(model, indices), expected.variance(model, frames))


def _expected_allan(model: AxisModel, levels: Indices) -> Floats:
    return np.sqrt(np.maximum(expected.allan_variance(model, levels), 0))


def _ratio(numerator: Floats, denominator: Floats | float) -> Floats:
    """Zero along an axis that never moved."""
    return numerator / np.where(np.asarray(denominator) > 0, denominator, np.inf)


def curves_of(trajectory: Trajectory) -> Curves:
    correlator = Correlator(trajectory.rate, trajectory.axes)
    correlator.extend(trajectory.positions)
    curves = correlator.snapshot()
    if curves is None:
        raise AnalysisError(
            f"Curves need at least {FEWEST_SAMPLES} positions in nearby frames; this record has {trajectory.samples}"
            f" in {len(trajectory)} frames."
        )
    return curves

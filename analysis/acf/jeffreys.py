"""The conventional fit of a Jeffreys fluid: Eq. 19 of Paul et al., by least squares on the ACF up to a chosen lag.

Eq. 19 is the sum of the bead's two normal modes. Lag 0, where the noise sits, is left out, and the blur is modelled.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..curves import expected, scatter
from ..curves.curve import Curves
from ..curves.multitau import LAGS, WIDTHS
from ..errors import AnalysisError
from ..ladder import Ladder
from ..log_normal import LogNormal
from ..model import AxisModel
from ..trajectory import Floats

FEWEST_LAGS = 8
FURTHEST_FROM_START = 7.0


@dataclass(frozen=True, eq=False)
class JeffreysFit:
    """The quantities are each axis's stiffness, then the total, solvent and polymer drags and the relaxation time."""

    longest_lag: float
    quantities: list[LogNormal]
    least_squares_deviations: Floats
    """Of their logarithms, if the ACF's errors were independent and equal, as the paper assumes."""
    axes: tuple[AxisModel, ...]


class JeffreysAcf:
    """θ holds the logarithms of each axis's stiffness, the two drags and the relaxation time."""

    def __init__(self, curves: Curves, thermal_energy: float, duty: float) -> None:
        if len(curves.indices) < FEWEST_LAGS:
            raise AnalysisError(f"The Jeffreys ACF fit needs {FEWEST_LAGS} lags, and so a longer record.")
        self._curves, self._thermal_energy, self._duty = curves, thermal_energy, duty
        self._start = self._first_guess()

    def usual_ranges(self) -> Floats:
        """Doubling, up to a few times the slow mode's time."""
        lags, slowest = self._curves.acf.x, max(model.slowest_time for model in self._models(self._start))
        shortest = lags[min(2 * FEWEST_LAGS, len(lags)) - 1]
        return shortest * 2.0 ** np.arange(int(np.log2(max(min(8 * slowest, lags[-1]) / shortest, 1))) + 1)

    def fit(self, longest_lag: float) -> JeffreysFit:
        from scipy.optimize import least_squares

        curves = self._curves
        count = int(np.sum(curves.acf.x <= longest_lag * (1 + 1e-9)))
        if count < FEWEST_LAGS:
            raise AnalysisError(f"A range of {longest_lag:g} s holds {count} lags, where the fit needs {FEWEST_LAGS}.")
        indices = curves.indices[:count]
        # A lag stands for as many frames as its blocks are wide, so this weighs like a fit to every lag.
        weights = np.sqrt(WIDTHS[indices]) / curves.msd.value[count - 1].mean()

        def residuals(theta: Floats) -> Floats:
            acfs = [m.autocovariance(0) - expected.msd(m, indices) / 2 for m in self._models(theta)]
            return ((acfs - curves.acf.value[:count].T) * weights).ravel()

        bounds = self._start - FURTHEST_FROM_START, self._start + FURTHEST_FROM_START
        best = least_squares(residuals, self._start, "3-point", bounds, ftol=1e-7, gtol=1e-15, max_nfev=80)
        theta, axes = best.x, len(curves.variance)

        # How each quantity follows the ACF's errors, which are strongly correlated.
        log_drag = np.logaddexp(theta[-3], theta[-2])
        of_drag = np.r_[np.zeros(axes), np.exp(theta[-3:-1] - log_drag), 0]
        gains = np.insert(np.eye(len(theta)), axes, of_drag, axis=0) @ np.linalg.pinv(best.jac, rtol=0)
        variances = np.zeros(len(gains))
        rows = np.r_[:count, -1]
        for axis, gain in enumerate(np.split(gains, axes, axis=1)):
            by_msd = np.column_stack([-gain * weights / 2, gain @ weights])
            variances += (by_msd @ curves.covariance[axis][np.ix_(rows, rows)] * by_msd).sum(axis=1)
        deviations = np.sqrt(np.where(variances > 0, variances, np.inf))
        values = np.exp(np.insert(theta, axes, log_drag))
        naive = np.linalg.norm(gains, axis=1) * math.sqrt(2 * best.cost / (axes * WIDTHS[indices].sum() - len(theta)))
        quantities = [LogNormal(*pair) for pair in zip(values.tolist(), deviations.tolist(), strict=True)]
        return JeffreysFit(float(curves.acf.x[count - 1]), quantities, naive, self._with_noise(theta))

    def _models(self, theta: Floats, noise_variances: Floats | None = None) -> tuple[AxisModel, ...]:
        *stiffnesses, solvent, polymer, time = np.exp(theta)
        ladder, interval = Ladder.of(solvent, [polymer / time], [1 / time]), 1 / self._curves.rate
        noises = np.zeros(len(stiffnesses)) if noise_variances is None else noise_variances
        return tuple(
            AxisModel.in_ladder(ladder, stiffness, self._thermal_energy, interval, self._duty * interval, float(noise))
            for stiffness, noise in zip(stiffnesses, noises, strict=True)
        )

    def _with_noise(self, theta: Floats) -> tuple[AxisModel, ...]:
        first = [expected.msd(model, self._curves.indices[:1])[0] for model in self._models(theta)]
        return self._models(theta, (self._curves.msd.value[0] - first) / 2)

    def _first_guess(self) -> Floats:
        """From the pair of modes, on a grid, that best follows the MSD."""
        curves = self._curves
        decays, columns = scatter.unit_modes(curves.frames.bit_length(), self._duty)
        msd = curves.msd.value.mean(axis=1)
        weights = 1 / (np.maximum.accumulate(msd) * np.sqrt(LAGS[curves.indices]))
        both = np.column_stack([columns[curves.indices], msd]) * weights[:, None]
        both -= np.outer(weights, weights @ both) / (weights @ weights)  # the white term is free
        products = both.T @ both
        pairs = np.column_stack(np.triu_indices(len(decays), 3))
        overlaps = products[pairs, -1]
        amplitudes = (np.linalg.pinv(products[pairs[:, :, None], pairs[:, None]]) @ overlaps[..., None])[..., 0]
        best = np.argmax(np.where((amplitudes > 0).all(axis=1), (amplitudes * overlaps).sum(axis=1), -np.inf))
        amplitudes, rates = np.maximum(amplitudes[best], 1e-3 * msd.max()), decays[pairs[best]] * curves.rate
        stiffness, solvent = self._thermal_energy / amplitudes.sum(), self._thermal_energy / (amplitudes @ rates)
        polymer = stiffness * np.average(1 / rates, weights=amplitudes) - solvent
        return np.log([*[stiffness] * len(curves.variance), solvent, polymer, stiffness / solvent / rates.prod()])

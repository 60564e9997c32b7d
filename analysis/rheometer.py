"""The Jeffreys model fitted to a bulk rheometer's frequency sweep, for comparison with the bead."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .errors import AnalysisError
from .fluid import Fluid
from .log_normal import LogNormal
from .notices import Caveat, Notice
from .result import Estimate
from .trajectory import Floats

FEWEST_POINTS = 5
POOR_MISFIT = 0.15
UNITS = {"viscosity": "Pa s", "solvent_viscosity": "Pa s", "polymer_viscosity": "Pa s", "relaxation_time": "s"}


@dataclass(frozen=True)
class RheometerFit:
    parameters: dict[str, Estimate]
    fluid: Fluid
    """The best fit, for drawing. `parameters` says how much of it is determined."""
    misfit: float
    """The RMS of the logarithmic residuals: about the relative error."""
    points: int
    warnings: tuple[Notice, ...] = ()


def _points(omega: ArrayLike, columns: dict[int, ArrayLike | None]) -> tuple[Floats, Floats, Floats]:
    """Every usable cell's column, frequency and value, in that order of sorting."""
    omega, points = np.asarray(omega, dtype=np.float64), [np.empty((3, 0))]
    for kind, column in columns.items():
        if column is not None:
            values = np.asarray(column, dtype=np.float64)
            if omega.ndim != 1 or values.shape != omega.shape:
                raise AnalysisError("Each column of the sweep needs one value for each frequency.")
            points.append(np.array([np.full(len(omega), kind), omega, values])[:, np.argsort(omega, kind="stable")])
    table = np.hstack(points)
    kinds, frequencies, values = table[:, ((table[1:] > 0) & np.isfinite(table[1:])).all(axis=0)]
    return kinds, frequencies, values


def _inflation(residuals: Floats) -> float:
    """How many neighbouring points count as one. A model that is too simple leaves residuals that run together."""
    correlation = float(np.clip(residuals[1:] @ residuals[:-1] / max(residuals @ residuals, 1e-300), 0, 0.95))
    return (1 + correlation) / (1 - correlation)


def fit_rheometer(
    omega: ArrayLike,
    *,
    storage: ArrayLike | None = None,
    loss: ArrayLike | None = None,
    viscosity: ArrayLike | None = None,
) -> RheometerFit:
    """Fit G′ and G″ in Pa or, without both, also |η*| in Pa s, against angular frequency in rad/s.

    Errors are taken to be relative, and are judged from the residuals. Empty and non-positive cells are skipped.
    """
    from scipy.optimize import least_squares
    from scipy.special import stdtrit

    kinds, frequencies, values = _points(omega, {0: storage, 1: loss})
    if len(set(kinds)) < 2:
        kinds, frequencies, values = _points(omega, {0: storage, 1: loss, 2: viscosity})
    if len(values) < FEWEST_POINTS or len(set(frequencies)) < 3:
        raise AnalysisError(
            f"A Jeffreys fit needs {FEWEST_POINTS} positive values at 3 or more frequencies; there are {len(values)}"
            f" at {len(set(frequencies))}."
        )

    def residuals(theta: Floats) -> Floats:
        modulus = Fluid.jeffreys(*np.exp(theta)).modulus(frequencies)
        return np.log(np.choose(kinds.astype(int), [modulus.real, modulus.imag, abs(modulus) / frequencies]) / values)

    logs, times = np.log(np.where(kinds == 2, values, values / frequencies)), -np.log(frequencies)
    bounds = np.array([logs.min(), logs.min(), times.min()]) - 12, np.array([logs.max(), logs.max(), times.max()]) + 12
    starts = [[logs.min(), logs.max(), time] for time in np.linspace(times.min(), times.max(), 5)]
    best = min((least_squares(residuals, start, "3-point", bounds) for start in starts), key=lambda fit: fit.cost)

    fluid, inflation = Fluid.jeffreys(*np.exp(best.x).tolist()), _inflation(best.fun)
    freedom = len(values) - 3
    scatter = max(math.sqrt(2 * best.cost * inflation / freedom), 1e-6)
    gradients = np.vstack([np.r_[np.exp(best.x[:2]) / fluid.viscosity, 0], np.eye(3)])
    _, strengths, directions = np.linalg.svd(best.jac, full_matrices=False)
    deviations = scatter * np.linalg.norm(gradients @ directions.T / np.maximum(strengths, 1e-12), axis=1)
    reach = float(stdtrit(max(freedom / inflation, 1), 0.975))
    parameters = {
        name: LogNormal(value, float(deviation)).estimate(unit, reach=reach)
        for (name, unit), value, deviation in zip(
            UNITS.items(), [fluid.viscosity, *np.exp(best.x).tolist()], deviations, strict=True
        )
    }

    notices, misfit = [], math.sqrt(2 * best.cost / len(values))
    if misfit > POOR_MISFIT:
        notices.append(Notice(Caveat.POOR_FIT, f"One relaxation time misses this sweep by {misfit:.0%}."))
    if unknown := [name.replace("_", " ") for name, estimate in parameters.items() if estimate.value is None]:
        notices.append(Notice(Caveat.UNDETERMINED, f"This sweep does not determine the {', '.join(unknown)}."))
    return RheometerFit(parameters, fluid, misfit, len(values), tuple(notices))

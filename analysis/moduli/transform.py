"""G′, G″, |η*| and J(t) without a model of the fluid, by Eq. 5 of Smith et al., with 95% bands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..conditions import Conditions
from ..curves.correlator import curves_of
from ..curves.curve import Curves
from ..errors import AnalysisError
from ..notices import Caveat, Notice
from ..result import Z95, Result
from ..trajectory import Trajectory
from .bands import NO_ELASTICITY, Band, Moduli
from .corrected_msd import DISTURBANCE, FAST_MODE, STIFFNESS, CorrectedAxis, corrected_axis
from .fluid_curves import FluidCurves

FEWEST_LAGS = 12
FEWEST_POINTS = 3
UNSETTLED_STIFFNESS = 0.2


@dataclass(frozen=True, eq=False)
class _Linearised:
    """One axis's values by each of its readings, and their derivatives by its (MSD, stiffness)."""

    values: NDArray[np.inexact]
    gradient: NDArray[np.inexact]


def _modulus(axis: CorrectedAxis, thermal_energy: float) -> _Linearised:
    """6πa G*. With Π = k MSD / 2 kB T, Eq. 5 reads 6πa G* = 2 kB T / (iω MSD^) − k."""
    values = np.array([2 * thermal_energy / reading.response - reading.stiffness for reading in axis.readings])
    by_response = -2 * thermal_energy / axis.readings[0].response ** 2
    return _Linearised(
        values, np.column_stack([by_response[:, None] * axis.transform.fourier, -np.ones(len(by_response))])
    )


def _compliance(axis: CorrectedAxis, thermal_energy: float) -> _Linearised:
    """J / 6πa. Eq. 5 in the time domain is J = M + k ∫ J(t − u) dM(u), where M = MSD / 2 kB T includes the trap."""
    best, other = axis.readings
    convolve = axis.transform.convolution(best.msd / (2 * thermal_energy))
    untrap = np.linalg.inv(np.eye(len(best.msd)) - best.stiffness * convolve)
    value = untrap @ best.msd / (2 * thermal_energy)
    gradient = np.column_stack([untrap @ untrap / (2 * thermal_energy), untrap @ (convolve @ value)])
    change = gradient @ np.r_[other.msd - best.msd, other.stiffness - best.stiffness]
    return _Linearised(np.array([value, value + change]), gradient)


def _band(axes: Sequence[CorrectedAxis], parts: Sequence[_Linearised], factor: complex | NDArray[np.inexact]) -> Band:
    """For the real part of `factor` times the mean over the axes."""
    weight = np.broadcast_to(factor, len(parts[0].gradient)) / len(axes)
    best, other = np.real(weight * np.sum([part.values for part in parts], axis=0))
    chance = shifts = np.zeros(1)
    for axis, part in zip(axes, parts, strict=True):
        gradient = weight[:, None] * part.gradient
        chance = chance + np.maximum((gradient.real @ axis.covariance * gradient.real).sum(axis=1), 0)
        shifts = shifts + axis.shifts @ gradient.T
    # A shift that is in quadrature with a modulus changes it in second order; the stiffness alone enters linearly.
    size = np.abs(weight * np.sum([part.values[0] for part in parts], axis=0))
    second_order = Z95 * (shifts[:STIFFNESS].imag ** 2).sum(axis=0) / size
    variance = chance + (shifts.real**2).sum(axis=0) + second_order**2 + (best - other) ** 2
    return Band.around(best, np.sqrt(variance))


def _longest_run(supported: NDArray[np.bool_]) -> slice:
    edges = np.flatnonzero(np.diff(np.r_[False, supported, False])).reshape(-1, 2)
    return slice(*edges[np.argmax(np.diff(edges))]) if len(edges) else slice(0, 0)


def _notices(axes: Sequence[CorrectedAxis], storage: Band) -> tuple[Notice, ...]:
    notices = []
    if np.isnan(storage.value).all():
        notices.append(NO_ELASTICITY)
    if any(axis.covariance[-1, -1] > (UNSETTLED_STIFFNESS * axis.readings[0].stiffness) ** 2 for axis in axes):
        text = "The record is too short to give the trap's stiffness, so slow elasticity may pass for the trap's."
        notices.append(Notice(Caveat.MODULI_UNSETTLED, f"{text} Record for longer, or give the stiffness."))
    if any(axis.shifts[DISTURBANCE].any() for axis in axes):
        text = "These curves hold motion that the fit does not count as thermal. The bands are wider by its effect."
        notices.append(Notice(Caveat.MODULI_DISTURBED, text))
    if any(axis.shifts[FAST_MODE].any() for axis in axes):
        text = "The fitted noise is large, and could be elasticity that acts within a frame. The bands allow for that."
        notices.append(Notice(Caveat.MODULI_NOISE, f"{text} Measure the noise on a stuck bead, and film faster."))
    return tuple(notices)


def moduli(curves: Curves, conditions: Conditions, result: Result | None = None) -> Moduli:
    """The fluid's moduli over the frequencies that the record supports.

    The exposure and the noise come from `conditions`, or else from `result`, whose fluid is also put beside them.
    """
    per_viscosity, thermal_energy = conditions.drag_per_viscosity, conditions.thermal_energy
    if per_viscosity is None:
        raise AnalysisError("There are no moduli without the bead's radius: give one.")
    if not curves.variance.all() or (result and result.warning(Caveat.NO_MOTION, Caveat.BARELY_MOVES)):
        raise AnalysisError("The positions show no thermal motion, so they give no moduli.")
    if len(curves.indices) < FEWEST_LAGS:
        raise AnalysisError("The record is too short to give moduli.")

    axes = [corrected_axis(curves, axis, conditions, result) for axis in range(len(curves.variance))]
    omega, time = axes[0].transform.omega * curves.rate, curves.msd.x
    parts = [_modulus(axis, thermal_energy) for axis in axes]
    phase = np.angle(np.sum([part.values[0] for part in parts], axis=0))
    storage, loss = _band(axes, parts, 1 / per_viscosity), _band(axes, parts, -1j / per_viscosity)
    viscosity = _band(axes, parts, np.exp(-1j * phase) / (per_viscosity * omega))
    kept = _longest_run(np.isfinite(viscosity.value) & (np.isfinite(storage.value) | np.isfinite(loss.value)))
    if len(omega[kept]) < FEWEST_POINTS:
        text = "The record gives moduli at no frequency: it is too short, too noisy or filmed too slowly."
        calibrated = conditions.noise is not None and conditions.exposure is not None
        raise AnalysisError(text if calibrated else f"{text} Giving the exposure and the tracking noise may help.")

    # Long after the trap has taken over, J's equation amplifies noise without bound. Those lags are dropped.
    with np.errstate(over="ignore", invalid="ignore"):
        compliance = _band(axes, [_compliance(axis, thermal_energy) for axis in axes], per_viscosity)
    # Nor can the trap be taken out if it takes over within the first lag.
    first_nmsd = max(axis.readings[0].msd[0] * axis.readings[0].stiffness for axis in axes) / (2 * thermal_energy)
    lasting = _longest_run(np.isfinite(compliance.value) & (first_nmsd < 0.8))
    fitted = FluidCurves.of(result.fluid, omega[kept], time[lasting]) if result and result.fluid else None
    notices = _notices(axes, storage[kept])
    return Moduli(
        omega[kept], storage[kept], loss[kept], viscosity[kept], time[lasting], compliance[lasting], fitted, notices
    )


def warm_up() -> None:
    """Load the kernels and libraries, so that the first live snapshot and its moduli do not wait for them."""
    walk = 1e-9 * np.random.default_rng(0).standard_normal(2000).cumsum()
    moduli(curves_of(Trajectory(walk, 1000.0)), Conditions(radius=1e-6, exposure=0.0, noise=0.0))

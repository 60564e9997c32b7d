"""The stiffness from the variance alone (Bayesian I), with an error that allows for the correlation between frames."""

import numpy as np
from scipy.special import chdtri

from ..conditions import Conditions
from ..model import AxisModel
from ..result import Estimate
from .parameters import systematic


def equipartition(
    variance: float, wander: float, samples: int, model: AxisModel, conditions: Conditions, settled: bool
) -> Estimate:
    """`model` supplies the blur, the noise and the correlation. Unless the bead has `settled`, this is an upper limit.

    The method cannot take the rig's `wander` out of the variance, so the interval reaches up to the value without it.
    """
    decays, lag_one, half_step = model.frame_terms()
    filmed = lag_one.sum() + half_step
    squared_covariances = filmed**2 + 2 * lag_one @ (1 / -np.expm1(-decays[:, None] - decays)) @ lag_one
    thermal = sum(model.amplitudes)
    corrected = variance - (filmed - thermal)
    if corrected <= 0:
        return Estimate(None, None, None, "N/m")
    # The variance is χ² with N / Σρ² degrees of freedom, which is k √(2 Σρ² / N) for a long record.
    freedom = max(float(samples * thermal**2 / squared_covariances), 1.0)
    value = float(conditions.thermal_energy / corrected)
    low, high = (value * float(chdtri(freedom, tail)) / freedom for tail in (0.975, 0.025))
    if conditions.exposure is None:
        # The correction then rests on the fit alone, so the interval also holds the value without it.
        uncorrected = float(conditions.thermal_energy / variance)
        low, high = min(low, uncorrected), max(high, uncorrected)
    upper = high * float(corrected / (corrected - 2 * wander)) if corrected > 4 * wander else None
    determined = settled and upper is not None
    return Estimate(
        value if determined else None, low if settled else None, upper, "N/m", systematic("N/m", conditions)
    ).widened(2 * conditions.gain_uncertainty)

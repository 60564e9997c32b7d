"""The network as an estimator: checked input in, a `Result` with a calibrated interval out."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..conditions import Conditions
from ..errors import AnalysisError
from ..fluid import Fluid
from ..method import Method
from ..notices import Caveat, Effect, Notice
from ..prepared import Prepared
from ..result import Z95, Estimate, Result
from ..roles import Role
from ..trajectory import Trajectory
from .layers import WINDOWS
from .trained import FASTEST_DECAY, ErrorTable, Network, loudest_noise, shipped_networks
from .windows import Prediction, Tiling, predict_windows

SURELY_VISCOELASTIC = 0.99
DISAGREEMENT = 4.0
"""In standard errors: the network and the likelihood only differ by this much on traces unlike the training's."""
_ENOUGH_COVER = 0.8
_ENOUGH_FOR_SCATTER = 30
_FITTED_CORRECTIONS = (Effect.BLUR_AND_NOISE, Effect.NOISE, Effect.WANDER)


def _refusal(cause: str) -> AnalysisError:
    return AnalysisError(f"{cause} The network was not trained on such traces: use the bayes method.")


def _screen(trajectory: Trajectory, conditions: Conditions) -> tuple[Result, Trajectory]:
    """A network answers whatever it is shown, so the likelihood decides whether it knows this kind of trace."""
    prepared = Prepared.of(trajectory, conditions)
    screening = prepared.reference
    viscoelastic = 1 - screening.probabilities.get("newtonian", 0) - screening.probabilities.get("newtonian+wander", 0)
    if viscoelastic > SURELY_VISCOELASTIC:
        raise _refusal("This fluid is viscoelastic.")
    if viscoelastic > 0.5 or screening.viscoelastic:
        prepared = Prepared.of(trajectory, conditions, "newtonian")
        text = f"This fluid may be viscoelastic ({viscoelastic:.0%}). The network then gives only a lower bound."
        warnings = (*prepared.reference.warnings, Notice(Caveat.MAYBE_VISCOELASTIC, text))
        screening = replace(prepared.reference, warnings=warnings)
    if (decay := max(axis.rates[0] for axis in screening.axes) / trajectory.rate) > FASTEST_DECAY:
        raise _refusal(f"The trap relaxes in {1 / decay:.2g} frames, and the limit is {1 / FASTEST_DECAY:.2g}.")
    return screening, prepared.trajectory


def _choose_window(trajectory: Trajectory, screening: Result, wanted: int | None) -> int:
    """The longest window that still covers most of the record, among those that were trained on this much noise."""
    covered = {n: Tiling.of(trajectory, n).covered for n in (WINDOWS if wanted is None else (wanted,))}
    if not any(covered.values()):
        raise _refusal(f"This record has no {min(covered)} consecutive frames without a gap.")
    decays = [axis.rates[0] * axis.interval for axis in screening.axes]
    noises = [
        math.sqrt(max(axis.noise_variance, 0.0) / (2 * axis.amplitudes[0] * decay))
        for axis, decay in zip(screening.axes, decays, strict=True)
    ]
    usable = [n for n in covered if covered[n] and max(noises) <= loudest_noise(n, max(decays))]
    if not usable:
        limit = loudest_noise(max(n for n in covered if covered[n]), max(decays))
        raise _refusal(
            f"The noise is {max(noises):.2g} times the bead's step in a frame, and the limit is {limit:.2g}."
        )
    return max(n for n in usable if covered[n] >= _ENOUGH_COVER * max(covered[n] for n in usable))


def _error(prediction: Prediction, calibration: ErrorTable, conditions: Conditions, screening: Result) -> float:
    """The average's relative standard error. On a long record the network's bias is most of it."""
    given = [value is not None for value in (conditions.stiffness, conditions.exposure, conditions.noise)]
    scatters, biases = np.transpose(
        [
            calibration.errors(given, axis.rates[0] * axis.interval, math.sqrt(np.mean(claimed**2)))
            for axis, claimed in zip(screening.axes, prediction.claimed_errors, strict=True)
        ]
    )
    scatter = math.hypot(*scatters) / len(scatters)
    if len(prediction.tiling.starts) >= _ENOUGH_FOR_SCATTER:
        scatter = max(scatter, float(prediction.log_drags.mean(axis=0).std(ddof=1)))
    return math.hypot(scatter / math.sqrt(prediction.tiling.independent), biases.mean(), prediction.calibration_error)


def fit_network(
    trajectory: Trajectory,
    conditions: Conditions | None = None,
    window: int | None = None,
    networks: Mapping[int, Network] | None = None,
) -> Result:
    """A Newtonian fluid's viscosity, averaged over windows of `window` frames. The stiffness is equipartition's."""
    conditions, networks = conditions or Conditions(), networks or shipped_networks()
    screening, trajectory = _screen(trajectory, conditions)
    trusted = conditions.without(*set(conditions.calibrations) - set(screening.calibrations))
    window = _choose_window(trajectory, screening, window)
    prediction = predict_windows(trajectory, trusted, window, networks)
    error = _error(prediction, networks[window].calibration, trusted, screening)

    name = conditions.friction_name
    value = math.exp(prediction.log_drags.mean()) / conditions.drag_per_friction
    likely = screening.parameters[name]
    if likely.value is None or likely.precision is None:
        raise _refusal(f"This record does not determine the {name}.")
    if abs(math.log(value / likely.value)) > DISAGREEMENT * math.hypot(error, likely.precision / Z95):
        raise _refusal(f"The network and the likelihood differ by {abs(value / likely.value - 1):.0%} on this record.")

    unknown = Estimate(None, None, None, "N/m")
    stiffnesses = {key: screening.equipartition.get(key, unknown) for key in screening.with_role(Role.STIFFNESS)}
    low, high = (value * math.exp(z * error) for z in (-Z95, Z95))
    estimate = replace(likely, value=value, low=low, high=high).widened(2 * screening.conditions.gain_uncertainty)
    if screening.warning(Caveat.MAYBE_VISCOELASTIC):
        estimate = replace(estimate, value=None, high=None)
    warnings = list(screening.warnings)
    if (share := prediction.tiling.covered / screening.samples) < _ENOUGH_COVER:
        warnings.append(
            Notice(Caveat.GAPS, f"Only {share:.0%} of the positions lie in windows without a gap and were used.")
        )
    return replace(
        screening,
        method=Method.NETWORK,
        parameters=stiffnesses | {name: estimate},
        warnings=tuple(warnings),
        corrections=tuple(c for c in screening.corrections if c.code not in _FITTED_CORRECTIONS),
        probabilities={},
        model_was_chosen=False,
        goodness=None,
        posterior=None,
        fluid=None if conditions.radius is None else Fluid(value),
        axes=tuple(replace(axis, rates=(axis.rates[0] * likely.value / value,)) for axis in screening.axes),
    )

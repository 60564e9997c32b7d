"""The peak that a record would have on average, before it is taken."""

import math
from dataclasses import replace

import numpy as np

from ..conditions import Conditions
from ..errors import AnalysisError
from ..fluid import Fluid
from ..model import WEAKEST_TRAP, AxisModel
from ..models.base import Span
from ..models.catalogue import model_of
from ..summary.record_summary import RecordSummary
from ..summary.segment import FEWEST_FRAMES
from ..trajectory import Floats, Mover
from .posterior import Candidate, Part, Peak, Posterior
from .problem import Problem
from .response import Response
from .search import with_inertia

Stiffness = float | tuple[float, float]


def foreseen(
    fluid: Fluid, stiffness: Stiffness, truth: Conditions, given: Conditions, rate: float, duration: float, axes: int
) -> Peak:
    """The peak that a record of this fluid would have on average, with its information."""
    if not FEWEST_FRAMES <= duration * rate < 1e13:
        raise AnalysisError(f"A record needs from {FEWEST_FRAMES} to 10¹³ frames, not {duration * rate:.3g}.")
    truth.check_rate(rate)
    traps = np.maximum(np.resize(stiffness, axes), WEAKEST_TRAP)
    motion, frames = AxisModel.of(fluid, traps[0], truth, rate), round(duration * rate)
    unit, scale = motion.frame_terms()[2], truth.drag_per_viscosity or 1.0
    summary = replace(RecordSummary.foreseen(frames, axes), covariance=np.eye(axes) * motion.msd(frames))
    given = replace(
        given, exposure=truth.exposure or 0.0, stiffness=given.stiffness if traps[0] > WEAKEST_TRAP else 0.0
    )
    problem = with_inertia(
        Problem(summary, rate, given, unit), float(abs(fluid.modulus(rate))) / rate * scale, traps[0]
    )
    model, theta = model_of(fluid, scale, Span(1 / rate, duration))
    posterior = Posterior(problem, Candidate(model))
    noise = np.full(axes, (truth.noise or 0.0) ** 2 / unit)
    theta = posterior.theta_of({Part.FLUID: theta, Part.STIFFNESS: np.log(traps), Part.NOISE: noise})
    return Peak(posterior, theta, 0.0, posterior.slopes(theta)[2])


def with_tones(peak: Peak, mover: Mover, omega: Floats, amplitudes: Floats) -> Peak:
    """With a drive along x. Its measurements are the real part of H at each tone, and then the imaginary part."""
    problem, summary, omegas = peak.problem, peak.problem.summary, omega / peak.problem.rate
    if not (problem.conditions.has_trap and len(omegas) and 0 < omegas.min() <= omegas.max() < math.pi):
        raise AnalysisError("A drive needs a trap, and tones below half the frame rate.")
    variances = np.exp(np.interp(np.log(omegas), np.log(summary.omegas), np.log(peak.expected_powers[0])))
    weights = np.zeros((summary.axes, 2 * len(omegas), len(omegas)), complex)
    weights[0] = np.kron([[1], [-1j]], np.diag(amplitudes * np.sqrt(summary.frames / 2 / variances)))
    still = summary.axes - 1
    measured = np.zeros(2 * len(omegas)), *[np.zeros(0)] * still
    response = Response(mover, omegas, (weights, *[weights[:, :0]] * still), measured, (omegas.min(), omegas.max()))
    posterior = Posterior(replace(problem, planned=response), peak.candidate)
    theta = posterior.theta_of(peak.parts)
    return Peak(posterior, theta, 0.0, posterior.slopes(theta)[2])

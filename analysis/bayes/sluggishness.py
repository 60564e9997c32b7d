"""A tracker that does not forget at once: its error lasts some frames, or it blends each position with the last.

Either adds to the spectrum that of one exponential mode: a lasting error with a positive size, and blending with a
negative one. A fast relaxation of the fluid adds the same, so a fit weighs candidates with and without this term.
"""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..model import AxisModel, blurred_mode
from ..models.base import Rank
from ..priors import Normal, known
from ..summary.record_summary import BLOCK, RecordSummary
from ..trajectory import Floats

if TYPE_CHECKING:
    from .posterior import Peak

MEMORY = known(math.log(2.5), 0.9)
"""In frames."""
USUAL_SIZE = 0.35
LESSER_READING = 0.4
"""The odds that the less probable reading needs for a 95% band to span it."""
WATERY = 2e-3
"""In Pa s."""
CLEARLY = 3.0
FROM_PRIORS = 300.0
"""The factor by which the priors alone can favour a reading."""


def _sizes(theta: Floats) -> tuple[Floats, Floats]:
    """By axis, with their slopes."""
    growth = np.exp(-theta[1:].clip(None, 0) / USUAL_SIZE)
    return theta[1:].clip(0) + USUAL_SIZE * (1 - growth), growth


class Sluggishness:
    """θ holds ln of the memory, and then what the term adds to each axis's half mean squared step.

    An error can add no more than the whole step, but blending can take away many times what it leaves. So below zero
    the size grows exponentially.
    """

    def __init__(self, summary: RecordSummary) -> None:
        self._s, self._blocks = summary.frame_sines, summary.nodes[BLOCK]
        along_y = Normal(0.0, 0.05, {1: 1.0}, weak=False)
        self.priors = [MEMORY, known(0.0, USUAL_SIZE), *[along_y] * (summary.axes - 1)]

    def variances(self, theta: Floats, slopes: Floats) -> Floats:
        rate = math.exp(-theta[0])
        kept, leak = math.exp(-rate), -math.expm1(-rate)
        below = leak**2 + kept * self._s
        shape = (1 + kept) / below / self._blocks
        sizes, growth = _sizes(theta)
        variances = sizes[:, None] * shape
        slopes[0] = variances * kept * rate * (1 / (1 + kept) - (self._s - 2 * leak) / below)
        slopes[1:] = np.eye(len(variances))[:, :, None] * growth[:, None] * shape
        return variances


def as_tracked(motion: AxisModel, theta: Floats, axis: int, unit: float) -> AxisModel:
    """With the term as one more mode, which the exposure does not blur."""
    decay, half_step = math.exp(-theta[0]), float(_sizes(theta)[0][axis]) * unit
    lag_one, own_half_step = blurred_mode(decay, motion.exposure / motion.interval)
    amplitude = half_step / math.expm1(decay) / lag_one
    return replace(
        motion,
        amplitudes=(*motion.amplitudes, amplitude),
        rates=(*motion.rates, decay / motion.interval),
        noise_variance=motion.noise_variance + half_step - amplitude * own_half_step,
    )


def with_both_readings(weights: Floats, sluggish: NDArray[np.bool_]) -> Floats:
    """Where the fluid could explain the same motion, it takes more than the priors' say to dismiss either reading."""
    lesser = sluggish if weights[sluggish].sum() < weights[~sluggish].sum() else ~sluggish
    odds = weights[lesser].sum() / weights[~lesser].sum() + 1e-300
    return np.where(lesser, weights * min(max(LESSER_READING / odds, 1.0), FROM_PRIORS), weights)


def is_to_blame(best: "Peak", best_without: "Peak") -> bool:
    """Whether to report the tracker as sluggish. It could stand in for a mode of any fluid but a watery one."""
    is_watery = best.ladder.drag < WATERY * (best.problem.conditions.drag_per_viscosity or 0.0)
    is_simple = best.model.rank is Rank.NEWTONIAN and (is_watery or best_without.model.rank is Rank.NEWTONIAN)
    needed = CLEARLY if is_simple else FROM_PRIORS
    return best.log_weight > best_without.log_weight + math.log(needed)

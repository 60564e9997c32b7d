"""From linked positions to a `Result`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..bayes.conclusion import conclude
from ..bayes.inference import infer
from ..bayes.parameters import quantities
from ..bayes.posterior import Peak
from ..conditions import Conditions
from ..errors import AnalysisError
from ..method import Method
from ..models.catalogue import ModelChoice
from ..notices import Caveat, Correction, Effect, Notice
from ..result import Z95, Estimate, Result
from ..trajectory import Trajectory
from .pairs import Walks, without_drift
from .pooling import PooledProblem, pooled
from .scatter import Scatter
from .slowest_motion import with_slow_modes
from .smoothing import behind_any_filter, below_corner, corner_of
from .steps import FEWEST_STEPS, BeadPath, Steps, false_links, stuck

FEWEST_STEPS_IN_ALL = 30
PLAUSIBLE_DIFFUSION = (1e-19, 1e-8)
MOTIONLESS = "The beads do not diffuse measurably: they are stuck, or the noise hides their motion."
OVERSMOOTHED = "The positions were smoothed too much for tracks this short. Use the positions as they were measured."


def _enough(steps: Steps) -> Steps:
    if len(steps) < FEWEST_STEPS_IN_ALL:
        raise AnalysisError(
            f"Too short: {len(steps)} usable steps, where a fit needs {FEWEST_STEPS_IN_ALL} "
            f"in tracks of more than {FEWEST_STEPS} frames."
        )
    return steps


@dataclass(frozen=True, eq=False)
class FreeBeads:
    """The tracks that are fit to be used, and the same without their drift."""

    tracks: list[BeadPath]
    labels: NDArray[Any]
    """As they were given, for the tracks' numbers."""
    walks: Walks
    rate: float
    samples: int
    missing: int
    corrections: tuple[Correction, ...]

    @classmethod
    def of(cls, frames: ArrayLike, beads: ArrayLike, positions: ArrayLike, rate: float) -> "FreeBeads":
        """From a frame number, a bead's label and metres in each row."""
        labels, numbers = np.unique(np.asarray(beads), return_inverse=True)
        steps = _enough(Steps.of(frames, numbers, Trajectory(positions, rate).positions))
        jumps = false_links(steps)
        steps = steps.where(~jumps)
        steps = _enough(steps.where(np.bincount(steps.beads)[steps.beads] >= FEWEST_STEPS))
        still = stuck(steps)
        free = _enough(steps.where(~still))
        walks = without_drift(tracks := free.tracks())
        ends = np.fmax.reduce(np.abs(np.hstack([path.T - path[:1].T for path in walks.paths[:16]])), axis=1)
        if not ends.min() > 1e-6 * np.abs(free.moves).max():
            raise AnalysisError(MOTIONLESS)
        speed = float(np.linalg.norm(free.moves.sum(axis=0)) / free.spans.sum() * rate)
        stuck_beads, false = len(np.unique(steps.beads[still])), int(jumps.sum())
        found = (
            (Effect.DRIFT, speed, "m/s", f"A common drift, {speed * 1e6:.3g} µm/s on average, was removed."),
            (
                Effect.STUCK_BEADS,
                stuck_beads,
                "tracks",
                f"{stuck_beads:,} tracks were left out while the bead was stuck.",
            ),
            (Effect.FALSE_LINKS, false, "steps", f"{false:,} jumps too long for diffusion were left out."),
        )
        corrections = tuple(Correction(*one) for one in found if one[1])
        return cls(tracks, labels, walks, rate, len(free) + len(tracks), int((free.spans - 1).sum()), corrections)

    def fit(self, conditions: Conditions | None = None, model: str = "auto") -> Result:
        choice, conditions = ModelChoice.parse(model), conditions or Conditions()
        if conditions.stiffness is not None and conditions.has_trap:
            raise AnalysisError("Free beads have no trap, so they take no stiffness.")
        conditions = replace(conditions, stiffness=0.0)
        conditions.check_rate(self.rate)
        pool = pooled(self.walks)
        unit = float(pool.summary.half_steps.mean())
        if not PLAUSIBLE_DIFFUSION[0] < (diffusion := unit * self.rate) < PLAUSIBLE_DIFFUSION[1]:
            raise AnalysisError(
                f"No bead diffuses at {diffusion:.2g} m²/s. The unit or the pixel size is probably wrong."
            )
        inference = infer(PooledProblem(pool.summary, self.rate, conditions, unit), choice)
        if corner := corner_of(inference):
            inference = infer(behind_any_filter(inference.comparison.chosen.problem, corner), choice)
        result, peak = conclude(inference, conditions, choice.is_auto), inference.comparison.chosen
        if result.warning(Caveat.NO_MOTION):
            raise AnalysisError(OVERSMOOTHED if corner else MOTIONLESS)
        result = below_corner(result, peak, corner) if corner else result
        result = with_slow_modes(_with_scatter(result, peak, Scatter(peak, pool, self.walks)), peak)
        text = "Too few beads were in view at once to remove more than a steady drift."
        return replace(
            result,
            method=Method.FREE_BEADS,
            samples=self.samples,
            missing=self.missing,
            deborah=None,
            deborah_is_lower_bound=False,
            parameters=result.parameters | _diffusion(result),
            warnings=result.warnings + (Notice(Caveat.STEADY_DRIFT_ONLY, text),) * (not self.walks.are_pairs),
            corrections=self.corrections + result.corrections,
        )


def _with_scatter(result: Result, peak: Peak, scatter: Scatter) -> Result:
    if result.posterior is None or result.band is None:
        return result
    of_moduli = scatter.of_moduli(result.band)
    own = {name: scatter.excess(one.log_and_gradient(peak.theta)[1]) for name, one in quantities(peak).items()}
    parameters = {name: estimate.widened(own.get(name, of_moduli)) for name, estimate in result.parameters.items()}
    # To the moduli, beads that differ are as an uncertain scale of the positions, which counts twice.
    gain = float(np.hypot(result.conditions.gain_uncertainty, of_moduli / 2))
    posterior = replace(result.posterior, conditions=replace(result.posterior.conditions, gain_uncertainty=gain))
    text = f"The scatter between the {scatter.beads:,} beads adds ±{Z95 * of_moduli:.1%} to the limits, in quadrature."
    corrections = result.corrections + (Correction(Effect.SCATTER, of_moduli, "", text),) * (of_moduli > 0)
    return replace(result, parameters=parameters, posterior=posterior, corrections=corrections)


def _diffusion(result: Result) -> dict[str, Estimate]:
    """Over long times, in a fluid that flows."""
    conditions, friction = result.conditions, result.zero_shear
    if friction is None or (result.viscoelastic and friction.value is None):
        return {}
    scale = conditions.thermal_energy / conditions.drag_per_friction
    value, low, high = (number and scale / number for number in (friction.value, friction.high, friction.low))
    return {"diffusion": Estimate(value, low, high, "m2/s", 2 * conditions.pixel_size_uncertainty)}


def fit_free_beads(
    frames: ArrayLike,
    beads: ArrayLike,
    positions: ArrayLike,
    rate: float,
    conditions: Conditions | None = None,
    model: str = "auto",
) -> Result:
    """The fluid from linked positions: a frame number, a bead's label and metres in each row."""
    return FreeBeads.of(frames, beads, positions, rate).fit(conditions, model)

"""From linked positions to a `Result`."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..bayes.checks import TEMPERATURE_ASSUMED
from ..bayes.parameters import systematic
from ..conditions import Conditions
from ..errors import AnalysisError
from ..notices import Caveat, Correction, Effect, Notice
from ..result import Estimate, Result
from ..trajectory import Trajectory
from .diffusion import MOTIONLESS, DiffusionFit
from .pairs import separations, without_steady_drift
from .steps import FEWEST_STEPS, BeadPath, Steps, false_links, stuck

FEWEST_STEPS_IN_ALL = 30
PLAUSIBLE_DIFFUSION = (1e-19, 1e-8)
FEWEST_THINNED_STEPS = 300
"""With fewer, a departure from diffusion would pass unseen."""
VISCOELASTIC_SLOWING = 0.95
"""Beads that diffuse this much slower over many frames than over one may go on slowing down beyond the record."""


def _enough(steps: Steps) -> Steps:
    if len(steps) < FEWEST_STEPS_IN_ALL:
        raise AnalysisError(
            f"Too short: {len(steps)} usable steps, where a fit needs {FEWEST_STEPS_IN_ALL} "
            f"in tracks of more than {FEWEST_STEPS} frames."
        )
    return steps


def _fit_thinned(tracks: list[BeadPath], stride: int, together: bool) -> DiffusionFit | None:
    thinned = [thin for track in tracks if (thin := track.thinned(stride))]
    if not thinned:
        return None
    walks = separations(thinned) if together else without_steady_drift(thinned)
    # Paths of a few frames cannot tell diffusion from anything else.
    if sum(len(path) - 1 for path in walks.paths if len(path) > FEWEST_STEPS) < FEWEST_THINNED_STEPS * walks.redundancy:
        return None
    try:
        return DiffusionFit(walks)
    except AnalysisError:
        return None


def _fit_long_lags(tracks: list[BeadPath], together: bool) -> tuple[int, DiffusionFit] | None:
    """Thin the frames out until the motion is diffusion, and return the stride and the fit.

    Video compression, a camera's noise filter and a fluid's elasticity all link a frame to the next few. Between frames
    further apart than that, they only add to the white term.
    """
    stride = 2
    while (peak := _fit_thinned(tracks, stride, together)) and not peak.is_diffusive():
        stride *= 2
    if peak is None:
        return None
    # What is just too faint for the test is not too faint to bias the result.
    further = _fit_thinned(tracks, 2 * stride, together)
    return (2 * stride, further) if further and further.is_diffusive() else (stride, peak)


def _parameters(diffusion: float, reach: float, conditions: Conditions) -> dict[str, Estimate]:
    def estimate(value: float, unit: str, uncertainty: float | None) -> Estimate:
        return Estimate(value, value * math.exp(-reach), value * math.exp(reach), unit, uncertainty).widened(
            2 * conditions.gain_uncertainty
        )

    name, unit = ("drag", "N s/m") if conditions.radius is None else ("viscosity", "Pa s")
    friction = conditions.thermal_energy / diffusion / (conditions.drag_per_viscosity or 1.0)
    return {
        name: estimate(friction, unit, systematic(unit, conditions)),
        "diffusion": estimate(diffusion, "m2/s", 2 * conditions.pixel_size_uncertainty),
    }


def _conclude(
    first: DiffusionFit, tracks: list[BeadPath], together: bool, rate: float, conditions: Conditions
) -> tuple[dict[str, Estimate], list[Notice]]:
    """The parameters, from the shortest time scale at which the beads simply diffuse."""
    found = (1, first) if first.is_diffusive() else _fit_long_lags(tracks, together)
    stride, peak = found or (1, first)
    parameters = _parameters(peak.step_variance * rate / (2 * stride), peak.reach(), conditions)
    if found is None:
        text = "At no time scale in this record do the beads simply diffuse, so it does not determine the viscosity."
        causes = "The fluid may be viscoelastic, or the beads confined, flowing or swimming."
        nothing = {name: Estimate(None, None, None, estimate.unit) for name, estimate in parameters.items()}
        return nothing, [Notice(Caveat.UNDETERMINED, f"{text} {causes}")]
    if (slowing := peak.step_variance / stride / first.step_variance) < VISCOELASTIC_SLOWING:
        text = f"The beads diffuse {1 - slowing:.0%} slower over {stride} frames than over one."
        limits = {
            name: replace(estimate, value=None, **{"low" if name == "diffusion" else "high": None})
            for name, estimate in parameters.items()
        }
        return limits, [
            Notice(Caveat.UNDETERMINED, f"{text} The fluid may be viscoelastic: this is only a lower limit.")
        ]
    text = "From one frame to the next the motion is not diffusion; video compression is the usual cause."
    return parameters, [Notice(Caveat.THINNED, f"{text} The result comes from one frame in {stride}.")] * (stride > 1)


def fit_free_beads(
    frames: ArrayLike, beads: ArrayLike, positions: ArrayLike, rate: float, conditions: Conditions | None = None
) -> Result:
    """A Newtonian fluid's viscosity from linked positions: a frame number, a bead's label and metres in each row."""
    conditions = conditions or Conditions()
    steps = _enough(Steps.of(frames, beads, Trajectory(positions, rate).positions))
    jumps = false_links(steps)
    steps = steps.where(~jumps)
    steps = _enough(steps.where(np.bincount(steps.beads)[steps.beads] >= FEWEST_STEPS))
    still = stuck(steps)
    free = _enough(steps.where(~still))
    tracks = free.tracks()
    walks = separations(tracks)
    if not (together := walks.used >= len(free) / 2):
        walks = without_steady_drift(tracks)
    if not max(np.nanmax(np.abs(path)) for path in walks.paths) > 1e-6 * np.abs(free.moves).max():
        raise AnalysisError(MOTIONLESS)
    peak = DiffusionFit(walks)
    if not PLAUSIBLE_DIFFUSION[0] < (diffusion := peak.step_variance * rate / 2) < PLAUSIBLE_DIFFUSION[1]:
        raise AnalysisError(f"No bead diffuses at {diffusion:.2g} m²/s. The unit or the pixel size is probably wrong.")
    parameters, warnings = _conclude(peak, tracks, together, rate, conditions)
    if not together:
        text = "Too few beads were in view at once to remove more than a steady drift."
        warnings.append(Notice(Caveat.STEADY_DRIFT_ONLY, text))
    if conditions.temperature is None:
        warnings.append(TEMPERATURE_ASSUMED)

    speed = float(np.linalg.norm(free.moves.sum(axis=0)) / free.spans.sum() * rate)
    white = peak.white_variance
    stuck_beads, false = len(np.unique(steps.beads[still])), int(jumps.sum())
    corrections = (
        Correction(Effect.DRIFT, speed, "m/s", f"A common drift, {speed * 1e9:.3g} nm/s on average, was removed."),
        Correction(
            Effect.BLUR_AND_NOISE, white, "m2", f"Blur and noise were fitted as one term, {white * 1e18:+.3g} nm²."
        ),
        Correction(Effect.STUCK_BEADS, stuck_beads, "tracks", f"{stuck_beads:,} tracks of stuck beads were left out."),
        Correction(Effect.FALSE_LINKS, false, "steps", f"{false:,} jumps too long for diffusion were left out."),
    )
    return Result(
        method="free",
        model="newtonian",
        samples=len(free) + len(tracks),
        missing=int((free.spans - 1).sum()),
        rate=rate,
        conditions=conditions,
        parameters=parameters,
        warnings=tuple(warnings),
        corrections=tuple(correction for correction in corrections if correction.size),
    )

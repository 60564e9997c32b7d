"""From linked positions to a `Result`."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from ..bayes.parameters import systematic
from ..conditions import Conditions
from ..errors import AnalysisError
from ..result import Correction, Estimate, Notice, Result
from ..trajectory import Trajectory
from .diffusion import LONG_LAG, MOTIONLESS, DiffusionFit
from .pairs import separations, without_steady_drift
from .steps import FEWEST_STEPS, Steps, false_links, stuck

FEWEST_STEPS_IN_ALL = 30
PLAUSIBLE_DIFFUSION = (1e-19, 1e-8)


def _enough(steps: Steps) -> Steps:
    if len(steps) < FEWEST_STEPS_IN_ALL:
        raise AnalysisError(
            f"Too short: {len(steps)} usable steps, where a fit needs {FEWEST_STEPS_IN_ALL} "
            f"in tracks of more than {FEWEST_STEPS} frames."
        )
    return steps


def _parameters(diffusion: float, reach: float, conditions: Conditions) -> dict[str, Estimate]:
    def estimate(value: float, unit: str, uncertainty: float | None) -> Estimate:
        return Estimate(value, value * math.exp(-reach), value * math.exp(reach), unit, uncertainty)

    name, unit = ("drag", "N s/m") if conditions.radius is None else ("viscosity", "Pa s")
    friction = conditions.thermal_energy / diffusion / (conditions.drag_per_viscosity or 1.0)
    return {
        name: estimate(friction, unit, systematic(unit, conditions)),
        "diffusion": estimate(diffusion, "m2/s", 2 * conditions.pixel_size_uncertainty),
    }


def _warnings(ratio: float, error: float, together: bool, conditions: Conditions) -> Iterator[Notice]:
    if abs(ratio - 1) > max(4 * error, 0.1):
        text = f"Over {LONG_LAG} frames the beads diffuse {ratio:.2f} times as fast as over one or two."
        cause = "the fluid is viscoelastic or the beads are confined" if ratio < 1 else "they flow unevenly or swim"
        yield Notice("poor_fit", f"{text} Perhaps {cause}. The result holds only at the time scale of a frame.")
    if not together:
        yield Notice("steady_drift_only", "Too few beads were in view at once to remove more than a steady drift.")
    if conditions.temperature is None:
        yield Notice("temperature_assumed", "No temperature was given, so 22 °C was used.")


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
    diffusion = peak.step_variance * rate / 2
    if not PLAUSIBLE_DIFFUSION[0] < diffusion < PLAUSIBLE_DIFFUSION[1]:
        raise AnalysisError(f"No bead diffuses at {diffusion:.2g} m²/s. The unit or the pixel size is probably wrong.")

    speed = float(np.linalg.norm(free.moves.sum(axis=0)) / free.spans.sum() * rate)
    white = peak.white_variance
    stuck_beads, false = len(np.unique(steps.beads[still])), int(jumps.sum())
    corrections = (
        Correction("drift", speed, "m/s", f"A common drift, {speed * 1e9:.3g} nm/s on average, was removed."),
        Correction("blur_and_noise", white, "m2", f"Blur and noise were fitted as one term, {white * 1e18:+.3g} nm²."),
        Correction("stuck_beads", stuck_beads, "tracks", f"{stuck_beads:,} tracks of stuck beads were left out."),
        Correction("false_links", false, "steps", f"{false:,} jumps too long for diffusion were left out."),
    )
    return Result(
        method="free",
        model="newtonian",
        samples=walks.used,
        missing=int((free.spans - 1).sum()),
        rate=rate,
        conditions=conditions,
        parameters=_parameters(diffusion, peak.reach(), conditions),
        warnings=tuple(_warnings(*peak.long_lag_ratio(), together, conditions)),
        corrections=tuple(correction for correction in corrections if correction.size),
    )

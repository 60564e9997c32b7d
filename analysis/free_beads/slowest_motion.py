"""How much thicker than its fit a fluid may be, by the beads' slowest motion alone.

A fit takes its precision from the many fast steps. In an elastic fluid, a weak slow mode may still add to the
viscosity, and only the few slowest cycles would show it.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from ..bayes.posterior import Peak
from ..bayes.sluggishness import WATERY
from ..conditions import Calibration
from ..fluid import drag_per_viscosity
from ..notices import Caveat, Notice
from ..result import Result
from ..summary.record_summary import S

PERIOD = 20.0
"""In seconds. Motion that is slower counts, and in any case the slowest few frequencies."""
FEWEST_NODES = 3
UNSETTLED = 1.15
"""Where the slowest motion leaves room for this factor, the fluid is not seen to flow."""


def _room(peak: Peak, period: float = PERIOD, tail: float = 0.025) -> float:
    """The limit of the fitted power over the measured, above which lies the share `tail`."""
    problem, summary = peak.problem, peak.problem.summary
    slow = summary.omegas * problem.rate < 2 * math.pi / period
    slow[np.flatnonzero(problem.weights[0])[:FEWEST_NODES]] = True
    slow &= problem.weights[0] > 0
    expected = peak.variances[0] * summary.nodes[S] * problem.unit
    return float(chdtri(summary.counts[:, slow].sum(), tail) / (summary.own_powers / expected)[:, slow].sum())


def _slows_down(peak: Peak) -> bool:
    """Whether the slow motion is less than the fit's, beyond what chance does to one plain liquid in 200."""
    return any(_room(peak, period, 1 - 0.003) > 1 for period in (PERIOD, PERIOD / 4))


def noise_may_be_elasticity(result: Result, peak: Peak) -> bool:
    """A polymer that thickens water and relaxes within a frame only adds a white term, as an unknown noise does."""
    conditions = peak.problem.conditions
    is_thick = peak.ladder.drag > WATERY * (conditions.drag_per_viscosity or drag_per_viscosity(1e-6, None))
    return is_thick and result.model_was_chosen and Calibration.NOISE not in conditions.calibrations


def with_slow_modes(result: Result, peak: Peak) -> Result:
    name = result.conditions.friction_name
    friction = result.parameters.get(name)
    # A noise above the one that was given is motion within a frame, which is elasticity too.
    may_hide = noise_may_be_elasticity(result, peak)
    is_elastic = result.viscoelastic or result.warning(Caveat.NOISE_MISMATCH) or may_hide
    if not (friction and friction.value and (is_elastic or _slows_down(peak))):
        return result
    room, warnings = _room(peak), result.warnings
    # A filter leaves only the slow motion, and so hides more of an elasticity than noise does.
    # And a thick fluid that shows any memory may have more, whatever that memory has passed for.
    is_suspect = peak.problem.rig.low_pass_top or result.warning(Caveat.SLUGGISH_OR_ELASTIC) or _slows_down(peak)
    if room > UNSETTLED and (result.viscoelastic or (may_hide and is_suspect)):
        friction = replace(friction, value=None, high=None)
        text = f"These tracks do not rule out a slower relaxation, so the {name} is only a lower bound."
        warnings += (Notice(Caveat.UNDETERMINED, text),)
    elif friction.high:
        friction = replace(friction, high=max(friction.high, room * friction.value))
    return replace(result, parameters=result.parameters | {name: friction}, warnings=warnings)

"""How long a measurement has to last and how precise it can be, from the Fisher information."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .bayes.candidates import Candidate
from .bayes.likelihood import NOISE, STIFFNESS, own_start
from .bayes.parameters import quantities
from .bayes.posterior import Peak, Posterior
from .conditions import ROOM_TEMPERATURE, Conditions
from .errors import AnalysisError
from .fluid import Fluid, water_viscosity
from .model import AxisModel
from .result import Z95
from .stopping import GUARD_DEBORAH, LONGEST_RUN, SHORTEST_WATCH, StoppingRule, awaited
from .summary.record_summary import RecordSummary
from .summary.segment import FEWEST_FRAMES

Stiffness = float | tuple[float, float]
PAPER_DEBORAH = 0.001
PAPER_WATER_DURATION = 17 * 60.0


@dataclass(frozen=True)
class Plan:
    duration: float | None
    """The one that was given, or the one at which the rule stops. `None` if that takes more than a day."""
    precision: dict[str, float | None]
    """Half-widths of the 95% intervals at that duration (or after a day), relative. `None` where over 100%."""
    slowest_time: float
    deborah: float
    window_position: float
    """T_a."""
    limited_by: str
    """A parameter's name, `deborah`, `watch` (the time that a slow mode needs to show) or `duration`."""
    paper_duration: float
    """Until De_OT = 0.001."""
    paper_cubic_duration: float
    """By the learning paper's 17 minutes × (η / η_water)³, which overstates it: the time really goes as η."""


def cramer_rao(
    fluid: Fluid,
    stiffness: Stiffness,
    conditions: Conditions,
    rate: float,
    duration: float,
    axes: int = 2,
    *,
    stiffness_known: bool = False,
    noise_known: bool = False,
) -> dict[str, float]:
    """The least relative standard deviation of each parameter; infinite where the record would say next to nothing.

    `conditions` holds the true exposure and noise. A stiffness in it counts as a calibration, with its uncertainty.
    """
    if not FEWEST_FRAMES <= duration * rate < 1e13:
        raise AnalysisError(f"A record needs from {FEWEST_FRAMES} to 10¹³ frames, not {duration * rate:.3g}.")
    conditions.check_rate(rate)
    truth = replace(conditions, stiffness=stiffness)
    unit = AxisModel.of(fluid, truth.stiffness_of(0) or 0.0, conditions, rate).frame_terms()[2]
    given = replace(truth, stiffness_uncertainty=0.0) if stiffness_known else conditions
    noise = conditions.noise or 0.0
    given = replace(
        given, exposure=conditions.exposure or 0.0, noise=noise if noise_known else None, noise_uncertainty=0
    )
    modes, factor = len(fluid.modes), conditions.drag_per_viscosity or 1.0
    posterior = Posterior(RecordSummary.foreseen(round(duration * rate), axes), rate, given, Candidate(modes), unit)
    theta = np.full(own_start(modes, axes), np.nan)
    values = [value for mode in fluid.modes for value in (mode.viscosity * factor, mode.relaxation_time)]
    theta[: 1 + 2 * modes] = np.log([fluid.solvent_viscosity * factor, *values])
    for axis in range(axes):
        theta[own_start(modes, axis) + STIFFNESS] = math.log(truth.stiffness_of(axis) or 0.0)
        theta[own_start(modes, axis) + NOISE] = noise**2 / unit
    theta = posterior.completed(theta)
    peak = Peak(posterior, theta, 0.0, posterior.slopes(theta)[2])
    deviations = {name: q.log_and_deviation(peak)[1] for name, q in quantities(modes, axes, conditions).items()}
    # Beyond this the weak priors would be what bounds the parameter.
    return {name: deviation if deviation < 1 else math.inf for name, deviation in deviations.items()}


def plan(
    fluid: Fluid,
    stiffness: Stiffness,
    conditions: Conditions,
    rate: float,
    rule: StoppingRule | None = None,
    duration: float | None = None,
) -> Plan:
    """Predict when `rule` stops a measurement of this fluid, or what a measurement of a given `duration` achieves."""
    rule = rule or StoppingRule()
    models = [AxisModel.of(fluid, k, conditions, rate) for k in np.atleast_1d(stiffness)]
    slowest = max(model.slowest_time for model in models)

    def precision_after(seconds: float) -> dict[str, float]:
        return {name: Z95 * sd for name, sd in cramer_rao(fluid, stiffness, conditions, rate, seconds).items()}

    if duration is not None:
        limited_by, needed = "duration", duration
    elif rule.deborah is not None:
        limited_by, needed = "deborah", slowest / rule.deborah
    else:
        floors = {"deborah": slowest / GUARD_DEBORAH, "watch": max(SHORTEST_WATCH, FEWEST_FRAMES / rate)}
        limited_by = max(floors, key=lambda name: floors[name])
        needed, fastest = floors[limited_by], max(max(model.rates) for model in models) / rate
        while needed <= LONGEST_RUN:
            reached = precision_after(needed)
            worst = max(awaited(list(reached), fastest), key=lambda name: reached[name])
            if reached[worst] <= rule.precision:
                break
            limited_by = worst
            needed *= min(max(math.pow(reached[worst] / rule.precision, 1.8), 1.002), 10.0)
    feasible = needed <= LONGEST_RUN or duration is not None
    seconds = needed if feasible else LONGEST_RUN
    temperature = min(max(conditions.temperature or ROOM_TEMPERATURE, 274.0), 373.0)
    return Plan(
        needed if feasible else None,
        {name: value if value < 1 else None for name, value in precision_after(seconds).items()},
        slowest,
        slowest / seconds,
        math.log(slowest * rate) / math.log(seconds * rate),
        limited_by,
        slowest / PAPER_DEBORAH,
        PAPER_WATER_DURATION * (fluid.viscosity / water_viscosity(temperature)) ** 3,
    )

"""How long a measurement has to last and how precise it can be, from the Fisher information."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .bayes.averaging import fluid_posterior
from .bayes.foresight import Stiffness, foreseen, with_tones
from .bayes.parameters import quantities
from .bayes.posterior import Peak
from .bayes.search import Comparison
from .conditions import ROOM_TEMPERATURE, Calibration, Conditions
from .drive.waveform import Waveform
from .fluid import Fluid, water_viscosity
from .model import AxisModel
from .result import Z95
from .stopping import GUARD_DEBORAH, LONGEST_DOUBT, LONGEST_RUN, SHORTEST_WATCH, StoppingRule, awaited
from .summary.segment import FEWEST_FRAMES
from .trajectory import Mover

Driven = tuple[Mover, Waveform]
MODULI = "complex_modulus"
"""What stands for |G*| over the rule's band among a plan's parameters."""
PAPER_DEBORAH = 0.001
PAPER_WATER_DURATION = 17 * 60.0


@dataclass(frozen=True)
class Plan:
    duration: float | None
    """The duration that was given, or the one at which the rule stops. `None` if that takes more than a day."""
    precision: dict[str, float | None]
    """Half-widths of the 95% intervals at that duration (or after a day), relative. `None` where over 100%."""
    slowest_time: float
    """The time of the bead's slowest mode. It is infinite without a trap or in a power law, like all that follows."""
    deborah: float
    window_position: float
    """T_a, which places the slowest time between one frame (0) and the whole record (1)."""
    limited_by: str
    """What sets the time: a parameter, `deborah`, `watch` (the time that a slow mode needs to show) or `duration`."""
    paper_duration: float
    """The time until De_OT = 0.001."""
    paper_cubic_duration: float
    """The learning paper's 17 minutes × (η / η_water)³, which is too long: the time really goes as η."""


def _with_drive(peak: Peak, drive: Driven | None) -> Peak:
    if drive is None:
        return peak
    hertz, amplitudes = np.array([(tone.frequency, tone.amplitude) for tone in drive[1].tones]).reshape(-1, 2).T
    return with_tones(peak, drive[0], 2 * np.pi * hertz, amplitudes)


def _deviations(peak: Peak) -> dict[str, float]:
    deviations = {name: quantity.log_and_deviation(peak)[1] for name, quantity in quantities(peak).items()}
    # Beyond this the weak priors would be what bounds the parameter.
    return {name: deviation if deviation < 1 else math.inf for name, deviation in deviations.items()}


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
    drive: Driven | None = None,
) -> dict[str, float]:
    """The least relative standard deviation of each parameter; infinite where the record would say next to nothing.

    `conditions` holds the true exposure and noise. A stiffness in it counts as a calibration, with its uncertainty.
    """
    given = replace(conditions, stiffness=stiffness, stiffness_uncertainty=0.0) if stiffness_known else conditions
    given = replace(given, noise=(conditions.noise or 0.0) if noise_known else None, noise_uncertainty=0)
    return _deviations(_with_drive(foreseen(fluid, stiffness, conditions, given, rate, duration, axes), drive))


def plan(
    fluid: Fluid,
    stiffness: Stiffness,
    conditions: Conditions,
    rate: float,
    rule: StoppingRule | None = None,
    duration: float | None = None,
    drive: Driven | None = None,
) -> Plan:
    """Predict when `rule` stops a measurement of this fluid, or what a measurement of a given `duration` achieves."""
    rule = rule or StoppingRule()
    models = [AxisModel.of(fluid, k, conditions, rate) for k in np.atleast_1d(stiffness)]
    endless = fluid.power_laws or not (np.max(stiffness) or fluid.plateau_modulus)
    slowest = math.inf if endless else max(model.slowest_time for model in models)

    has_few_parameters = fluid.viscosity < math.inf and len(fluid.modes) < 2

    def precision_after(seconds: float) -> dict[str, float]:
        given = conditions.without(Calibration.NOISE) if has_few_parameters else conditions
        peak = _with_drive(foreseen(fluid, stiffness, conditions, given, rate, seconds, 2), drive)
        reached = {name: Z95 * deviation for name, deviation in _deviations(peak).items()}
        if has_few_parameters:
            return reached
        posterior = fluid_posterior(Comparison((peak,)))
        return reached | {
            MODULI: posterior.precision(*posterior.within(*rule.band), within_reach=seconds >= LONGEST_DOUBT)
        }

    if duration is not None:
        limited_by, needed = "duration", duration
    elif rule.deborah is not None:
        limited_by, needed = "deborah", slowest / rule.deborah
    else:
        floors = {
            "deborah": slowest / GUARD_DEBORAH if has_few_parameters and not (endless or drive) else 0.0,
            "watch": max(SHORTEST_WATCH, FEWEST_FRAMES / rate),
        }
        limited_by = max(floors, key=lambda name: floors[name])
        needed, fastest = floors[limited_by], max(max(model.rates) for model in models) / rate
        while needed <= LONGEST_RUN:
            reached = precision_after(needed)
            worst = (
                max(awaited(list(reached), fastest), key=lambda name: reached[name]) if has_few_parameters else MODULI
            )
            if reached[worst] <= rule.precision:
                break
            limited_by = worst
            longer = needed * min(max(math.pow(reached[worst] / rule.precision, 1.8), 1.002), 10.0)
            needed = min(longer, LONGEST_DOUBT) if needed < LONGEST_DOUBT else longer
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

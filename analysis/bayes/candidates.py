"""The models that compete, their parameters and their priors."""

import math
import re
from dataclasses import dataclass

import numpy as np

from ..conditions import Conditions
from ..errors import AnalysisError
from ..trajectory import Floats
from .likelihood import BEND, NOISE, PER_AXIS, STIFFNESS, WALK, own_start

MOST_MODES = 4
NO_WANDER = -300.0

# Normal priors on the natural logarithm, as (median, standard deviation).
DRAG = (1e-7, 5.0)  # N s/m
DRAG_RATIO = (3.0, 2.5)  # of a mode to the solvent
RELAXATION_TIME = (0.3, 2.5)  # s
TRAP_STIFFNESS = (1e-6, 5.0)  # N/m
WALK_INTENSITY = (3e-18, 2.5)  # m²/s
BEND_INTENSITY = (1e-20, 5.0)  # m²/s³
WANDER_RATIO = (1.0, 2.0)  # of y to x
# An unknown exposure: the square of its share of the frame, so that ±2 SD span none to all of it.
SQUARED_DUTY = (0.5, 0.255)
ODDS_PER_MODE = 0.2
ODDS_OF_WANDER = 0.3


@dataclass(frozen=True)
class Candidate:
    modes: int
    wander: bool = False
    """Whether the trap's centre, or the stage, moves by more than a straight line."""

    @property
    def model(self) -> str:
        return ("newtonian", "jeffreys")[self.modes] if self.modes < 2 else f"maxwell:{self.modes}"

    @property
    def name(self) -> str:
        return self.model + "+wander" * self.wander

    @property
    def log_odds(self) -> float:
        return math.log(ODDS_PER_MODE**self.modes * ODDS_OF_WANDER**self.wander)


def modes_of(model: str) -> int | None:
    """The number of Maxwell modes that a model's name stands for; `None` for `auto`."""
    name = model.strip().lower()
    if name in (named := {"auto": None, "newtonian": 0, "jeffreys": 1}):
        return named[name]
    if (match := re.fullmatch(r"maxwell:([0-9]{1,3})", name)) and 1 <= int(match[1]) <= MOST_MODES:
        return int(match[1])
    raise AnalysisError(f"Unknown model {model!r}: use auto, newtonian, jeffreys or maxwell:1 to maxwell:{MOST_MODES}.")


@dataclass(frozen=True, eq=False)
class Prior:
    """Independent normal priors on the linear combinations `mixing` θ. A spread of zero fixes a parameter."""

    centres: Floats
    spreads: Floats
    mixing: Floats
    weak: Floats
    """1 where the prior is only there to be proper, 0 where it carries a calibration."""

    @classmethod
    def of(cls, candidate: Candidate, conditions: Conditions, axes: int, rate: float, unit: float) -> "Prior":
        """`unit` is the variance in which the noise is expressed."""
        modes = candidate.modes
        size = own_start(modes, axes)
        prior = cls(np.zeros(size), np.zeros(size), np.eye(size), np.ones(size))

        def weakly(index: int, median_and_spread: tuple[float, float]) -> None:
            prior.centres[index], prior.spreads[index] = math.log(median_and_spread[0]), median_and_spread[1]

        def firmly(index: int, centre: float, spread: float) -> None:
            prior.centres[index], prior.spreads[index], prior.weak[index] = centre, spread, 0

        weakly(0, DRAG)
        for i in range(modes):
            weakly(1 + 2 * i, DRAG_RATIO)
            prior.mixing[1 + 2 * i, 0] = -1
            weakly(2 + 2 * i, RELAXATION_TIME)
        exposure = conditions.exposure
        firmly(own_start(modes, 0) - 1, *(SQUARED_DUTY if exposure is None else (min(exposure * rate, 1) ** 2, 0)))
        for axis in range(axes):
            own = own_start(modes, axis)
            if (stiffness := conditions.stiffness_of(axis)) is None:
                weakly(own + STIFFNESS, TRAP_STIFFNESS)
            else:
                firmly(own + STIFFNESS, math.log(stiffness), conditions.stiffness_uncertainty)
            if conditions.noise is None or exposure is None:
                # Free in sign: blur that is not known shows as a negative noise variance.
                firmly(own + NOISE, 0, 3)
            else:
                variance = conditions.noise**2 / unit
                firmly(own + NOISE, variance, 2 * conditions.noise_uncertainty * variance)
            for index, intensity in ((own + WALK, WALK_INTENSITY), (own + BEND, BEND_INTENSITY)):
                if not candidate.wander:
                    firmly(index, NO_WANDER, 0)
                elif axis == 0:
                    weakly(index, intensity)
                else:
                    weakly(index, WANDER_RATIO)
                    prior.mixing[index, index - PER_AXIS] = -1
        return prior

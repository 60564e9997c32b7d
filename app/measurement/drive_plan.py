"""A drive that is designed for a fluid, and the time that it saves. `plan` and the window share this."""

from dataclasses import dataclass

import numpy as np

from ... import analysis
from ...analysis import Conditions, Fluid, Mover, Plan, Result, StoppingRule, Waveform
from ...analysis.drive.design import REACH, RESPONSE
from ..errors import InputError
from ..files.waveforms import full_scale
from ..units import format_number, format_planned_duration, format_value


@dataclass(frozen=True)
class Experiment:
    """What a plan starts from."""

    fluid: Fluid
    stiffness: float
    conditions: Conditions
    rate: float
    rule: StoppingRule
    duration: float | None = None

    @classmethod
    def of(cls, result: Result | None, rule: StoppingRule) -> "Experiment":
        """As far as a run has shown it. A rough estimate is enough, since the tones cover a wide band."""
        if result and result.conditions.radius is None:
            raise InputError("A drive cannot be designed without the bead's radius.", "radius")
        if not (result and result.fluid and result.axes):
            raise InputError("A drive is designed from an estimate. Measure for some seconds, or open a run.")
        conditions = result.conditions
        # The best fit has a stiffness even where the parameters give only a bound.
        spring = conditions.thermal_energy / sum(result.axes[0].amplitudes)
        plateau = result.fluid.plateau_modulus * (conditions.drag_per_viscosity or 0.0)
        return cls(result.fluid, max(spring - plateau, 0.0) * conditions.has_trap, conditions, result.rate, rule)

    def plan(self, drive: tuple[Mover, Waveform] | None = None) -> Plan:
        return analysis.plan(
            self.fluid, self.stiffness, self.conditions, self.rate, self.rule, self.duration, drive=drive
        )


@dataclass(frozen=True)
class DrivePlan:
    mover: Mover
    waveform: Waveform
    driven: Plan
    passive: Plan | None
    """`None` for a gel, whose plateau cannot be told from the trap without a drive or a calibration."""

    def facts(self) -> list[tuple[str, str]]:
        """As pairs of label and text."""
        frequencies = [tone.frequency for tone in self.waveform.tones]
        band = " to ".join(dict.fromkeys(format_number(f, 3) for f in (min(frequencies), max(frequencies))))
        tones = f"{len(frequencies)} tone{'s' * (len(frequencies) > 1)}"
        scale = format_value(full_scale(self.waveform), "m", 3)
        return [
            ("Without a drive", self._without()),
            ("Drive", f"the {self.mover} along x, with {tones} at {band} Hz"),
            ("Period", f"{self.waveform.period:.6g} s; play it again and again, without a pause"),
            ("Full scale", f"±{scale}; set the generator's amplitude so that the {self.mover} moves this far"),
        ]

    def _without(self) -> str:
        if self.passive is None:
            return "never, unless the stiffness is calibrated"
        if self.driven.limited_by == "duration":
            reached = [p or np.inf for name, p in self.passive.precision.items() if self.driven.precision.get(name)]
            worst = max(reached, default=np.inf)
            return f"intervals of up to ±{worst:.0%}" if worst < 1 else "not every parameter is determined"
        slow, fast = self.passive.duration, self.driven.duration
        ratio = f", {format_number(slow / fast, 2)} times as long" if slow and fast and slow > 1.05 * fast else ""
        return format_planned_duration(slow) + ratio


def design(experiment: Experiment, mover: Mover, reach: float = REACH, response: float = RESPONSE) -> DrivePlan:
    if not experiment.stiffness:
        raise InputError("A bead without a trap just goes with the fluid, so a drive shows nothing.")
    known = experiment.fluid, experiment.stiffness, experiment.conditions, experiment.rate
    waveform = analysis.design_drive(*known, mover=mover, reach=reach, response=response, rule=experiment.rule)
    hidden = experiment.fluid.plateau_modulus and experiment.conditions.stiffness is None
    return DrivePlan(mover, waveform, experiment.plan((mover, waveform)), None if hidden else experiment.plan())

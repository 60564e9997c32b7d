"""A record that is fit to be fitted, together with what is known about it."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..conditions import Calibration, Conditions
from ..drive.stream import DrivenStream
from ..errors import AnalysisError
from ..models.base import Span
from ..summary.record_summary import RecordSummary
from ..summary.segment import FEWEST_FRAMES
from ..summary.stream import RecordStream
from ..trajectory import Complexes, Floats
from .response import Driving, Response
from .rig import Inertia, Rig

PLAUSIBLE_MOTION = (1e-10, 1e-5)


class NothingToFit(AnalysisError):
    """More frames may cure this."""


class NoThermalMotion(NothingToFit):
    """There are frames enough, but what they show is no bead in a fluid."""


@dataclass(frozen=True, eq=False)
class Problem:
    summary: RecordSummary
    rate: float
    conditions: Conditions
    unit: float
    """A variance of the size of one frame's step, which keeps the numbers near 1."""
    rig: Rig = field(default_factory=Rig)
    driving: Driving | None = None
    planned: Response | None = None
    """Of a record that has yet to be taken."""

    @classmethod
    def posed(
        cls, stream: RecordStream | DrivenStream, rate: float, conditions: Conditions, exact: bool = True
    ) -> "Problem":
        summary = stream.summary(exact)
        if summary is None:
            raise NothingToFit(f"Too short: {stream.samples} positions, where a fit needs {FEWEST_FRAMES} or more.")
        variances = np.diag(summary.covariance)
        if not (variances > 1e-12 * (summary.slope * summary.frames) ** 2).all() or not summary.half_steps.all():
            raise NoThermalMotion("The position is constant, or moves in a straight line: there is no thermal motion.")
        motion = math.sqrt(variances.max())
        if not PLAUSIBLE_MOTION[0] < motion < PLAUSIBLE_MOTION[1] * (1 if conditions.has_trap else 100):
            raise AnalysisError(
                f"The bead wanders by {motion:.2g} m, where a trapped one moves by 1 nm to 1 µm. "
                "The unit or the pixel size is probably wrong."
            )
        conditions.check_rate(rate)
        driving = Driving.of(stream.parted) if isinstance(stream, DrivenStream) else None
        return cls(summary, rate, summary.allowing(conditions), float(summary.half_steps.mean()), driving=driving)

    @cached_property
    def response(self) -> Response | None:
        driving = self.driving
        is_driven = driving and self.conditions.has_trap and driving.is_deliberate(self.rate)
        return driving.response if driving and is_driven else self.planned

    @property
    def knows_trap(self) -> bool:
        """Whether anything tells the trap from an elasticity of the sample."""
        return self.conditions.stiffness is not None or self.response is not None

    @property
    def thermal_only(self) -> "Problem":
        return replace(self, driving=None, rig=replace(self.rig, activity=None)) if self.driving else self

    @property
    def feels_vibration(self) -> bool:
        """Whether a resonance of the rig can show. Among free beads it may cancel."""
        return True

    @property
    def span(self) -> Span:
        frames = 2 * math.pi / self.rig.high_pass_bottom if self.rig.high_pass_bottom else self.summary.frames
        return Span(1 / self.rate, max(frames, FEWEST_FRAMES) / self.rate)

    @cached_property
    def data(self) -> tuple[float, float, Floats, Floats, Floats, Floats]:
        """As the likelihood takes them."""
        summary, unit = self.summary, self.unit
        scaled = summary.own_powers / unit, summary.head / math.sqrt(unit)
        return 1 / self.rate, self.conditions.thermal_energy / unit, summary.nodes, summary.counts, *scaled

    @cached_property
    def weights(self) -> Floats:
        """One over the standard deviation of each node's relative power. The first goes to the linear drift."""
        return np.sqrt(self.summary.counts / 2) * (np.arange(self.summary.counts.shape[1]) > 0)

    @cached_property
    def inertia(self) -> Inertia | None:
        return self.rig.inertia and Inertia(self.summary, self.rate, self.conditions, *self.rig.inertia)

    @cached_property
    def inertial_force(self) -> Complexes:
        assert self.inertia and self.response
        return self.inertia.force(self.response.omegas * self.rate)

    def on(self, rig: Rig) -> "Problem":
        summary = self.summary.within(rig.high_pass_bottom, rig.low_pass_top) if rig.is_filtered else self.summary
        summary, conditions = summary.doubted(rig.doubt) if rig.doubt != self.rig.doubt else summary, self.conditions
        if rig.stretch != self.rig.stretch:
            summary = summary.mapped(np.diag(np.exp([rig.stretch / 2, -rig.stretch / 2])), summary.counts)
            conditions = conditions.spanning(2 * rig.stretch).without(Calibration.NOISE)
        return replace(self, rig=rig, summary=summary, conditions=conditions)

    def without(self, *calibrations: Calibration) -> "Problem":
        return replace(self, conditions=self.conditions.without(*calibrations))

    def rotated(self, angle: float) -> "Problem":
        if not angle:
            return self
        driving = self.driving and replace(self.driving, rotation=self.driving.rotation + angle)
        return replace(self, summary=self.summary.rotated(angle), driving=driving)

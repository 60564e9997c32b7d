"""All that shapes a record's spectrum besides the fluid and the trap.

Each term has its priors and gives its share of every node's variance, with the slopes. It is either added to the
thermal motion, or is a factor on it.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import expit

from ..conditions import Conditions
from ..priors import Normal, known, log_normal
from ..result import Goodness
from ..summary.record_summary import BLOCK, INVERSE_LENGTH, RecordSummary, S
from ..trajectory import Complexes, Floats

BEAD_DENSITY = 1300.0
"""kg/m³, between polystyrene and silica. At camera rates the fluid's inertia outweighs the bead's."""
STRENGTH_REACH = 2.0
BROADEST = 1.5
"""The lowest quality factor of a resonance."""
_ALIASES = 2 * np.pi * np.arange(-16, 17)[:, None]


@dataclass(frozen=True)
class Rig:
    """What a search has found out about the instrument. All the candidates for the fluid share it."""

    inertia: tuple[float, float] | None = None
    """A rough drag and stiffness, which give the shape of inertia's small effect."""
    resonances: tuple[tuple[float, ...], ...] = ()
    """The parameters from which each is started."""
    low_pass_top: float | None = None
    """The positions were filtered, and are fitted with a filter up to this frequency, in radians a frame."""
    high_pass_bottom: float | None = None
    """Their slow motion was taken out, and they are fitted with that filter from this frequency on."""
    swing: tuple[float, float] | None = None
    """Its frequency in radians a frame, and roughly its variance in m²."""
    stretch: float = 0.0
    """ln of the factor by which y shows the same motion larger than x does. Half of it is taken off each."""
    activity: float | None = None
    """The sample pushes the bead, with a force whose spectrum is roughly this in N²/Hz. Only a drive can show that."""
    misfit: Goodness | None = None
    """Of the best fit, if it still misses the record."""
    doubt: float = 0.0
    """The relative variance that each bin's power is then allowed beyond chance."""

    @property
    def is_filtered(self) -> bool:
        return bool(self.low_pass_top or self.high_pass_bottom)


class Added(Protocol):
    @property
    def priors(self) -> list[Normal]: ...

    def variances(self, theta: Floats, slopes: Floats) -> Floats:
        """(axes, nodes). Also fills in `slopes` (parameters, axes, nodes), which come as zeros."""
        ...


class Noise:
    """Each axis's white variance. Unless it was measured, it is free in sign: blur that is not known shows as less."""

    def __init__(self, summary: RecordSummary, conditions: Conditions, unit: float) -> None:
        self._shapes = np.eye(summary.axes)[:, :, None] / summary.nodes[BLOCK]
        if conditions.noise is None or conditions.exposure is None:
            self.priors = [known(0.0, 3.0)] * summary.axes
        else:
            variance = conditions.noise**2 / unit
            self.priors = [known(variance, 2 * conditions.noise_uncertainty * variance)] * summary.axes

    def variances(self, theta: Floats, slopes: Floats) -> Floats:
        slopes[:] = self._shapes
        return theta[:, None] * self._shapes[0, 0]


class Wander:
    """A trap's centre, or a stage, that moves by more than a straight line.

    θ holds, for each axis, the logarithms of a random walk in m²/s and of a smooth bend in m²/s³.
    """

    def __init__(self, summary: RecordSummary, rate: float, unit: float) -> None:
        s, block = summary.nodes[S], summary.nodes[BLOCK]
        self._shapes = np.array([block / rate * (1 / s - (block > 1) / 6), (block / rate) ** 3 / s**2]) / unit
        self._lowest = (summary.own_powers / summary.counts / s / unit)[:, 1:4]
        along_y = [log_normal(1.0, 2.0, relative_to=kind) for kind in range(2)]
        self.priors = [log_normal(3e-18, 2.5), log_normal(1e-20, 5.0), *along_y * (summary.axes - 1)]

    def start(self) -> Floats:
        """Each kind explains a part of the lowest coefficients."""
        return np.log((self._lowest[:, None] / self._shapes[:, 1:4]).mean(axis=2)).ravel() - 2

    def variances(self, theta: Floats, slopes: Floats) -> Floats:
        parts = np.exp(theta).reshape(-1, 2, 1) * self._shapes
        for axis, part in enumerate(parts):
            slopes[2 * axis : 2 * axis + 2, axis] = part
        return parts.sum(axis=1)


class Resonance:
    """A broad hump from a table or a mount that rings.

    However it is driven, blurred and aliased, a damped oscillator's frames have the spectrum
    (c₀ + (1 − c₀) u + c₂ u²) / (Q² (u − 1)² + u), with u = (tan(βω/2) / tan(βω₀/2))² and β = 1. Behind a filter that
    keeps aliases out, β is 0. c₀ is 1 if a force pushes the oscillator and 0 if a flow does. Q has a floor and c₂ a
    ceiling, or the hump could stand in for the fluid.

    θ holds ln tan(ω₀/2), ln of Q above its floor, c₀, the logits of c₂ and β, and ln of each axis's height in m².
    """

    def __init__(self, summary: RecordSummary, start: tuple[float, ...], unit: float) -> None:
        self._omegas, self._scale = summary.omegas, 1 / (summary.nodes[BLOCK] * unit)
        self._ceiling = 2 * min(1.0, 2 * math.exp(2 * start[0]))
        # A narrow hump shows its own shape. Only a broad one leans on these, and it has the most flank to lose.
        shape = [known(0.0, 1.5), known(0.4, 0.9), known(-1.5, 2.0), known(2.0, 2.5)]
        self.priors = [known(start[0], 0.3), *shape, *[known(max(start[5:]), 2.0)] * summary.axes]

    @staticmethod
    def start(tangent: float, quality: float, heights: Floats) -> tuple[float, ...]:
        return math.log(tangent), math.log(quality - BROADEST), 0.3, -2.0, 2.0, *np.log(heights).tolist()

    @staticmethod
    def frequency(theta: Floats) -> float:
        """In radians a frame."""
        return 2 * math.atan(math.exp(theta[0]))

    def variances(self, theta: Floats, slopes: Floats) -> Floats:
        centre, excess, low = self.frequency(theta), math.exp(theta[1]), theta[2]
        share, warp = expit(theta[3:5])
        quality, high, angles = BROADEST + excess, self._ceiling * share, warp * self._omegas
        u = (np.tan(angles / 2) / math.tan(warp * centre / 2)) ** 2
        below = quality**2 * (u - 1) ** 2 + u
        shape, heights = (low + (1 - low) * u + high * u * u) / below, np.exp(theta[5:, None]) * self._scale
        by_stretch = 2 * u * (1 - low + 2 * high * u - shape * (2 * quality**2 * (u - 1) + 1))
        of_shape = [
            -by_stretch * warp * math.sin(centre) / math.sin(warp * centre),
            -2 * excess * quality * (u - 1) ** 2 * shape,
            1 - u,
            high * (1 - share) * u * u,
            by_stretch * (1 - warp) * (angles / np.sin(angles) - warp * centre / math.sin(warp * centre)),
        ]
        variances = heights * shape
        slopes[:5] = (np.array(of_shape) / below)[:, None] * heights
        slopes[5:] = np.eye(len(variances))[:, :, None] * variances
        return variances


class Swing:
    """A slow sinusoid that is too faint to have been taken out as a line. θ holds ln of each axis's variance in m²."""

    def __init__(self, summary: RecordSummary, frequency: float, variance: float, unit: float) -> None:
        cycles_off = (summary.omegas - frequency) * summary.span / (2 * np.pi)
        self._shape = np.sinc(cycles_off) ** 2 * (abs(cycles_off) < 6) / (2 * summary.nodes[INVERSE_LENGTH] * unit)
        self.priors = [known(math.log(variance), 1.5)] * summary.axes

    def variances(self, theta: Floats, slopes: Floats) -> Floats:
        variances = np.exp(theta[:, None]) * self._shape
        slopes[:] = np.eye(len(variances))[:, :, None] * variances
        return variances


class Factor(Protocol):
    @property
    def priors(self) -> list[Normal]: ...

    def logs(self, theta: Floats) -> tuple[Floats, Floats]:
        """Of the factor on the thermal motion at each node, and their slopes (parameters, nodes)."""
        ...


class Inertia:
    """θ is its strength: 1 in bulk, and 0 where a wall screens it. Both are common, so both lie within one SD."""

    def __init__(
        self, summary: RecordSummary, rate: float, conditions: Conditions, drag: float, stiffness: float
    ) -> None:
        self._conditions, self._viscosity = conditions, drag / conditions.drag_per_friction
        omega = np.abs(summary.omegas + _ALIASES) * rate
        force = self.force(omega)
        exposure = 0.7 / rate if conditions.exposure is None else conditions.exposure
        weights = np.sinc(omega * exposure / (2 * np.pi)) ** 2 / omega
        plain = stiffness + 1j * omega * drag
        with_it, without = ((weights * (1 / total).imag).sum(axis=0) for total in (plain + force, plain))
        self.in_bulk, self.priors = np.log(with_it / without), [known(0.5, 0.5)]

    def force(self, omega: Floats) -> Complexes:
        """What it adds to K in bulk, or at the bead's height if that is known."""
        conditions, radius, density = self._conditions, self._conditions.radius or 0.0, self._conditions.fluid_density
        depth = np.sqrt(2 * self._viscosity / (density * omega))
        memory = 6 * np.pi * radius * self._viscosity * omega * radius / depth
        force = memory * (1j - 1) - (2 * density + 4 * BEAD_DENSITY) * np.pi * radius**3 * omega**2 / 3
        return np.asarray(force * -np.expm1(-2 * (conditions.height or math.inf) / depth), dtype=complex)

    @staticmethod
    def strength(theta: Floats) -> tuple[float, float]:
        """And its slope. It levels off beyond both ends, or too simple a fluid would use it to mimic a richer one."""
        level = math.tanh((theta[0] - 0.5) / STRENGTH_REACH)
        return 0.5 + STRENGTH_REACH * level, 1 - level**2

    def logs(self, theta: Floats) -> tuple[Floats, Floats]:
        strength, slope = self.strength(theta)
        return strength * self.in_bulk, slope * self.in_bulk[None]


class LowPass:
    """A lag, 1 / (1 + p s), times what any linear filter does within its passband: the exponential of a series in s.

    Here s = 4 sin²(ω/2). θ holds ln p, and the three terms of the series at the top of the band.
    """

    def __init__(self, summary: RecordSummary) -> None:
        self._s = summary.frame_sines
        self._series = (self._s / self._s.max()) ** np.arange(1, 4)[:, None]
        self.priors = [log_normal(1 / self._s.max(), 2.5), *[known(0.0, 2.0)] * 3]

    def logs(self, theta: Floats) -> tuple[Floats, Floats]:
        lag = math.exp(theta[0]) * self._s
        return theta[1:] @ self._series - np.log1p(lag), np.vstack([-lag / (1 + lag), self._series])


class HighPass:
    """What is left of a detrending above its corner ωc: (1 + ωc²/ω²)^−m. θ holds ln ωc and ln m."""

    def __init__(self, summary: RecordSummary, lowest: float) -> None:
        self._omegas, self.priors = summary.omegas, [log_normal(lowest / 3, 1.0), log_normal(1.0, 0.7)]

    def logs(self, theta: Floats) -> tuple[Floats, Floats]:
        ratios, order = (math.exp(theta[0]) / self._omegas) ** 2, math.exp(theta[1])
        logs = -order * np.log1p(ratios)
        return logs, np.array([-2 * order * ratios / (1 + ratios), logs])

"""The fluid as a fit knows it: every model that is in the running, with its weight and its uncertainty.

Each model's uncertainty is carried to the logarithm of a quantity in first order, and the models are then mixed.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..conditions import Conditions
from ..fluid import Fluid
from ..ladder import MODES, PLATEAU, SOLVENT, Ladder
from ..mixture import FAR, limits
from ..result import Z95
from ..trajectory import Complexes, Floats
from .bands import NO_ELASTICITY, Band, Moduli, span_of
from .fluid_curves import FluidCurves

PER_DECADE = 10
HIGHEST = 2 / math.pi
"""Of the band's top. Nearer to the Nyquist frequency, the result would rest on what happens within one frame."""
BEYOND_RECORD = 0.2
"""The share of the drag that may lie in modes that relax less than ten times in the record, if it is to be known."""

NEGLIGIBLE = 0.003
OUT_OF_REACH = 2.5
ENDLESS = 0.007
"""The weight of the models that do not flow, beyond which the zero-shear viscosity has no upper limit."""

Logs = tuple[Floats, Floats]
"""Of a quantity at each point, and their slopes."""


@dataclass(frozen=True, eq=False)
class ModelFit:
    weight: float
    ladder: Ladder
    """Its slopes are along independent errors of one standard deviation each."""
    given_trap: Ladder
    """The same, were the trap's stiffness exactly known."""
    is_continuous: bool


def _parts(stiffness: Complexes) -> Floats:
    """K′, K″, |K| and tan δ."""
    storage = np.maximum(stiffness.real, 1e-100 * stiffness.imag)
    return np.array([storage, stiffness.imag, np.abs(stiffness), stiffness.imag / storage])


def _log_parts(ladder: Ladder, omega: Floats) -> Logs:
    stiffness, slopes = ladder.stiffness(omega)
    parts = _parts(stiffness)
    storage, loss = slopes.real / parts[0], slopes.imag / parts[1]
    return np.log(parts).ravel(), np.hstack([storage, loss, (slopes / stiffness).real, loss - storage])


def _spanning(found: Floats, best: Floats, others: list[Floats]) -> Floats:
    """Limits (low, value, high) that also reach the `others`, which are other readings of `best`."""
    low, value, high = found
    lowest, highest = np.min([best, *others], axis=0), np.max([best, *others], axis=0)
    return np.array([low * lowest / best, value, high + highest - best])


@dataclass(frozen=True, eq=False)
class FluidPosterior:
    """Quantities come as rows of (low, value, high), for the force on the bead: in N/m where a modulus has Pa."""

    fits: tuple[ModelFit, ...]
    """The reported model's comes first."""
    conditions: Conditions
    band: tuple[float, float]
    duration: float
    trap: float
    plateau_shift: float
    """What the other way to share the bead's spring between the trap and the sample would add to the plateau."""
    hidden_compliance: float
    """In series with the bead, in m/N: what motion within a frame could hide."""

    def widened(self, deviation: float) -> "FluidPosterior":
        """With a further error of this standard deviation in the logarithm of every modulus."""
        gain = math.hypot(self.conditions.gain_uncertainty, deviation / 2)
        return replace(self, conditions=replace(self.conditions, gain_uncertainty=gain))

    def _mixed(
        self, quantity: Callable[[Ladder], Logs], scaled: Floats | float, only_continuous: bool = False
    ) -> Floats:
        """The limits of the logarithms. `scaled` is 1 where an error in the positions' scale counts."""
        fits = [fit for fit in self.fits if fit.is_continuous or not only_continuous]
        fits = [fit for fit in fits if fit.weight >= NEGLIGIBLE * max(other.weight for other in fits)]
        logs, slopes = zip(*(quantity(fit.ladder) for fit in fits), strict=True)
        deviations = np.hypot(
            [np.linalg.norm(s, axis=0) for s in slopes], 2 * self.conditions.gain_uncertainty * scaled
        )
        weights = np.array([fit.weight for fit in fits]) + 1e-300
        return limits(weights, np.transpose(logs).copy(), deviations.T.copy()).clip(-FAR, FAR)

    def _plain_parts(self, omega: Floats, only_continuous: bool = False) -> Floats:
        scaled = np.repeat([1.0, 1.0, 1.0, 0.0], len(omega))
        return np.exp(self._mixed(lambda ladder: _log_parts(ladder, omega), scaled, only_continuous)).reshape(3, 4, -1)

    def bands(self, omega: Floats) -> list[Band]:
        """K′, K″, |K| and tan δ. Their limits span what the record cannot tell apart: noise or motion, trap or gel."""
        found, best = self._plain_parts(omega), self.fits[0].ladder.stiffness(omega)[0]
        if any(fit.is_continuous for fit in self.fits) and not (known := Band.within(*found[:, 0]).known).all():
            # A fluid without elasticity says that K′ is zero. Only one with it says how large K′ could be.
            found[2, 0] = np.maximum(found[2, 0], self._plain_parts(omega, only_continuous=True)[2, 0] * ~known)
        found[2, 0] = np.minimum(found[2, 0], found[2, 2])
        compliances = self.hidden_compliance * np.geomspace(1e-3, 1.0, 7)
        in_series = [1 / (1 / (best + self.trap) + compliance) - self.trap for compliance in compliances]
        found = _spanning(found, _parts(best), [_parts(reading) for reading in in_series])
        wider = _spanning(found, _parts(best), [_parts(best + self.plateau_shift)])
        return [Band.within(*found[:, part]).reaching(wider[0, part], wider[2, part]) for part in range(4)]

    def creep(self, time: Floats) -> Band:
        def log_creep(ladder: Ladder) -> Logs:
            creep, slopes = ladder.creep(time)
            return np.log(creep), slopes / creep

        found, ladder = np.exp(self._mixed(log_creep, 1.0)), self.fits[0].ladder
        best = ladder.creep(time)[0]
        found = _spanning(found, best, [best + self.hidden_compliance])
        wider = _spanning(found, best, [ladder.creep(time, max(self.plateau_shift, -0.99 * ladder.plateau))[0]])
        return Band.within(*found).reaching(wider[0], wider[2])

    def _flows(self, ladder: Ladder) -> bool:
        """Whether the record reaches its terminal regime.

        It does if little drag lies beyond it even at the most, or if it shows two decades in which little relaxes.
        """
        drags = ladder.springs / ladder.rates
        unseen = drags * (ladder.rates * self.duration < 10)
        deviation = np.linalg.norm(ladder.slopes[:, MODES:] @ np.r_[unseen, -unseen]) / (unseen.sum() + 1e-300)
        most = unseen.sum() * math.exp(min(Z95 * deviation, FAR))
        slow = drags[ladder.rates * self.duration < 1000].sum()
        return not ladder.plateau and min(most, slow) <= BEYOND_RECORD * (ladder.drag + drags.sum())

    def zero_shear(self) -> Floats:
        """Logarithms. A model that does not flow gives a lower bound, K″ / ω at a low frequency, and no upper one."""
        slow = np.array([min(10 * self.band[0], self.band[1])])

        def at_least(ladder: Ladder) -> Logs:
            if not self._flows(ladder):
                stiffness, slopes = ladder.stiffness(slow)
                return np.log(stiffness.imag / slow), slopes.imag / stiffness.imag
            drags = ladder.springs / ladder.rates
            total = ladder.drag + drags.sum()
            slopes = ladder.slopes[:, SOLVENT] * ladder.drag + ladder.slopes[:, MODES:] @ np.r_[drags, -drags]
            return np.log([total]), slopes[:, None] / total

        low, value, high = self._mixed(at_least, 1.0)[:, 0]
        # Real spectra tail off in more ways than any prior knows, so even a slight doubt opens the limit.
        endless = sum(fit.weight for fit in self.fits if not self._flows(fit.ladder)) > ENDLESS
        return np.array([low, FAR, FAR] if endless else [low, value, high])

    def plateau(self) -> Floats:
        """Logarithms."""
        return self._mixed(lambda ladder: (ladder.logs[[PLATEAU]], ladder.slopes[:, [PLATEAU]]), 1.0)[:, 0]

    def exponent(self, omega: float) -> Floats:
        """The slope of ln |K| against ln ω, without the solvent and the plateau, over a decade around `omega`."""

        def slope(ladder: Ladder) -> Logs:
            logs = ladder.logs.copy()
            logs[:MODES] = -FAR
            (low, high), slopes = ladder._replace(logs=logs).stiffness(omega * 10.0 ** np.array([-0.5, 0.5]))
            change = (slopes[:, 1] / high - slopes[:, 0] / low).real
            return np.array([math.log10(abs(high / low))]), change[:, None] / math.log(10)

        return self._mixed(slope, 0.0)[:, 0].clip(0, 1)

    def crossover(self) -> Floats | None:
        """The lowest frequency at which K′ = K″, if tan δ is seen clearly on both sides of it."""

        def log_tangent(ladder: Ladder) -> Logs:
            logs, slopes = _log_parts(ladder, self.omega)
            return logs[-len(self.omega) :], slopes[:, -len(self.omega) :]

        logs = self._mixed(log_tangent, 0.0)
        sides = np.sign(logs[0]) * (logs[0] * logs[2] > 0)
        clear = np.flatnonzero(sides)
        if not len(turns := np.flatnonzero(np.diff(sides[clear]))):
            return None
        between = slice(clear[turns[0]], clear[turns[0] + 1] + 1)
        rising = np.maximum.accumulate(-sides[between.start] * logs[:, between], axis=1)
        return np.sort([np.exp(np.interp(0.0, curve, np.log(self.omega[between]))) for curve in rising])

    def within(self, low: float, high: float) -> tuple[float, float]:
        """The part of these frequencies that the record reaches, or the nearest one that it does."""
        top = HIGHEST * self.band[1]
        return min(max(low, self.band[0]), top), min(max(high, self.band[0]), top)

    def precision(self, low: float, high: float, within_reach: bool = False) -> float:
        """The widest relative half-width of |K| between these frequencies, apart from the stiffness's own error.

        A record measures the response's imaginary part, and its real part rests on what lies beyond the band. Where
        that is nearly all of the error, `within_reach` gives the precision of the imaginary part instead.
        """
        omega, variances = np.geomspace(low, high, 5), np.zeros((2, 5))
        for fit in self.fits:
            if fit.weight > NEGLIGIBLE:
                stiffness, slopes = fit.given_trap.stiffness(omega)
                response = 1 / (self.trap + stiffness)
                errors = np.array([(slopes / stiffness).real, (slopes * response**2).imag / response.imag])
                variances += fit.weight * (errors**2).sum(axis=1)
        whole, measured = Z95 * np.sqrt(variances.max(axis=1))
        return float(measured if within_reach and whole > OUT_OF_REACH * measured else whole)

    @cached_property
    def omega(self) -> Floats:
        """On one grid for all records, so that their moduli can be averaged."""
        low, high = PER_DECADE * np.log10(self.within(0, math.inf))
        return 10 ** (np.arange(math.ceil(low), math.floor(high + 1e-9) + 1) / PER_DECADE)

    def moduli(self, fitted: Fluid | None) -> Moduli | None:
        """`None` without the radius, or if the record determines them nowhere."""
        if (scale := self.conditions.drag_per_viscosity) is None or not len(self.omega):
            return None
        storage, loss, size, tangent = self.bands(self.omega)
        kept = span_of(storage.known | loss.known)
        if not len(omega := self.omega[kept]):
            return None
        time = 1 / omega[::-1]
        creep = self.creep(time)
        lasting = span_of(creep.known)
        return Moduli(
            omega,
            storage[kept].times(1 / scale),
            loss[kept].times(1 / scale),
            size[kept].times(1 / (scale * omega)),
            time[lasting],
            creep[lasting].times(scale),
            fitted and FluidCurves.of(fitted, omega, time[lasting]),
            () if storage.known.any() else (NO_ELASTICITY,),
            tangent[kept],
        )

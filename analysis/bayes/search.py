"""Finding each candidate's peak, and choosing among the candidates."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..conditions import Calibration
from ..models.base import FluidModel, Rank
from ..models.catalogue import CONTINUOUS, ModelChoice
from ..models.maxwell import MOST_MODES, Maxwell
from ..models.plateau import WithPlateau
from ..summary.record_summary import S
from .fast_motion import as_fast_mode
from .posterior import Candidate, Part, Peak, Posterior, Start
from .problem import NothingToFit, Problem
from .rig import Wander
from .sluggishness import is_to_blame, with_both_readings

ROTATION_DEVIATIONS = 3.0
DOUBT = 0.05
"""A model, or a plateau, is reported only when the simpler fluids are together less probable than this."""
IN_THE_RUNNING = 6.0
"""A model's further variants are tried unless its first lies this far below the best in log evidence, or twice
as far where the best is itself continuous."""


@dataclass(frozen=True, eq=False)
class Comparison:
    peaks: tuple[Peak, ...]
    rotation: float = 0.0

    @cached_property
    def weights(self) -> dict[Peak, float]:
        weights = np.array([peak.log_weight for peak in self.peaks])
        weights = np.exp(weights - weights.max())
        sluggish = np.array([peak.candidate.sluggish for peak in self.peaks])
        if sluggish.any() and self.peaks[int((weights * ~sluggish).argmax())].model.rank > Rank.NEWTONIAN:
            weights = with_both_readings(weights, sluggish)
        return dict(zip(self.peaks, (weights / weights.sum()).tolist(), strict=True))

    def probability(self, test: Callable[[Peak], bool]) -> float:
        return sum(weight for peak, weight in self.weights.items() if test(peak))

    @property
    def probabilities(self) -> dict[str, float]:
        totals: dict[str, float] = {}
        for peak, weight in self.weights.items():
            totals[peak.candidate.name] = totals.get(peak.candidate.name, 0.0) + weight
        return totals

    @cached_property
    def chosen(self) -> Peak:
        plain = tuple(peak for peak in self.peaks if not peak.candidate.sluggish)
        if len(plain) < len(self.peaks) and not is_to_blame(best(self.peaks), best(plain)):
            return Comparison(plain).chosen
        # A slow enough mode passes for a plateau, so only the plainest gel is preferred for its simplicity.
        is_gel = self.probability(lambda peak: peak.model.has_plateau) > 0.5
        peaks = [p for p in self.peaks if is_gel or not p.model.has_plateau or p.model.rank is Rank.KELVIN_VOIGT]
        rank = next(r for r in Rank if sum(self.weights[peak] for peak in peaks if peak.model.rank <= r) >= DOUBT)
        peaks = [peak for peak in peaks if peak.model.rank is rank]
        if sum(self.weights[peak] for peak in peaks if not peak.model.has_plateau) >= DOUBT:
            peaks = [peak for peak in peaks if not peak.model.has_plateau]
        totals: Counter[str] = Counter()
        for peak in peaks:
            totals.update({peak.model.name: self.weights[peak]})
        return max(peaks, key=lambda peak: (totals[peak.model.name], peak.log_weight))


def best(peaks: "list[Peak] | tuple[Peak, ...]") -> Peak:
    return max(peaks, key=lambda peak: peak.log_weight)


def newtonian_peak(problem: Problem) -> Peak:
    summary, energy = problem.summary, problem.conditions.thermal_energy
    posterior, variances = Posterior(problem, Candidate(Maxwell(0))), np.diag(summary.covariance)
    drag = np.log([energy / (problem.rate * summary.half_steps.mean())])
    diffusing: Start = {Part.FLUID: drag, Part.STIFFNESS: np.log(energy / variances)}
    peak = posterior.refined(diffusing)
    if peak.cost < math.inf and (summary.half_steps < 0.5 * variances).all():
        return peak
    # Noise and not diffusion may be what sets the step between frames.
    noisy = {**diffusing, Part.FLUID: drag + 3, Part.NOISE: 0.9 * summary.half_steps / problem.unit}
    return min(peak, posterior.refined(noisy), key=lambda one: one.cost)


def _starts(model: FluidModel, simpler: Peak) -> list[Start]:
    # A fluid that is too simple pushes these two to their extremes.
    kept = {part: values for part, values in simpler.parts.items() if part not in (Part.DUTY, Part.INERTIA, Part.DRIVE)}
    return [{**kept, Part.FLUID: theta} for theta in model.starts(simpler.ladder, simpler.problem.span)]


def _after(simpler: Peak, model: FluidModel) -> Peak:
    """With a plateau, and with wander, if the simpler fit has them."""
    model = WithPlateau(model) if simpler.model.has_plateau else model
    return Posterior(simpler.problem, replace(simpler.candidate, model=model)).best_of(_starts(model, simpler))


def _twin(peak: Peak, *more: Start) -> Peak:
    """With wander if it has none, and without if it has."""
    problem, start = peak.problem, Wander(peak.problem.summary, peak.problem.rate, peak.problem.unit).start()
    posterior = Posterior(problem, replace(peak.candidate, wander=not peak.candidate.wander))
    return posterior.best_of([{**peak.parts, Part.WANDER: start}, *more])


def _simplest(problem: Problem, rough: Peak, plateau: bool) -> Peak:
    """`rough` is the Newtonian fit without calibrations."""
    if not plateau:
        return newtonian_peak(problem) if problem.conditions.calibrations else rough.refitted(problem)
    held = np.exp(rough.parts[Part.STIFFNESS])
    traps = [problem.conditions.stiffness_of(axis) for axis in range(len(held))]
    traps = held / 2 if None in traps else np.array(traps) + 1e-9 * held
    fluid = np.append(rough.parts[Part.FLUID], math.log(max((held - traps).mean(), 0.1 * held.mean())))
    start = {**rough.parts, Part.FLUID: fluid, Part.STIFFNESS: np.log(traps)}
    return Posterior(problem, Candidate(WithPlateau(Maxwell(0)))).refined(start)


def _with_modes(plain: Peak, modes: int | None, fast: list[Start]) -> list[Peak]:
    """Add modes up to the number asked for or, without one, for as long as the last one helped."""
    peaks = [plain, _twin(plain)]
    for n in range(1, (MOST_MODES if modes is None else modes) + 1):
        plain, wandering = peaks[-2:]
        richer = _after(plain, Maxwell(n))
        if n == 1 and fast:
            richer = best([richer, richer.posterior.best_of(fast)])
        more = _starts(richer.model, wandering) if wandering.log_weight > plain.log_weight else []
        peaks += [richer, _twin(richer, *more)]
        if modes is None and best(peaks) not in peaks[-2:]:
            break
    return peaks if modes is None else peaks[-2:]


def _continuous(simpler: Peak, choice: ModelChoice, rivals: list[Peak]) -> Iterator[Peak]:
    families = [family for name, family in CONTINUOUS.items() if choice.allows(name)]
    groups = [variants for family in families for variants in family(simpler.ladder, simpler.problem.span)]
    firsts = [_after(simpler, variants[0]) for variants in groups]
    # A few modes may need the wander only because they are too few, or have hidden it.
    twin = _twin(leader := best(firsts))
    if twin.log_weight > leader.log_weight:
        firsts, twin = [twin if peak is leader else _twin(peak) for peak in firsts], leader
    yield from (*firsts, twin)
    leader = best([*firsts, *rivals])
    for first, variants in zip(firsts, groups, strict=True):
        if first.log_weight > leader.log_weight - IN_THE_RUNNING * (1 + leader.model.is_continuous):
            yield from (_after(first, model) for model in variants[1:])


def _sluggish_twin(peak: Peak) -> Peak:
    sizes = [[0.7, *[size] * peak.problem.summary.axes] for size in (0.0, 0.3)]
    posterior = Posterior(peak.problem, replace(peak.candidate, sluggish=True))
    return posterior.best_of([{**peak.parts, Part.SLUGGISHNESS: np.array(start)} for start in sizes])


def _with_sluggishness(plain: Comparison, choice: ModelChoice, rough: Peak) -> Comparison:
    """Free beads come from any tracker, and unless its noise is known to be white, it may be sluggish."""
    problem = plain.chosen.problem
    if (
        problem.conditions.has_trap
        or Calibration.NOISE in problem.conditions.calibrations
        or problem.rig.low_pass_top
        # A sluggish error would stand in for the flanks of a resonance, and take a part of the fluid with them.
        or problem.rig.resonances
    ):
        return plain
    leader = best(plain.peaks)
    if leader.model.rank is Rank.NEWTONIAN and not leader.candidate.wander:
        twin = _sluggish_twin(leader)
        if twin.log_weight < leader.log_weight:
            return Comparison((*plain.peaks, twin))
    return Comparison(plain.peaks + _explore(problem, choice, rough, sluggish=True))


def _explore(problem: Problem, choice: ModelChoice, rough: Peak, sluggish: bool = False) -> tuple[Peak, ...]:
    peaks: list[Peak] = []
    first_weight = -math.inf
    # Only a calibration can tell a mode that is over within a frame from noise.
    fast = as_fast_mode(rough, problem.conditions.noise) if problem.conditions.calibrations else []
    for plateau in choice.plateaus(problem.knows_trap):
        simplest = _simplest(problem, rough, plateau)
        simplest = _sluggish_twin(simplest) if sluggish else simplest
        if peaks and simplest.log_weight < first_weight and not problem.response:
            peaks += [simplest] * choice.allows(simplest.model.name)
            break
        first_weight, discrete = simplest.log_weight, _with_modes(simplest, choice.modes, [] if plateau else fast)
        peaks += [peak for peak in discrete if choice.allows(peak.model.name)]
        if choice.modes is None and (simpler := best(discrete[2:])).cost < math.inf:
            peaks += _continuous(simpler, choice, peaks.copy())
    if not any(peak.cost < math.inf for peak in peaks):
        raise NothingToFit("No model of a trapped bead fits these positions. Check the columns and the tracking.")
    return tuple(peaks)


def _misalignment(peak: Peak) -> tuple[float, float]:
    """The angle from the axes of `peak` to the trap's, and its significance in standard deviations."""
    posterior, summary, variances = peak.posterior, peak.problem.summary, peak.expected_powers
    stiffer = peak.theta.copy()
    stiffer[posterior.places[Part.STIFFNESS]] += 1e-3
    # Each frequency is weighted by how much it says about the stiffness.
    weights = (1 / posterior.expected_powers(stiffer) - 1 / variances).mean(axis=0)
    weights[0] = 0
    (xx, xy), (_, yy) = summary.powers @ (weights / summary.nodes[S])
    deviation = math.sqrt(weights**2 @ (summary.counts.mean(axis=0) * variances.prod(axis=0)))
    if not deviation > 0:
        return 0.0, 0.0
    return (math.atan2(2 * xy, xx - yy) / 2 + math.pi / 4) % (math.pi / 2) - math.pi / 4, abs(xy) / deviation


def with_inertia(problem: Problem, drag: float, stiffness: float) -> Problem:
    counts = problem.conditions.radius and problem.conditions.fluid_density
    return problem.on(replace(problem.rig, inertia=(float(drag), float(stiffness)))) if counts else problem


def compare(problem: Problem, choice: ModelChoice) -> Comparison:
    """Search from scratch, along the trap's own axes if they are measurably not the camera's."""
    conditions = problem.conditions
    rough = newtonian_peak(problem.without(*Calibration).on(replace(problem.rig, inertia=None)).thermal_only)
    problem = with_inertia(problem, rough.ladder.drag, math.exp(rough.parts[Part.STIFFNESS].mean()))
    comparison = _with_sluggishness(Comparison(_explore(problem, choice, rough)), choice, rough)
    if problem.summary.axes == 2 and conditions.has_trap:
        angle, significance = _misalignment(comparison.chosen)
        if significance > ROTATION_DEVIATIONS:
            comparison = followed(Comparison(_explore(problem.rotated(angle), choice, rough), angle), problem)
    return comparison


def followed(comparison: Comparison, problem: Problem) -> Comparison:
    """The same peaks after the record has grown a little. Those that were out of the running are left out."""
    angle, chosen = comparison.rotation, comparison.chosen
    if angle:
        angle += _misalignment(replace(chosen, posterior=Posterior(problem.rotated(angle), chosen.candidate)))[0]
        problem = problem.rotated(angle)
    peaks = [peak for peak in comparison.peaks if peak.log_weight > chosen.log_weight - 12]
    # The others need only their evidence, not their parameters.
    return Comparison(tuple(peak.refitted(problem, 1e-3 if peak is chosen else 0.03) for peak in peaks), angle)

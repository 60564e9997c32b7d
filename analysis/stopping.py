"""When a measurement has run long enough, and when waiting will not help."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

from .digits import format_number
from .errors import AnalysisError
from .notices import Caveat, Effect
from .result import Z95, Result
from .roles import Role, role_of

GUARD_DEBORAH = 0.02
SHORTEST_WATCH = 20.0
"""Seconds. A mode that relaxes in 2 s can pass for none until then, however precise the viscosity looks."""
WATCH_WITH_WANDER = 90.0
"""Once there is slow motion, it takes this long to show that it is drift and not such a mode."""
LONGEST_DOUBT = 300.0
"""Seconds after which what has not been settled no longer holds up the stop: a hint of a further mode, drift that looks
like one, or a solvent that acts between two frames."""
FIRST_HINT, FURTHER_HINT = 0.13, 0.35
"""The probability of a richer fluid than a Newtonian, or than a Jeffreys one, that counts as a hint. Without
data, the priors give 0.3 and 0.5."""
PATIENCE = 10.0
"""Seconds of a bead that does not move before the run is given up."""
LONGEST_RUN = 24 * 3600.0
FASTEST_RESOLVED = 1.5
"""λΔt beyond which a mode is over within a frame, and the solvent's viscosity with it."""


@dataclass(frozen=True)
class StoppingRule:
    """Stop when the fluid is known to ±`precision`, or, if `deborah` is given, when De_OT falls to it.

    For a fluid with a few parameters that means each of them. For any other it means |G*| all through `band`, in rad/s.
    """

    precision: float = 0.05
    deborah: float | None = None
    band: tuple[float, float] = (10.0, 100.0)

    def __post_init__(self) -> None:
        if not 0 < self.band[0] <= self.band[1] < math.inf:
            raise AnalysisError("The band to wait for needs two positive frequencies, the lower one first.")
        if not 0 < self.precision < 1:
            raise AnalysisError(f"The precision must lie between 0% and 100%, not {self.precision:.0%}.")
        if self.deborah is not None and not 0 < self.deborah < 1:
            raise AnalysisError(f"The Deborah number to stop at must lie between 0 and 1, not {self.deborah:g}.")


class Outlook(StrEnum):
    WAIT = "wait"
    DONE = "done"
    HOPELESS = "hopeless"


@dataclass(frozen=True)
class Verdict:
    outlook: Outlook
    message: str
    progress: float = 0.0
    time_left: float | None = None
    precision: float | None = None
    """Of the fluid's least certain parameter, or of |G*| where it is least certain within the rule's band."""
    deborah: float | None = None
    deborah_is_lower_bound: bool = False
    window_position: float | None = None
    """T_a: where the slowest mode lies between one frame (0) and the duration (1), on a log scale."""


def awaited(names: list[str], fastest_decay: float) -> list[str]:
    """The parameters that the rule waits for: the fluid's, but for a solvent that acts only between two frames."""
    roles = {Role.ZERO_SHEAR, Role.POLYMER, Role.RELAXATION_TIME, Role.SOLVENT}
    return [
        name
        for name in names
        if role_of(name) in roles - ({Role.SOLVENT} if fastest_decay > FASTEST_RESOLVED else set())
    ]


def _waits_for_moduli(result: Result) -> bool:
    """Where drift and a further mode stay alike, the parameters would never be known."""
    stalled = result.viscoelastic and result.warning(Caveat.DRIFT_OR_VISCOELASTIC) and result.duration > LONGEST_DOUBT
    return bool(stalled) or not result.has_few_parameters


def _goal(result: Result, rule: StoppingRule, fastest_decay: float) -> tuple[str, float | None]:
    """What the rule waits for, and how well it is known. Errors that no longer record would shrink are left out."""
    if result.posterior and _waits_for_moduli(result):
        low, high = result.posterior.within(*rule.band)
        return f"|G*| from {format_number(low)} to {format_number(high)} rad/s", result.posterior.precision(low, high)
    # Where a weak plateau may explain the stiffness, the zero-shear viscosity has no upper limit to wait for.
    open_ended = result.with_role(Role.PLATEAU) and result.with_role(Role.SOLVENT)
    names = awaited(list(result.parameters), 0.0 if open_ended and not result.viscoelastic else fastest_decay)
    estimates = [result.parameters[name] for name in names if not (open_ended and role_of(name) is Role.ZERO_SHEAR)]
    if any(estimate.precision is None for estimate in estimates):
        return "the fluid", None
    gain = Z95 * 2 * result.conditions.gain_uncertainty
    one_sided = result.warning(Caveat.FAST_MOTION) is not None
    widths = [
        math.log((e.high or 1) / (e.value or 1)) if one_sided else math.asinh(e.precision or 0) for e in estimates
    ]
    squares = [width**2 - gain**2 * (e.unit != "s") for width, e in zip(widths, estimates, strict=True)]
    return "the fluid", math.sinh(math.sqrt(max(*squares, 0.0)))


def _needs(result: Result, rule: StoppingRule, goal: str, precision: float | None, elapsed: float) -> dict[str, float]:
    """The measuring time that each condition asks for, by what it is waiting on."""
    slowest = (result.deborah or 0.0) * elapsed

    def until_deborah(target: float) -> float:
        return math.inf if result.deborah_is_lower_bound and slowest <= target * elapsed else slowest / target

    if rule.deborah is not None:
        return {f"De_OT to fall to {rule.deborah:g}": until_deborah(rule.deborah)}
    needs = {
        f"{goal} to be known to ±{rule.precision * 100:g}%": (
            math.inf if precision is None else elapsed * (precision / rule.precision) ** 2
        ),
    }
    if not _waits_for_moduli(result) and result.conditions.has_trap and not result.was_driven:
        needs["the bead to explore the trap"] = until_deborah(GUARD_DEBORAH)
    elif result.posterior and _waits_for_moduli(result):
        # In a stiff sample much of the motion is over within a frame, and its error shrinks very slowly.
        apart = result.posterior.precision(*result.posterior.within(*rule.band), within_reach=True)
        ((reason, needed),) = needs.items()
        needs[reason] = min(needed, max(LONGEST_DOUBT, elapsed * (apart / rule.precision) ** 2))
    if result.warning(Caveat.NO_RESPONSE):
        needs["the response to the drive to show"] = min(1.25 * elapsed, LONGEST_DOUBT)
    if result.model_was_chosen:
        hinted = result.has_few_parameters and result.richer_probability > (
            FURTHER_HINT if result.viscoelastic else FIRST_HINT
        )
        doubt = min(1.25 * elapsed, LONGEST_DOUBT) if hinted else 0.0
        watch = WATCH_WITH_WANDER if result.wanders and not result.was_driven else SHORTEST_WATCH
        needs["a slow relaxation to show, if there is one"] = max(watch, doubt)
    return needs


def _time_to_give_up(result: Result, needed: float) -> float:
    """A forecast is trusted early only if the slowest mode has been seen and every parameter has an interval."""
    if result.warning(Caveat.FURTHER_MODE):
        return LONGEST_RUN  # Such a hint either grows into a mode or fades.
    if needed < math.inf and not (result.deborah_is_lower_bound and result.has_few_parameters):
        return LONGEST_DOUBT
    return 3600.0 if result.deborah_is_lower_bound or result.wanders else LONGEST_RUN


def judge(result: Result | None, rule: StoppingRule) -> Verdict:
    if result is None:
        return Verdict(Outlook.WAIT, "Waiting for the first positions.")
    elapsed, stuck = result.samples / result.rate, result.correction(Effect.STUCK)
    if notice := result.stuck_notice or result.warning(Caveat.NONLINEAR, Caveat.DRIVE_MISSING):
        stuck_for = stuck.size if stuck else elapsed
        return Verdict(Outlook.HOPELESS if stuck_for >= PATIENCE else Outlook.WAIT, notice.message)
    if result.model == "undetermined" and (notice := result.warning(Caveat.JOLTED)):
        # A knock fades as the record grows, but the steps of a stage go on.
        return Verdict(Outlook.HOPELESS if elapsed >= LONGEST_DOUBT else Outlook.WAIT, notice.message)
    elapsed -= stuck.size if stuck else 0.0
    fastest = max((max(axis.rates) for axis in result.axes), default=0.0) / result.rate
    goal, precision = _goal(result, rule, fastest)
    reason, needed = max(_needs(result, rule, goal, precision, elapsed).items(), key=lambda need: need[1])
    frames = elapsed * result.rate
    too_stiff = result.model == "newtonian" and fastest > FASTEST_RESOLVED and needed > LONGEST_DOUBT
    advice = " The trap relaxes within a frame: a higher rate or less laser power would be much quicker." * too_stiff
    verdict = Verdict(
        Outlook.WAIT,
        f"Waiting for {reason}.{advice}",
        progress=min(elapsed / needed, 1.0),
        time_left=max(needed - elapsed, 0.0) if needed < math.inf else None,
        precision=precision,
        deborah=result.deborah,
        deborah_is_lower_bound=result.deborah_is_lower_bound,
        window_position=math.log(result.deborah * frames) / math.log(frames) if result.deborah else None,
    )
    if needed <= elapsed and (precision is not None or rule.deborah is not None):
        reached = (
            f"De_OT has fallen to {rule.deborah:g}."
            if rule.deborah
            else f"{goal[0].upper()}{goal[1:]} is known to ±{precision:.1%}."
        )
        skipped = result.has_few_parameters and fastest > FASTEST_RESOLVED and bool(result.with_role(Role.SOLVENT))
        skipped = not rule.deborah and (skipped or (precision or 0.0) > rule.precision)
        return replace(verdict, outlook=Outlook.DONE, message=reached + " The solvent needs a faster camera." * skipped)
    if needed > LONGEST_RUN and elapsed >= _time_to_give_up(result, needed):
        text = f"It would take more than a day for {reason}. "
        text += advice.strip() or "A stiffer trap, less drift or a looser target would help."
        return replace(verdict, outlook=Outlook.HOPELESS, message=text)
    return verdict

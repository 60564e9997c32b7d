"""What a fit has to tell its user: its band, what was corrected, and what to beware of."""

import math
from collections.abc import Hashable, Iterator

import numpy as np

from ..digits import format_number
from ..fluid import drag_per_viscosity
from ..model import AxisModel
from ..notices import Caveat, Correction, Effect, Notice
from ..result import Estimate, Goodness
from ..roles import STIFFNESSES
from ..summary.record_summary import BLOCK
from ..trajectory import Floats
from .equilibrium import drive_is_suspect
from .goodness import shows_motion
from .posterior import Part, Peak
from .rig import Resonance

LEAST_JOLTED, MOST_JOLTED = 0.01, 0.3
CYCLES_OF_SLOW_MOTION = 3
TEMPERATURE_ASSUMED = Notice(Caveat.TEMPERATURE_ASSUMED, "No temperature was given, so 22 °C was used.")


def band(peak: Peak) -> tuple[float, float]:
    """From one cycle in the record, or from where thermal motion outweighs the wander, to the highest fitted."""
    summary, rate, rig = peak.problem.summary, peak.problem.rate, peak.problem.rig
    drowned = (2 * peak.powers_of(Part.WANDER) > peak.expected_powers).all(axis=0)
    lowest = float(summary.omegas[drowned].max(initial=rig.high_pass_bottom or 2 * math.pi / summary.span))
    return lowest * rate, min(rig.low_pass_top or math.pi, math.pi) * rate


def variances_of(peak: Peak, *parts: Hashable) -> Floats:
    """What these terms add to each axis's variance about a straight line."""
    summary = peak.problem.summary
    power = sum(peak.powers_of(part) for part in parts) * summary.counts * summary.nodes[BLOCK]
    # A faint resonance's flanks are free in sign.
    return power[:, 1:].sum(axis=1).clip(0) / summary.span


def _rig_corrections(peak: Peak) -> Iterator[Correction]:
    problem, rig = peak.problem, peak.problem.rig
    if peak.candidate.wander:
        size = math.sqrt(variances_of(peak, Part.WANDER).sum())
        what = "The trap's centre wandered" if problem.conditions.has_trap else "An uneven flow carried the beads"
        yield Correction(Effect.WANDER, size, "m", f"{what} by about {format_number(size * 1e9, 2)} nm.")
    if rig.swing:
        size, hertz = math.sqrt(2 * variances_of(peak, Part.SWING).sum()), rig.swing[0] * problem.rate / (2 * math.pi)
        swing = f"{format_number(size * 1e9, 2)} nm at {format_number(hertz, 2)} Hz"
        yield Correction(Effect.LINE, size, "m", f"A slow swing of {swing} was fitted beside the fluid.")
    for number in range(len(rig.resonances)):
        size = math.sqrt(variances_of(peak, number).sum())
        hertz = Resonance.frequency(peak.parts[number]) * problem.rate / (2 * math.pi)
        resonance = f"{format_number(size * 1e9, 2)} nm near {format_number(hertz)} Hz"
        text = f"A resonance of the rig, {resonance}, was fitted beside the fluid."
        yield Correction(Effect.RESONANCE, size, "m", text)
    if peak.candidate.sluggish:
        frames = math.exp(peak.parts[Part.SLUGGISHNESS][0])
        error = f"an error that lasts {format_number(frames, 2)} frames"
        text = f"The tracker seems sluggish, so {error} was fitted beside the fluid."
        yield Correction(Effect.SLUGGISHNESS, frames / problem.rate, "s", text)
    if rig.low_pass_top:
        top = band(peak)[1]
        limit = f"up to {format_number(top)} rad/s"
        text = f"The positions look smoothed or filtered, so a filter was fitted with them, {limit}."
        yield Correction(Effect.FILTER, top, "rad/s", text)
    if rig.high_pass_bottom:
        bottom = rig.high_pass_bottom * problem.rate
        text = f"The positions look detrended or high-pass filtered, so they were fitted from {bottom:.3g} rad/s on."
        yield Correction(Effect.DETRENDING, bottom, "rad/s", text)
    size = -float(np.average(problem.inertia.in_bulk, weights=problem.summary.counts[0])) if problem.inertia else 0.0
    if size > 1e-3:
        text = f"Inertia lowers the spectrum by up to {size:.1%}. A wall may screen it, so its strength was left open."
        yield Correction(Effect.INERTIA, size, "", text)


def corrections(peak: Peak, axes: tuple[AxisModel, ...], rotation: float) -> Iterator[Correction]:
    summary, rate, conditions = peak.problem.summary, peak.problem.rate, peak.problem.conditions
    findings = summary.findings
    noise = float(np.mean([axis.noise_variance for axis in axes]))
    if conditions.exposure is None:
        white = "+" * (noise >= 0) + format_number(noise * 1e18)
        text = f"The exposure is not known, so blur and noise were fitted as one white term, {white} nm²."
        yield Correction(Effect.BLUR_AND_NOISE, noise, "m2", text)
    else:
        if conditions.exposure:
            share = axes[0].exposure * rate
            yield Correction(
                Effect.EXPOSURE, axes[0].exposure, "s", f"Blur from exposing for {share:.0%} of each frame."
            )
        if noise > 0:
            yield Correction(
                Effect.NOISE, math.sqrt(noise), "m", f"Tracking noise of {format_number(math.sqrt(noise) * 1e9)} nm."
            )
    if missing := summary.frames - summary.samples:
        yield Correction(Effect.GAPS, missing, "frames", f"{missing:,} frames without a position were treated as gaps.")
    yield from findings.made_up()
    if findings.glitches:
        text = f"{findings.glitches:,} glitches of up to {findings.largest_glitch * 1e9:,.0f} nm were treated as gaps."
        yield Correction(Effect.GLITCHES, findings.glitches, "frames", text)
    if findings.stuck:
        text = f"{format_number(findings.stuck / rate)} s during which the bead was stuck were left out."
        yield Correction(Effect.STUCK, findings.stuck / rate, "s", text)
    if findings.sparse:
        text = f"{findings.sparse:,} positions were left out, from stretches where nearly all frames are missing."
        yield Correction(Effect.SPARSE, findings.sparse, "frames", text)
    for line in findings.lines:
        amplitude = math.sqrt(line.power / summary.samples)
        where = f"{line.frequency * rate:.4g} Hz{_mains(line.frequency, rate)}"
        text = f"A line of {format_number(amplitude * 1e9, 2)} nm at {where} was removed."
        yield Correction(Effect.LINE, amplitude, "m", text)
    expected = peak.expected_powers
    speed = float(np.linalg.norm(summary.slope))
    # A line of slope v puts v N^1.5 / √12 into the first coefficient.
    if speed**2 * summary.span**3 / 12 > 12 * summary.nodes[BLOCK, 0] * expected[:, 0].max():
        yield Correction(
            Effect.DRIFT,
            speed * rate,
            "m/s",
            f"A linear drift of {format_number(speed * rate * 1e9)} nm/s was removed.",
        )
    yield from _rig_corrections(peak)
    if rotation:
        text = f"The trap's axes are turned by {math.degrees(rotation):.1f}°; the stiffnesses are along them."
        yield Correction(Effect.ROTATION, rotation, "rad", text)
    if conditions.radius and conditions.height and conditions.drag_per_viscosity:
        excess = conditions.drag_per_viscosity / (6 * math.pi * conditions.radius) - 1
        yield Correction(Effect.FAXEN, excess, "", f"The wall adds {excess:.1%} to the drag (Faxén).")


def _mains(frequency: float, rate: float) -> str:
    """Names the mains harmonic that a line is the alias of."""
    for harmonic in sorted(mains * n for mains in (50, 60) for n in range(1, 5)):
        if abs(abs((harmonic / rate + 0.5) % 1 - 0.5) - frequency) * rate < 0.002 * harmonic + rate / 4096:
            return " (mains)" if harmonic <= rate / 2 else f" (probably an alias of mains at {harmonic} Hz)"
    return ""


def _seems_driven(peak: Peak) -> bool:
    """Lines of a few cycles cannot be told from a slow relaxation, and where there are many there may be those too."""
    summary, rate = peak.problem.summary, peak.problem.rate
    slow = [line for line in summary.findings.lines if line.frequency * rate < 10 and not _mains(line.frequency, rate)]
    variance = sum(line.power for line in slow) / summary.samples / 2
    return len(slow) >= 3 and variance > 0.3 * np.diag(summary.covariance).min() and not peak.problem.response


def jolted_share(peak: Peak) -> float:
    """The slow motion from knocks over that from heat: the ratio of the squared distances that each would diffuse."""
    problem, jolts = peak.problem, peak.problem.summary.findings.jolts
    if not jolts.jumps:
        return 0.0
    duration = problem.summary.samples / problem.rate
    omega = min(CYCLES_OF_SLOW_MOTION * 2 * math.pi / duration, problem.rate)
    drag = float(peak.ladder.stiffness(np.array([omega]))[0].imag[0]) / omega
    # While the bead is held off centre, the fluid slides past it.
    slides = math.exp(peak.parts[Part.STIFFNESS].mean()) / drag / problem.rate
    # A slow push passes for a relaxation, so a fit that has none is free of it.
    pushes = max(jolts.pushes, jolts.slow_pushes * (peak.model.name != "newtonian"))
    share = (jolts.jumps + pushes * slides**2) * drag / (2 * problem.conditions.thermal_energy * duration)
    return share * (share > LEAST_JOLTED)


def refusal(peak: Peak, is_linear: bool, noise: float | None) -> Notice | None:
    """Why the fit says nothing of the fluid, if so. `noise` is the one that was given."""
    if not is_linear:
        text = "The bead answers the drive with harmonics, so the trap or the fluid is not linear."
        return Notice(Caveat.NONLINEAR, f"{text} Drive it more gently.")
    if drive_is_suspect(peak):
        text = "The bead moves along the drive more than the drive's record explains, so no number can be trusted."
        return Notice(
            Caveat.DRIVE_MISSING, f"{text} Check that record for gaps and for a sensor that reached its limit."
        )
    if _seems_driven(peak):
        text = "The record holds several slow tones, as a driven one does, and slower ones would pass for the fluid."
        advice = "Give the drive's column in its true unit, or a reference bead, or turn the drive off."
        return Notice(Caveat.DRIVE_MISSING, f"{text} {advice}")
    if jolted_share(peak) > MOST_JOLTED:
        text = "The bead was jolted, as by knocks or by a stage that steps, and its way back would pass for the fluid."
        advice = "Analyse a quiet stretch, or give the stage's motion as a column or by a reference bead."
        return Notice(Caveat.JOLTED, f"{text} {advice}")
    if noise != 0 and not shows_motion(peak):
        text = "The positions show only noise: the bead is stuck, or the camera is too slow for this trap or gel."
        return Notice(Caveat.NO_MOTION, text)
    return None


def may_be_stuck(peak: Peak, parameters: dict[str, Estimate]) -> bool:
    """A stuck bead's tracking errors may last some frames, and then look like a very stiff trap in a thick fluid."""
    problem, conditions = peak.problem, peak.problem.conditions
    lows = [estimate.low or 0.0 for name, estimate in parameters.items() if name in STIFFNESSES]
    is_thick = peak.ladder.drag > 10 * 1e-3 * (conditions.drag_per_viscosity or drag_per_viscosity(1e-6, None))
    is_vouched_for = conditions.calibrations or conditions.noise == 0 or problem.response
    return min(lows, default=0.0) > conditions.thermal_energy / 3e-9**2 and is_thick and not is_vouched_for


def warnings(peak: Peak, parameters: dict[str, Estimate], fit: Goodness, deborah: float) -> Iterator[Notice]:
    summary, conditions = peak.problem.summary, peak.problem.conditions
    if notice := summary.findings.losses.notice(summary.samples):
        yield notice
    if summary.findings.stuck:
        code = Caveat.STUCK if summary.findings.stuck_now else Caveat.WAS_STUCK
        yield Notice(code, "The bead stuck during the record. Only the time when it moved freely was used.")
    if jolted := jolted_share(peak):
        text = f"The bead was jolted, or began off centre, which adds {jolted:.0%} to its slow motion."
        yield Notice(Caveat.JOLTED, f"{text} The limits were widened for that.")
    if unsteady := summary.findings.activity.notice(peak.problem.rate):
        yield unsteady
    if peak.problem.rig.misfit and fit.misfit > 0.02:
        text = f"The model misses the spectrum by {fit.misfit:.0%}, so the limits were widened."
        yield Notice(Caveat.POOR_FIT, f"{text} Look at the spectrum, and at whether the sample changed.")
    variances, steps = np.diag(summary.covariance), summary.half_steps
    stiffnesses = [e for name, e in parameters.items() if name in STIFFNESSES] or [Estimate(None, None, None, "N/m")]
    lows, highs = [e.low or 0 for e in stiffnesses], [e.high or math.inf for e in stiffnesses]
    # Two variances can be compared once each holds a hundred independent excursions.
    ratio = max(variances.max() / variances.min() * (deborah < 0.01), steps.max() / steps.min())
    if stretch := peak.problem.rig.stretch:
        text = (
            f"y shows {math.exp(stretch):.3g} times the motion of x in the same fluid, so the limits span both scales."
        )
        yield Notice(Caveat.AXES_DISAGREE, f"{text} Check the unit, the binning and the tracking of each axis.")
    elif ratio > 3 or max(lows) > 3 * min(highs):
        ratio = max(ratio, variances.max() / variances.min())
        raw = variances + (summary.slope * summary.span) ** 2 / 12
        drifting = f" ({raw.max() / raw.min():.1f}-fold with their drift)" * bool(raw.max() / raw.min() > 1.2 * ratio)
        text = f"x and y disagree {ratio:.1f}-fold in variance{drifting}, more than an elliptical trap explains."
        yield Notice(
            Caveat.AXES_DISAGREE, f"{text} Check the tracking, the trap's alignment, and for drift along one axis."
        )
    viscosity = parameters.get("viscosity")
    if viscosity and viscosity.high and viscosity.high < 1e-4:
        text = "At the frame rate, scale and radius that were given, the fluid is thinner than any common liquid."
        yield Notice(Caveat.IMPLAUSIBLE, f"{text} Check those three.")
    if conditions.temperature is None:
        yield TEMPERATURE_ASSUMED

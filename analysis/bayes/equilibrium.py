"""What a driven fit says of its drive, and whether heat alone moves the bead."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc, chdtri, fdtrc

from ..digits import format_number
from ..drive.findings import DriveFindings, Equilibrium, State
from ..ladder import ABSENT
from ..notices import Caveat, Correction, Effect, Notice
from ..result import Z95
from ..summary.record_summary import S
from ..trajectory import Floats, Mover
from .posterior import Part, Peak
from .response import BEYOND_ANY_CAMERA, DELAY, DELIBERATE, GAINS

NEEDS_DRIVE = Equilibrium(
    reason="Passive motion cannot tell activity from elasticity. Driving the stage or the trap would settle it."
)
NEEDS_RESPONSE = Equilibrium(reason="The response could not be measured. A longer or stronger drive would settle it.")
NEEDS_MORE = Equilibrium(
    reason="The motion that was recorded could be the rig's own, so it was not used to measure the fluid. "
    f"A drive of over {BEYOND_ANY_CAMERA * 1e9:.0f} nm RMS would settle it."
)
NARROWEST_BAND = 5.0
"""The ratio of frequencies over which the response must be known before a sample is called passive."""
CLEAR_EXCESS = 1.5
ONE_SIDED = 0.25
"""The ratio of the responses' χ² below which the drive runs along one axis."""
BORROWED_ENERGY = 2.5
"""In kB T. Both axes share the fluid, so an excess along one can make the other seem this hot."""
MOST_WANDER = 25e-9
"""Of a rig, in m/√s."""
HARMLESS_DISTORTION = 0.01
"""Harmonics as strong as what this relative change in the stiffness would do."""
NAMES = {Mover.STAGE: "stage", Mover.TRAP: "trap", Mover.REFERENCE: "reference bead"}


def _unfitted_share(peak: Peak, row: int) -> tuple[float, float]:
    """Its value and its standard deviation, were it fitted too."""
    misses, rows = peak.posterior.response_misses(peak.theta)
    shared = rows[:-2] @ rows[row]
    variance = 1 / max(rows[row] @ rows[row] - shared @ peak.covariance @ shared, 1e-12)
    return float(-variance * rows[row] @ misses), math.sqrt(variance)


def fast_doubt(peak: Peak) -> float:
    """The most compliance, in m/N, that could be over within a frame, as far as the response can tell."""
    if peak.problem.response is None:
        return math.inf
    value, deviation = _unfitted_share(peak, -2)
    share = max(value, 0.0) + Z95 * deviation
    return share / (1 - share) / math.exp(peak.parts[Part.STIFFNESS].min()) if share < 1 else math.inf


def plateau_doubt(peak: Peak) -> float:
    """The most of the trap's stiffness that could be the sample's own, as far as the response can tell."""
    if peak.problem.response is None:
        return 1.0
    if peak.model.has_plateau:
        return 0.0
    return min(Z95 * _unfitted_share(peak, -1)[1], 1.0)


def _is_linear(peak: Peak) -> bool:
    problem, driving, harmless = peak.problem, peak.problem.driving, 0.0
    if driving is None or not driving.is_deliberate(problem.rate):
        return True
    found, expected = driving.distortion()
    if problem.response:
        by_stiffness = peak.posterior.response_misses(peak.theta)[1][peak.posterior.places[Part.STIFFNESS]]
        harmless = HARMLESS_DISTORTION**2 * float((by_stiffness**2).sum()) * driving.doubt
    return not (expected and chdtrc(expected, found) < 1e-4 and found - expected > harmless)


def drive_findings(peak: Peak) -> DriveFindings | None:
    if (driving := peak.problem.driving) is None:
        return None
    size, response, _ = driving.parted.sizes.tolist()
    frames = (driving.parted.delay or 0) + float(peak.parts[Part.DRIVE][DELAY]) if peak.problem.response else None
    delay = None if frames is None else frames / peak.problem.rate
    return DriveFindings(driving.parted.mover, size, response, delay, _is_linear(peak), plateau_doubt(peak) < 0.25)


def drive_corrections(peak: Peak) -> Iterator[Correction]:
    if (driving := peak.problem.driving) is None:
        return
    (size, response, shift), name = driving.parted.sizes.tolist(), NAMES[driving.parted.mover]
    if shift > 3e-9:
        text = f"Both beads drifted alike, by {shift * 1e9:,.0f} nm. That is the camera's motion, and was subtracted."
        yield Correction(Effect.CAMERA_MOTION, shift, "m", text)
    if size > 1e-9:
        text = f"The {name} moved by {size * 1e9:,.0f} nm RMS, and the bead followed with {response * 1e9:,.0f} nm."
        use = "That response was fitted with" if peak.problem.response else "That was taken out of"
        yield Correction(Effect.DRIVE, response, "m", f"{text} {use} the thermal motion.")


def drive_warnings(peak: Peak, model_was_chosen: bool) -> Iterator[Notice]:
    problem = peak.problem
    if (driving := problem.driving) is None:
        return
    parted, name = driving.parted, NAMES[driving.parted.mover]
    if parted.loose:
        seconds = format_number(parted.loose / problem.rate)
        text = f"The reference bead came loose. The {seconds} s in which it moved by itself"
        yield Notice(Caveat.REFERENCE_LOOSE, f"{text} were left out.")
    if parted.lost > 0.01 * parted.frames:
        text = f"The {name} has no position for {format_number(parted.lost / problem.rate)} s, which were left out."
        yield Notice(Caveat.DRIVE_LOST, text)
    if problem.response is None:
        if driving.doubt == math.inf and not model_was_chosen:
            text = f"The model that you named does not follow a {name} as this bead does, so its numbers are in doubt."
            yield Notice(
                Caveat.NO_RESPONSE,
                f"{text} Only the thermal motion was fitted. Try the model auto, and check the clocks.",
            )
        elif driving.doubt == math.inf:
            text = f"No fluid follows a {name} as this bead does, so only its thermal motion was fitted."
            yield Notice(Caveat.NO_RESPONSE, f"{text} Check that both were recorded on one clock.")
        elif driving.is_deliberate(problem.rate):
            text = f"The bead is not seen to follow the {name}, so only its thermal motion was fitted."
            yield Notice(Caveat.NO_RESPONSE, f"{text} Record for longer, or drive it harder.")
        return
    logs, deviations = (
        x[peak.posterior.places[Part.DRIVE]][GAINS:] for x in (peak.theta, np.sqrt(np.diag(peak.covariance)))
    )
    gain = math.exp(max((logs * (np.abs(logs) > Z95 * deviations)).tolist(), key=abs))
    if driving.in_doubt and abs(gain - 1) > 0.02:
        text = f"The {name} seems to move {gain:.3g} times as far as was recorded, so that factor was fitted."
        yield Notice(Caveat.DRIVE_SCALE, f"{text} The results go by the bead's scale, so check the pixel size.")
    if driving.doubt > 1:
        yield Notice(Caveat.POOR_FIT, "The model misses the response to the drive, so the limits were widened.")


def _without_activity(peak: Peak) -> Floats:
    calm = peak.theta.copy()
    if Part.ACTIVITY in peak.posterior.places:
        calm[peak.posterior.places[Part.ACTIVITY]][2:] = ABSENT
    return calm


def _energies(peak: Peak, low: float, high: float) -> Iterator[tuple[float, float, float, float]]:
    """By octave: the motion that is neither noise nor the rig's, over what heat alone would cause."""
    posterior, summary = peak.posterior, peak.problem.summary
    _, _, variances, slopes = posterior.evaluate(_without_activity(peak))
    of_rig = sum(peak.powers_of(part) for part in posterior.terms if part is not Part.WANDER) / peak.problem.unit
    thermal = variances - of_rig - peak.powers_of(Part.WANDER) / peak.problem.unit
    ratios = summary.own_powers / summary.nodes[S] / peak.problem.unit / (thermal + of_rig)
    slopes, covariance = slopes.reshape(-1, *variances.shape) / variances, np.linalg.inv(peak.information)
    octaves = np.floor(np.log2(summary.omegas / low))
    for octave in range(math.ceil(math.log2(high / low))):
        counts = summary.counts * (inside := (octaves == octave) & (np.arange(len(octaves)) > 0))
        if (count := counts.sum()) >= 3:
            ratio, share = (ratios * inside).sum() / count, (counts * thermal / (thermal + of_rig)).sum() / count
            slope = (slopes * counts).sum(axis=(1, 2)) / count
            sides = np.hypot(np.log(count / chdtri(count, [0.025, 0.975])), Z95 * math.sqrt(slope @ covariance @ slope))
            energies = (1 + (ratio * np.exp([0, -sides[0], sides[1]]) - 1) / share).clip(0).tolist()
            if share > 0.3:
                yield math.exp((counts * np.log(summary.omegas)).sum() / count) * peak.problem.rate, *energies


def _may_be_drift(peak: Peak) -> bool:
    """A trap or a stage that wanders pulls on the bead as a force does that lasts as long as the record."""
    place = peak.posterior.places[Part.ACTIVITY]
    (log_time, log_order, *levels), deviations = peak.theta[place], np.sqrt(np.diag(peak.covariance)[place])
    omega = max(peak.problem.response.band[0] * peak.problem.rate, 1.0) if peak.problem.response else 1.0
    force = math.exp(max(levels) - math.exp(log_order) * math.log1p((omega * math.exp(log_time)) ** 2))
    wander = force * omega**2 / math.exp(2 * peak.parts[Part.STIFFNESS].mean())
    return wander < MOST_WANDER**2 and log_time + 3 * deviations[0] > math.log(peak.problem.span.duration / 50)


def drive_is_suspect(peak: Peak) -> bool:
    """Whatever the drive's record lacks, as in gaps or out of range, pushes the bead along the drive alone."""
    if not (peak.problem.response and peak.problem.rig.activity):
        return False
    followed = np.array([values @ values for values in peak.problem.response.measured])
    if not followed.min() < ONE_SIDED * followed.max():
        return False
    summary, calm = peak.problem.summary, peak.posterior.expected_powers(_without_activity(peak))
    order = np.argsort(followed)
    excess = (peak.expected_powers / calm - 1)[order[1]]
    pushed = (excess > min(1.0, excess[1:].max() / 4)) & (np.arange(len(excess)) > 0)
    counts, sums = (
        (x * pushed).sum(axis=1)[order] for x in (summary.counts, summary.own_powers / summary.nodes[S] / calm)
    )
    across, along = sums / counts
    return bool(across < BORROWED_ENERGY and fdtrc(counts[1], counts[0], along / across) < 0.002)


def equilibrium_of(peak: Peak, is_linear: bool) -> Equilibrium:
    problem, response = peak.problem, peak.problem.response
    if not is_linear:
        return Equilibrium(reason="The response is not linear. A gentler drive would settle it.")
    if response is None:
        if problem.driving is None:
            return NEEDS_DRIVE
        if problem.driving.is_deliberate(problem.rate):
            return NEEDS_RESPONSE
        return NEEDS_MORE if problem.driving.parted.sizes[0] > DELIBERATE else NEEDS_DRIVE
    low, high = response.band
    curve = [*zip(*_energies(peak, low / 1.5, high * 1.5), strict=True)] or [()] * 4
    band = f"from {format_number(low * problem.rate)} to {high * problem.rate:.4g} rad/s"
    if drive_is_suspect(peak):
        reason = "The bead moves more than heat explains, but only along the drive, as it would if the drive's record "
        return Equilibrium(State.UNKNOWN, reason + "had errors. A drive along the other axis would settle it.", *curve)
    if problem.rig.activity and not _may_be_drift(peak):
        most = f", up to {format_number(max(curve[1]))} times as much" if curve[1] else ""
        reason = f"The bead moves more than heat explains{most}. The moduli come from its response to the drive."
        return Equilibrium(State.ACTIVE, reason, *curve)
    if high < NARROWEST_BAND * low:
        reason = "The response is known at too few frequencies. A drive with tones over two decades would settle it."
    elif problem.rig.activity or max(curve[2], default=0) > CLEAR_EXCESS:
        reason = "The slowest motion exceeds what heat explains, as it would with drift or with slow activity. "
        reason += "The same measurement in water would settle it."
    elif problem.rig.misfit or (problem.driving and problem.driving.doubt > 1):
        reason = "The model misses this record. The same measurement in water would show whether the rig is to blame."
    else:
        return Equilibrium(State.PASSIVE, f"The thermal motion matches the response {band}.", *curve)
    return Equilibrium(State.UNKNOWN, reason, *curve)

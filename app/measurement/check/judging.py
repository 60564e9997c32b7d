"""From footage to findings, each with its cure."""

import math
from collections.abc import Iterator

import numpy as np

from ....drivers import Shortfall
from ....drivers.limits import RATE_TOLERANCE
from ....tracking import Flag, usable
from ...files.recording import Track
from ...units import format_number
from ..health import FLAG_ALARMS
from .filming import Footage
from .findings import Finding, Grade
from .signals import noise_correlations, strongest_line

FEWEST_FRAMES = 50
MOST_LOST, MOST_REPEATED, MOST_CLIPPED, MOST_UNUSABLE = 0.001, 0.001, 0.01, 0.02
LONGEST_WAIT = 0.25
CLOCK_TOLERANCE, ARRIVAL_JITTER = 0.005, 0.02
MOST_CORRELATION = 0.15
"""Sensors leak a little between pixels, but never sharpen. So half as much counts as sharpening."""
MOST_FLICKER = 0.01
MOST_NOISE, MOST_VIBRATION, MOST_DRIFT = 0.05, 0.05, 0.5
"""In pixels."""


def judge(footage: Footage, shortfalls: tuple[Shortfall, ...]) -> Iterator[Finding]:
    if footage.failure:
        yield Finding("camera", Grade.FAULT, footage.failure)
    for shortfall in shortfalls:
        yield Finding(shortfall.setting, Grade.FAULT, shortfall.message)
    rows = footage.rows
    if len(rows) < FEWEST_FRAMES:
        yield Finding("frames", Grade.FAULT, f"Only {len(rows)} frames came.", "Film for longer, or at a higher rate.")
        return
    rate = Track(rows, footage.source.clock).rate or math.inf
    if all(shortfall.setting != "rate" for shortfall in shortfalls):
        yield _rate(footage, rate)
    yield from (_lost(footage), _delivery(footage, rate), _clock(footage), _repeated(footage), _filtered(footage))
    yield from (_saturation(footage), _flicker(footage, rate))
    yield from _bead(footage, rate)


def _rate(footage: Footage, rate: float) -> Finding:
    if not (stated := footage.source.rate):
        return Finding("rate", Grade.UNTESTED, f"It filmed at {rate:.5g} Hz.", "Ask for a rate to hold it to.")
    return Finding.of(
        "rate",
        abs(rate / stated - 1) > RATE_TOLERANCE,
        f"It filmed at {rate:.5g} Hz, set to {stated:.5g} Hz.",
        "Shorten the exposure, use fewer rows or 8 bits, or ask for the rate that it reaches.",
    )


def _lost(footage: Footage) -> Finding:
    expected = int(footage.rows["frame"][-1] - footage.rows["frame"][0]) + 1
    lost = expected - len(footage.rows)
    return Finding.of(
        "lost_frames",
        lost > MOST_LOST * expected,
        f"{lost:,} of {expected:,} were lost.",
        "Give the camera a port or network card of its own, close other programs, or lower the rate.",
    )


def _delivery(footage: Footage, rate: float) -> Finding:
    return Finding.of(
        "stalls",
        footage.longest_wait > LONGEST_WAIT + 2 / rate,
        f"The longest wait for a frame was {footage.longest_wait * 1e3:.0f} ms.",
        "Turn off power saving for the camera's port, check its cable, and close other programs.",
    )


def _clock(footage: Footage) -> Finding:
    if footage.source.clock != "camera":
        cure = "Frames are timed as they arrive, so a lost one may go unseen. Try the maker's own driver."
        return Finding("clock", Grade.UNTESTED, "The camera sends no timestamps.", cure)
    camera, computer = np.array(footage.arrivals).T
    if not footage.source.live or len(camera) < 6:
        return Finding("clock", Grade.UNTESTED, "The frames did not come in real time.")
    # A frame can only be late, so the promptest one of the first third is compared with that of the last.
    first, _, last = (part[(computer - camera)[part].argmin()] for part in np.array_split(np.arange(len(camera)), 3))
    span = computer[last] - computer[first]
    error, doubt = (camera[last] - camera[first]) / span - 1, ARRIVAL_JITTER / span
    return Finding.of(
        "clock",
        abs(error) > CLOCK_TOLERANCE + doubt,
        f"The camera's clock differs from the computer's by {error:+.2%} (± {doubt:.2%}).",
        "The viscosity would be off by as much. Turn off clock synchronisation (PTP) and update the driver. If the "
        "clock seems slow, the computer may be falling behind: lower the rate.",
    )


def _repeated(footage: Footage) -> Finding:
    return Finding.of(
        "repeated_frames",
        bool(np.mean(footage.repeated) > MOST_REPEATED),
        f"{sum(footage.repeated):,} frames were copies of the one before.",
        "Turn off any test image, and any mode that fills up the frame rate. Check that light reaches the camera.",
    )


def _filtered(footage: Footage) -> Finding:
    measured = [noise_correlations(np.array(clip)) for clip in footage.clips if len(clip) >= FEWEST_FRAMES]
    if not (pairs := [pair for pair in measured if pair]):
        return Finding("filtering", Grade.UNTESTED, "The pixels show too little noise.", "Use more light or more bits.")
    in_space, in_time = max((pair[0] for pair in pairs), key=abs), max(pair[1] for pair in pairs)
    kinds = {"smoothed": in_space, "sharpened": -2 * in_space, "averaged over time": in_time}
    found = " and ".join(kind for kind, size in kinds.items() if size > MOST_CORRELATION)
    return Finding.of(
        "filtering",
        bool(found),
        f"{f'The frames are {found}: noise' if found else 'Noise'} is correlated by {in_space:+.2f} between pixels "
        f"and {in_time:+.2f} between frames.",
        "Turn off noise reduction, sharpening and averaging in the maker's viewer. A colour camera always smooths.",
    )


def _saturation(footage: Footage) -> Finding:
    share = float(np.mean(np.array(footage.clipped) | (footage.rows["flags"] & Flag.SATURATED > 0)))
    cure = "Lower the exposure, the gain or the light."
    return Finding.of("saturation", share > MOST_CLIPPED, f"{share:.0%} of the frames are saturated.", cure)


def _flicker(footage: Footage, rate: float) -> Finding:
    # A bead that leaves or joins changes the brightness too, so frames are compared only with their like.
    kept = usable(footage.rows["flags"])
    kept = kept if kept.sum() >= FEWEST_FRAMES else np.ones_like(kept)
    ids, light = footage.rows["frame"][kept], np.array(footage.brightness)[kept]
    light = light / max(light.mean(), 1.0)
    wavering = float(np.std(light - np.polyval(np.polyfit(ids, light, 1), ids)))
    line = strongest_line(ids, light[:, None]) if wavering > MOST_FLICKER else None
    return Finding.of(
        "flicker",
        wavering > MOST_FLICKER,
        f"The light varies by {wavering:.2%}{f', most at {line[0] * rate:.0f} Hz' if line else ''}.",
        "Power the lamp with steady direct current, without a pulsed dimmer, and keep the room's light out.",
    )


def _bead(footage: Footage, rate: float) -> Iterator[Finding]:
    flags, pixel = footage.rows["flags"], footage.source.pixel_size
    rows = footage.rows[usable(flags)]

    def length(pixels: float) -> str:
        return f"{pixels:.2g} pixels" + (f" ({format_number(pixels * pixel * 1e9)} nm)" if pixel else "")

    distinct = flags[flags & Flag.REPEATED == 0]
    unusable = 1 - float(np.mean(usable(distinct))) if len(distinct) else 1.0
    causes = [flag for flag in FLAG_ALARMS if flag not in (Flag.SATURATED, Flag.REPEATED)]
    # A bead that is lost for a reason carries both flags, and the reason says more.
    cause = max(causes, key=lambda flag: np.count_nonzero(flags & flag) / (2 if flag is Flag.LOST else 1))
    cure = FLAG_ALARMS[cause].message
    followed = f"It was followed in {1 - unusable:.0%} of the frames."
    if len(rows) < FEWEST_FRAMES or footage.noise is None:
        yield Finding("bead", Grade.FAULT, followed, cure)
        yield from (Finding(topic, Grade.UNTESTED, "It needs a bead.") for topic in ("tracking_noise", "vibration"))
        return
    ids, positions = rows["frame"], np.stack([rows["x"], rows["y"]], axis=1)
    seconds = np.array_split(positions, max(1, min(round(len(rows) / rate), len(rows) // FEWEST_FRAMES)))
    spreads = [float(np.sqrt(second.var(axis=0).mean())) for second in seconds]
    if min(spreads) < 3 * footage.noise:
        followed += " It is stuck, which suits this check but not a measurement."
    yield Finding.of("bead", unusable > MOST_UNUSABLE, followed, cure)
    yield Finding.of(
        "tracking_noise",
        footage.noise > MOST_NOISE,
        f"A position is uncertain by {length(footage.noise)}.",
        "Use more light and less gain, and focus for the strongest contrast.",
    )
    frequency, amplitude = strongest_line(ids, positions) or (0.0, 0.0)
    yield Finding.of(
        "vibration",
        amplitude > MOST_VIBRATION,
        f"The image shakes by {length(amplitude)} at {frequency * rate:.0f} Hz." if amplitude else "None was seen.",
        "Float the table, and take fans, pumps and power supplies off it. The camera's own fan counts too.",
    )
    slope, start = np.polyfit(ids, positions, 1)
    moved = float(np.hypot(*slope) * (ids[-1] - ids[0]))
    yield Finding.of(
        "drift",
        moved > max(MOST_DRIFT, 3 * float(np.std(positions - start - np.outer(ids, slope)))),
        f"The bead moved by {length(moved)} in {(ids[-1] - ids[0]) / rate:.0f} s.",
        "Let the rig warm up, and seal the sample against flow. In a thick fluid, the bead itself wanders like this.",
    )

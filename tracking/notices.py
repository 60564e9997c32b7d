"""What the tracker has to tell its user, as pairs of a code and a message."""

from collections.abc import Iterator

NOTICEABLE, RUINOUS = 0.015, 0.15
"""Uncertainties of the gain: one that is worth a warning, and the most that the law of a codec's damage holds for."""
MANY_FLAGGED, MANY_SATURATED, MANY_NEAR = 0.05, 0.01, 0.01
LOSSES = {"second_bead": "a second bead was in or near the trap", "defocused": "the bead was out of focus"}

Warnings = Iterator[tuple[str, str]]


def background_warnings(uncertainty: float, gain: float = 1.0, at_edge: bool = False) -> Warnings:
    if at_edge and uncertainty > max(NOTICEABLE, abs(gain - 1) / 2):
        cause = "The bead is at the frame's edge, where a pattern behind it is hard to measure."
        effect = "So the size of its motion is unknown." if uncertainty >= 1 else _allowed_for("That", uncertainty)
        yield "uneven_background", f"{cause} {effect} Centre the region on the trap, or film the empty field."
    elif uncertainty >= 1:
        remedy = "Film the empty field too, or trap the bead in a cleaner place."
        yield "uneven_background", f"A pattern behind the bead is too strong to give the size of its motion. {remedy}"
    elif max(uncertainty, abs(gain - 1)) > NOTICEABLE:
        corrected = f" They read {gain:.2f} times the true ones, which is corrected." * (abs(gain - 1) > NOTICEABLE)
        remedy = "An image of the empty field gives tighter limits."
        yield "uneven_background", f"{_allowed_for('A pattern behind the bead', uncertainty)}{corrected} {remedy}"


def disagreement_warnings(uncertainty: float) -> Warnings:
    if uncertainty:
        cause = "A disagreement between the three tracking methods"
        yield "tracker_gain", f"{_allowed_for(cause, uncertainty)} Clean the optics and refocus."


def compression_warnings(uncertainty: float) -> Warnings:
    if uncertainty > RUINOUS:
        cause = "lossy compression has distorted the bead's small motion"
        yield "lossy", "The video was compressed with loss."
        yield "lossy_spoiled", f"Stiffness and viscosity cannot be determined: {cause}. Use the uncompressed original."
    else:
        yield "lossy", f"{_allowed_for('Lossy compression', uncertainty)} The uncompressed original would be better."


def masked_pattern_warnings(uncertainty: float, damage: float) -> Warnings:
    if uncertainty > max(damage, NOTICEABLE):
        yield "uneven_background", "The frames show a still pattern, from the compression or from dirt behind the bead."


def overlap_warnings(compressed: bool) -> Warnings:
    cause = "A second bead, dirt or a blotch of lossy compression" if compressed else "A second bead or dirt"
    yield "second_bead", f"{cause} overlaps this bead's image, so its positions are not used."


def departure_warnings(dropped: int = 0) -> Warnings:
    """`dropped` frames were left out when the rest were tracked anew, which only a file allows."""
    effect = (
        f"the first {dropped:,} frames are not used" if dropped else "the size of the motion is unknown. Start anew"
    )
    yield "second_bead", f"A second bead overlapped this one at first and passed for a part of it, so {effect}."


def flag_warnings(flagged: dict[str, int], unusable: int, frames: int) -> Warnings:
    """`flagged` counts frames by flag, and `unusable` those without a position that are no mere copies."""
    if unusable > MANY_FLAGGED * frames:
        cause = max(LOSSES, key=lambda name: flagged[name])
        why = LOSSES[cause] if flagged[cause] > unusable / 2 else "the bead was not in view"
        yield "flagged_frames", f"{unusable / frames:.0%} of the frames have no position, mostly because {why}."
    if flagged["saturated"] > MANY_SATURATED * frames:
        yield (
            "saturation",
            f"The bead is saturated in {flagged['saturated'] / frames:.0%} of the frames: use less light.",
        )


def reference_warnings(found: bool, lost: int, near: int, frames: int) -> Warnings:
    """`near` counts the frames that were flagged while the two beads' patterns overlapped."""
    if frames and not found:
        yield "reference_lost", "No bead was found at the place of the reference."
    elif lost > MANY_FLAGGED * frames:
        causes = "It may have come loose, gone out of focus or left the frame."
        yield "reference_lost", f"The reference bead has no position in {lost / frames:.0%} of the frames. {causes}"
    if near > MANY_NEAR * frames:
        remedy = "Choose one that is further away, or to the side of the stage's motion."
        yield "reference_near", f"The reference bead comes so near that it disturbs the trapped bead's image. {remedy}"


def _allowed_for(cause: str, uncertainty: float) -> str:
    return f"{cause} leaves the displacements uncertain by {uncertainty:.1%}, and the limits allow for that."

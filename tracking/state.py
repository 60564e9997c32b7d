"""All that carries over from one frame to the next.

It is one record, and all effort is counted in frames, never in time. So the rows do not depend on how the frames were
cut into blocks.
"""

import numpy as np

from .rows import ERROR_FIELDS

STATE = np.dtype(
    [
        ("x", "f8"),  # the node at which the bead was last seen
        ("y", "f8"),
        ("reach", "f8"),  # how far from there it is sought
        ("avoided_x", "f8"),  # a disc in which it is not
        ("avoided_y", "f8"),
        ("avoided_radius", "f8"),
        ("step", "f8"),  # how far it went between the last two frames
        ("smear", "f8"),  # the most that it may have moved during this exposure, times its wavenumber
        ("amplitude", "f8"),  # a slow mean, which follows bleaching
        ("amplitude_before", "f8"),  # in the frame before
        ("last_amplitude", "f8"),  # of the last good frame
        ("last_match", "f8"),
        ("likeness", "f8"),  # a quick mean of the match, over that of the bead as it was learned
        ("cleared", "f8"),  # the match of the last frame that was inspected
        ("change", "f8"),  # the round change in that frame
        ("noise", "f8"),  # the clutter that is new in each frame
        ("trial", "i8"),  # the frames so far that test whether clutter lasts,
        ("trial_clutter", "f8"),  # the sum of their clutter,
        ("trial_lasting", "f8"),  # and of the part that each shares with the one before
        ("jumpy_for", "i8"),  # the frames for which another jump is expected
        ("checksum", "f8"),
        ("lost_for", "i8"),
        ("cursor", "i8"),  # of the search, along its spiral
        ("verdict", "i8"),  # of the last inspection
        ("verdict_for", "i8"),
        ("ceiling", "f8"),  # the value at which pixels clip
        ("top", "f8"),  # the two highest values that the brightest pixel has had,
        ("second", "f8"),
        ("at_top", "i8"),  # and in how many frames
        ("at_second", "i8"),
        ("company", "?"),  # whether a second bead has been seen, and not yet been seen to have left
        ("dithered", "?"),  # whether noise spreads the brightest pixel over several values
        ("corrected", "?"),  # whether a background or bands have been taken out of the frames
        ("at_edge", "?"),  # whether no whole window fits
        ("stage", "i8"),  # of the work on this frame
        ("flags", "i8"),  # of this frame
        *((f"row_{name}", "f4") for name in ERROR_FIELDS),
    ],
    align=True,
)

READING = np.dtype(
    [
        (name, "f8")
        for name in (
            "window",  # its radius; NaN if the frame is not used
            "x",
            "y",
            "split_x",  # half the difference between the positions from even and from odd rows
            "split_y",
            "decoy",  # what a kernel reads that sees noise as the position does, but no motion
            "height",  # of the correlation's peak
            "oblong",  # how far that peak is from round, as (x² - y²) / 2 is for the bead seen from (x, y)
            "skew",  # and as x y is
            "curvature",  # of that peak
            "change",  # of the bead's look since it was learned
            "other_x",  # the position by the chosen method, if that is not the template
            "other_y",
        )
    ]
)
"""What a frame tells about the positions' errors. Lengths are in pixels."""

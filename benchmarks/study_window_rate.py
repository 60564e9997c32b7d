"""20 kHz in the window.

The simulated camera runs in real time for {ENDURANCE} s at 20 kHz and 64 × 64 pixels, while the window estimates, draws
and saves the positions. The camera renders its frames on the same cores, and its buffer holds 2 s of them. Lost frames
are counted from the frame numbers in the finished file.
"""

from .harness import ENDURANCE
from .study_window_endurance import endurance_rows


def run(seconds=ENDURANCE):
    yield from endurance_rows(f"20 kHz for {seconds} s with the window open", 20_000, seconds, 64, False, 0)

"""Ten minutes in the window, with video.

The simulated camera runs at 1 kHz and 128 × 128 pixels with every frame saved, while the window draws. Half-way, the
window's whole process is suspended for 5 s. Lost frames are counted from the frame numbers in the finished file. The
run needs 10 GB in the temporary folder, and deletes them.
"""

from .harness import Row, duration
from .window_probe import probe


def run(seconds=600, freeze=5):
    found, peak = probe("endurance", seconds, freeze)
    whole = found["finish"] == "duration" and found["frames"] >= 1000 * seconds
    kept = f"{found['frames']:,} at {found['rate']:.0f} Hz, {found['bytes'] / 1e9:.1f} GB"
    yield Row("frames saved", kept, f"{1000 * seconds:,}", whole)
    yield Row(f"frames lost, with a freeze of {freeze} s", str(found["lost"]), "0", whole and found["lost"] == 0)
    yield Row("frames drawn a second, before the freeze", f"{found['fps']:.0f}", "≥ 30", found["fps"] >= 30)
    yield Row("longest block, before the freeze", duration(found["block"]), "< 100 ms", found["block"] < 0.1)
    yield Row("peak memory, with the camera's process", f"{peak / 1e6:.0f} MB")

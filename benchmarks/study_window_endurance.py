"""Endurance in the window, with video.

The simulated camera runs for {ENDURANCE} s at 1 kHz and 128 × 128 pixels with every frame saved, while the window
draws. Half-way, the window's whole process is suspended for 5 s, and the drawing is watched until then. Lost frames are
counted from the frame numbers in the finished file. The run needs 1 GB a minute in the temporary folder.
"""

from .harness import ENDURANCE, Row, duration
from .window_probe import probe


def endurance_rows(case, rate, seconds, side, video, freeze):
    found, peak = probe("endurance", rate, seconds, side, video, freeze)
    whole = found["finish"] == "duration" and found["frames"] >= rate * seconds and found["lost"] == 0
    text = f"{found['frames']:,} frames saved at {found['rate']:,.0f} Hz, {found['lost']:,} lost"
    yield Row(case, f"{text}; {found['bytes'] / 1e9:.1f} GB", "none lost", whole, headline=not video)
    text = f"{found['fps']:.1f} frames a second; longest block {duration(found['block'])}"
    yield Row("drawing meanwhile", text, "≥ 30; < 100 ms", found["fps"] >= 30 and found["block"] < 0.1)
    yield Row("peak memory, with the camera's process", f"{peak / 1e6:.0f} MB")


def run(seconds=ENDURANCE, freeze=5):
    yield from endurance_rows(
        f"1 kHz with video for {seconds} s, frozen for {freeze} s", 1000, seconds, 128, True, freeze
    )

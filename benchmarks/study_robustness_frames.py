"""Robustness: faults in the frames.

A 1 µm bead in water, in a trap of 2 µN/m, is filmed for 2,500 frames at 500 Hz with pixels of 100 nm, and the file is
analysed as `rheotrap analyze` does it, with `--model newtonian`. Half of the runs come from a renderer that solves
scalar diffraction, with a focus that wanders by 30 nm, and half from the simulator in its three looks. Each fault is
swept from harmless to ruinous, with {COUNT} seeded runs at each strength. "Hold" is the share of the 95% intervals, of
the viscosity and both stiffnesses, that hold the truth, among the runs that give a value. A run without a value counts
as refused, never as holding. The error and the limits are the medians for the viscosity. The stiff trap has 40 µN/m in
a fluid of 20 mPa·s, so the bead moves by 0.1 px. Dirt is a texture that dims the light. Round dirt is a speck or rings
centred on the trap, and a ring is a still copy of the bead within a pixel of it. A bead behind is such a copy as seen
one diameter deeper, which is the nearest that a real one can lie. Streaks are noise that is smooth over 3 by 1 pixels.
"""

import dataclasses
import functools
import math
import re
import tempfile
import zlib
from pathlib import Path

import av
import numpy as np
import tifffile
from scipy import ndimage

from benchmarks.harness import Row
from benchmarks.sampling import NOTHING, judged, share
from benchmarks.trials import RUNS, pool
from rheotrap.analysis import Fluid
from rheotrap.app.measurement import offline
from rheotrap.drivers import Roi
from rheotrap.errors import RheotrapError
from rheotrap.fake_hardware import Simulation
from rheotrap.fake_hardware.sensor import Sensor
from rheotrap.fake_hardware.stage import Stage
from tests.drivers.video.writers import write_container
from tests.tracking.diffraction import Microscope, texture, trapped

COUNT, CLEAN_COUNT = 3 * RUNS // 40, 3 * RUNS // 4
FRAMES, SIZE, RATE, PIXEL, RADIUS, KELVIN = 2500, 48, 500.0, 100e-9, 1e-6, 295.0
STIFFNESS, STIFF = 2e-6, 40e-6
THICKNESS = 1e-3 / STIFFNESS
"""The viscosity over the stiffness, so that each trap has the corner frequency of the first in water."""
NAMES = ("viscosity", "stiffness_x", "stiffness_y")
MIDDLE = SIZE / 2 - 0.5
AT_EDGE = np.s_[:, :, SIZE // 2 - 4 :]


class Diffraction:
    exposure = 0.0

    def __init__(self, rng, stiffness):
        self.rng, self.stiffness = rng, stiffness
        self.microscope = Microscope(SIZE, focus=rng.uniform(1, 2), coma=rng.uniform(0, 0.05))

    def frames(self, centre, wander=0.03, contrast=1.0):
        """`wander` is the SD of the focus in micrometres."""
        sd = math.sqrt(1.380649e-23 * KELVIN / self.stiffness) / PIXEL
        memory = math.exp(-1 / (6 * math.pi * RADIUS * THICKNESS * RATE))
        path, focus = trapped(self.rng, FRAMES, sd, memory), trapped(self.rng, FRAMES, wander, 0.96, 1)[:, 0]
        return self.microscope.expose(self.rng, 1 + contrast * self.microscope.contrast(centre + path, focus))

    def bead(self, centre, depth=0.0):
        return self.microscope.level * self.microscope.contrast(centre, depth)[0]

    def empty(self):
        return self.microscope.expose(self.rng, np.ones((100, SIZE, SIZE), np.float32))


class Simulator:
    exposure = 0.5e-3

    def __init__(self, rng, stiffness):
        self.rng, self.stiffness = rng, stiffness
        self.simulation = Simulation(
            rate=RATE,
            temperature=KELVIN,
            fluid=Fluid(THICKNESS * stiffness),
            stiffness=stiffness,
            look=str(rng.choice(["ringed", "dark", "fluorescent"])),
            seed=int(rng.integers(2**31)),
        )

    def frames(self, centre, wander=0.0, contrast=1.0):
        """A micrometre of defocus makes the image 30% larger."""
        shots = Stage(self.simulation, RATE, self.exposure, 0).shots(range(FRAMES))
        growth = np.exp(0.3 * trapped(self.rng, FRAMES, wander, 0.96, 1)[:, 0])
        frames = self._exposed(shots, shots.centres - self.simulation.trap_centre + centre, growth)
        if contrast == 1:
            return frames
        level, noise = np.median(frames[0]), self.empty()[:50].std(axis=0).mean() * math.sqrt(1 - contrast**2)
        return eight_bits(level + contrast * (frames - level) + noise * self.rng.standard_normal(frames.shape, "f"))

    def bead(self, centre, depth=0.0):
        return self._still(centre, math.exp(0.3 * depth)).mean(axis=0) - self.empty().mean(axis=0)

    def empty(self):
        return self._still(np.nan)

    def _still(self, centre, growth=1.0):
        shots = Stage(self.simulation, RATE, self.exposure, 1).shots(range(100))
        return self._exposed(shots, 0 * shots.centres + centre, growth * shots.growth, take=1)

    def _exposed(self, shots, centres, growth, take=0):
        sensor = Sensor(self.simulation, Roi(0, 0, SIZE, SIZE), self.exposure, 0.0, 8)
        return sensor.expose(dataclasses.replace(shots, centres=centres, growth=growth), take)


def eight_bits(frames):
    return np.clip(np.rint(frames), 0, 255).astype(np.uint8)


def middle(source):
    return MIDDLE + source.rng.uniform(-0.5, 0.5, 2)


def saved(frames, path):
    np.save(path, frames)
    return path


def clean(source, _, folder):
    return saved(source.frames(middle(source)), folder / "a.npy"), None


def edge(source, distance, folder):
    return saved(source.frames(np.array([distance, middle(source)[1]])), folder / "a.npy"), None


def dirt(source, depth, folder, known=False):
    shade = 1 + depth * texture(source.rng, (SIZE, SIZE), source.rng.uniform(1, 4))
    field = saved(eight_bits(source.empty() * shade), folder / "empty.npy") if known else None
    return saved(eight_bits(source.frames(middle(source)) * shade), folder / "a.npy"), field


def ring(source, strength, folder, known=False, depth=0.0):
    centre = middle(source)
    still = (strength * source.bead(centre + source.rng.uniform(-1, 1, 2), depth)).astype(np.float32)
    field = saved(eight_bits(source.empty() + still), folder / "empty.npy") if known else None
    return saved(eight_bits(source.frames(centre) + still), folder / "a.npy"), field


def round_dirt(source, strength, folder):
    """A speck, or rings of any spacing, centred on the trap. `strength` is a share of the bead's contrast."""
    centre, rng = middle(source), source.rng
    across = np.hypot(*(np.indices((SIZE, SIZE))[::-1] - centre[:, None, None]))
    profile = np.cos(rng.uniform(0, 1) * across) * np.exp(-((across / rng.uniform(3, 10)) ** 2))
    still = (rng.choice([-1, 1]) * strength * np.abs(source.bead(centre)).max() * profile).astype(np.float32)
    return saved(eight_bits(source.frames(centre) + still), folder / "a.npy"), None


def lamp(source, width, folder):
    """A Gaussian profile of that SD, centred up to 15 px from the trap along each axis."""
    offsets = np.indices((SIZE, SIZE)) - (MIDDLE + source.rng.uniform(-15, 15, (2, 1, 1)))
    light = source.frames(middle(source)) * np.exp(-np.sum(offsets**2, axis=0) / (2 * width**2))
    return saved(eight_bits(light + source.rng.uniform(-0.5, 0.5, light.shape)), folder / "a.npy"), None


def crop(source, size, folder):
    part = slice((SIZE - size) // 2, (SIZE + size) // 2)
    return saved(source.frames(middle(source))[:, part, part], folder / "a.npy"), None


def streaks(source, levels, folder):
    """From the 60th frame on, when the bead has been learned."""
    frames = source.frames(middle(source)).astype(np.float32)
    frames[60:] += levels * texture(source.rng, frames[60:].shape, (0, 1, 3))
    return saved(eight_bits(frames), folder / "a.npy"), None


def second_bead(source, distance, folder, during):
    """It jiggles about a place of its own, for a share of the film that is drawn from the ranges `during`."""
    centre, rng = middle(source), source.rng
    frames, turn = source.frames(centre).astype(np.float32), rng.uniform(0, 2 * np.pi)
    part = slice(*(int(FRAMES * rng.uniform(*shares)) for shares in during))
    still = rng.uniform(0.6, 1) * source.bead(centre + distance * np.array([np.cos(turn), np.sin(turn)]))
    for frame, step in zip(frames[part], trapped(rng, FRAMES, rng.uniform(0, 0.5), 0.8), strict=False):
        frame += ndimage.shift(still, step, order=1, mode="nearest")
    return saved(eight_bits(frames * 0.8), folder / "a.npy"), None


def bands(source, depth, folder):
    """A lamp that flickers under a rolling shutter. The bands are 10 to 40 px apart, and roll at any speed."""
    rng, (frame, row, _) = source.rng, np.ogrid[:FRAMES, :SIZE, :1]
    phase = 2 * np.pi * row / rng.uniform(10, 40) + np.exp(rng.uniform(-4, 1)) * frame
    light = source.frames(middle(source)) * (1 + depth * np.sin(phase, dtype=np.float32))
    return saved(eight_bits(light + rng.uniform(-0.5, 0.5, light.shape)), folder / "a.npy"), None


def focus(source, wander, folder):
    return saved(source.frames(middle(source), wander), folder / "a.npy"), None


def saturation(source, cut, folder):
    """The top of the bead's range is cut off, and the 8 bits are stored in 16."""
    frames = source.frames(middle(source))
    ceiling = int(frames[0].max() - cut * np.ptp(frames[0]))
    return saved(np.minimum(frames, ceiling).astype(np.uint16) * 16, folder / "a.npy"), None


def compressed(frames, path, codec, setting):
    options = {"crf": str(setting)} if codec == "libx264" else {"qmin": str(setting), "qmax": str(setting)}
    return write_container(path, frames, codec, "yuvj420p" if codec == "mjpeg" else "yuv420p", **options)


def part_of(source, strength, folder, of, part):
    return saved(np.load(of(source, strength, folder)[0])[part], folder / "b.npy"), None


def lossy_ring(source, strength, folder):
    return compressed(np.load(ring(source, strength, folder)[0]), folder / "a.mkv", "mjpeg", 3), None


def lossy(source, setting, folder, codec, resaved=False):
    """The bead's contrast is anything from a third to all of it."""
    frames = source.frames(middle(source), contrast=source.rng.uniform(0.3, 1))
    path = compressed(frames, folder / "a.mkv", codec, setting)
    if resaved:
        with av.open(path) as container:
            decoded = np.array([frame.to_ndarray(format="gray") for frame in container.decode(video=0)])
        tifffile.imwrite(path := folder / "a.tif", decoded[:, 3:, 2:], photometric="minisblack")
    return path, None


def lossy_and_faint(source, contrast, folder):
    if isinstance(source, Diffraction):
        source.microscope = dataclasses.replace(source.microscope, electrons=source.rng.uniform(3, 20))
    return compressed(source.frames(middle(source), contrast=contrast), folder / "a.mkv", "mpeg4", 2), None


SWEEPS = (
    ("trap {} px from the edge", edge, (8, 3, 1), {}),
    ("frames of {} px", crop, (24, 16), {}),
    ("lamp with an SD of {} px", lamp, (60, 30), {}),
    ("stiff trap, lamp with an SD of {} px", lamp, (60, 30), {"stiffness": STIFF}),
    ("dirt of {:.0%}", dirt, (0.01, 0.04, 0.15), {}),
    ("dirt of {:.0%}, with the empty field", dirt, (0.15,), {"known": True}),
    ("ring of {:.0%}", ring, (0.01, 0.05, 0.15, 0.4), {}),
    ("ring of {:.0%}, with the empty field", ring, (0.05, 0.4), {"known": True}),
    ("ring of {:.0%}, in 300 frames", part_of, (0.15,), {"of": ring, "part": np.s_[:300]}),
    ("ring of {:.0%}, as Motion JPEG at q 3", lossy_ring, (0.15,), {}),
    ("round dirt of {:.0%}", round_dirt, (0.1,), {}),
    ("3 px from the edge, round dirt of {:.0%}", part_of, (0.1,), {"of": round_dirt, "part": AT_EDGE}),
    ("3 px from the edge, ring of {:.0%}", part_of, (0.15,), {"of": ring, "part": AT_EDGE}),
    (
        "stiff trap, 3 px from the edge, ring of {:.0%}",
        part_of,
        (0.15,),
        {"of": ring, "part": AT_EDGE, "stiffness": STIFF},
    ),
    ("stiff trap, round dirt of {:.0%}", round_dirt, (0.03, 0.1, 0.3), {"stiffness": STIFF}),
    ("stiff trap, bead behind of {:.0%}", ring, (0.05, 0.15), {"stiffness": STIFF, "depth": 2 * RADIUS / 1e-6}),
    ("stiff trap, ring of {:.0%}", ring, (0.05, 0.15), {"stiffness": STIFF}),
    ("stiff trap, ring of {:.0%}, with the empty field", ring, (0.15,), {"stiffness": STIFF, "known": True}),
    ("streaks of {} grey levels", streaks, (2, 8, 20), {}),
    ("second bead {} px away at the start", second_bead, (4, 6, 8), {"during": ((0, 0), (0.1, 0.3))}),
    ("second bead {} px away that comes at frame 25", second_bead, (2, 4), {"during": ((0.01, 0.01), (0.3, 0.4))}),
    ("second bead {} px away in the middle", second_bead, (2, 4, 8), {"during": ((0.3, 0.4), (0.6, 0.7))}),
    ("rolling bands of {:.0%}", bands, (0.01, 0.04, 0.08), {}),
    ("stiff trap, rolling bands of {:.0%}", bands, (0.01, 0.08), {"stiffness": STIFF}),
    ("focus that wanders by {} µm", focus, (0.2, 0.4, 0.8), {}),
    ("top {:.0%} of the bead saturated", saturation, (0.1, 0.5), {}),
    ("H.264 at CRF {}", lossy, (15, 23, 31), {"codec": "libx264"}),
    ("MPEG-4 at q {}", lossy, (3, 8), {"codec": "mpeg4"}),
    ("MPEG-4 at q 2, 8 µN/m, {:.0%} of the contrast", lossy_and_faint, (0.5, 0.25, 0.12), {"stiffness": 8e-6}),
    ("Motion JPEG at q {}", lossy, (3, 12, 28), {"codec": "mjpeg"}),
    ("H.264 at CRF {}, cropped and saved as TIFF", lossy, (23,), {"codec": "libx264", "resaved": True}),
    ("Motion JPEG at q {}, cropped and saved as TIFF", lossy, (20,), {"codec": "mjpeg", "resaved": True}),
)


@dataclasses.dataclass(frozen=True)
class Found:
    held: float
    """The share of its intervals that hold the truth."""
    error: float
    limits: float
    used: float
    widened: bool
    has_noise: bool


def analysed(fault, strength, name, index, stiffness=STIFFNESS, **options):
    """None if the file is refused."""
    source = (Diffraction, Simulator)[index % 2](np.random.default_rng([zlib.crc32(name.encode()), index]), stiffness)
    with tempfile.TemporaryDirectory() as folder:
        path, field = fault(source, strength, Path(folder), **options)
        known = {"radius": RADIUS, "temperature": KELVIN, "rate": RATE, "pixel_size": PIXEL, "model": "newtonian"}
        given = offline.Overrides(**known, exposure=source.exposure, background=field and str(field))
        try:
            result = offline.analyse_file(path, given).result
        except RheotrapError:
            return None
    truths = dict(zip(NAMES, (THICKNESS * stiffness, stiffness, stiffness), strict=True))
    held = [result.parameters[name].covers(truth) for name, truth in truths.items() if result.parameters[name].value]
    if not held:
        return None
    viscosity, conditions = result.parameters["viscosity"], result.conditions
    error, limits = (viscosity.value or np.nan) / truths["viscosity"] - 1, viscosity.precision or np.nan
    return Found(
        np.mean(held), error, limits, result.samples / FRAMES, conditions.gain_uncertainty > 0, bool(conditions.noise)
    )


def holding(runs):
    """The share of intervals that hold, or None if every run is refused, and the words for the page."""
    if not (given := [run for run in runs if run]):
        return None, "all refused"
    # The error of one interval a run, since a run's three go together.
    held = share([run.held for run in given]).at_least(0.9)
    error, limits, used = np.nanmedian([(run.error, run.limits, run.used) for run in given], axis=0)
    text = f"{held} hold, error {error:+.0%}, limits ±{limits:.0%}" + f", {used:.0%} of frames used" * int(used < 0.99)
    return held, text + f" (a value in {len(given) / len(runs):.0%})"


def clean_row(name, runs):
    (held, words), touched = holding(runs), share([not run or run.widened for run in runs]).below(0.01)
    text = f"{words}; {touched} of {len(runs)} refused or widened"
    text += f"; the frames give the noise in {np.mean([bool(run and run.has_noise) for run in runs]):.0%}"
    return judged(name, text, "≥ 90%; < 1%", held or NOTHING, touched)


def swept_row(title, by_strength):
    field, found = re.search("{.*}", title)[0], [holding(runs) for runs in by_strength.values()]
    labels = [field.format(strength) for strength in by_strength]
    case, text = title.replace(field, " / ".join(labels)), " / ".join(words for _, words in found)
    figures = [held for held, _ in found if held]
    return judged(case, text, "≥ 90%", *figures) if figures else Row(case, text)


def run():
    with pool() as workers:

        def each(fault, strength, name, count, **options):
            return list(workers.map(functools.partial(analysed, fault, strength, name, **options), range(count)))

        for name, stiffness in (("clean", STIFFNESS), ("stiff trap, clean", STIFF)):
            yield clean_row(name, each(clean, None, name, CLEAN_COUNT, stiffness=stiffness))
        for title, fault, strengths, options in SWEEPS:
            yield swept_row(title, {s: each(fault, s, title.format(s), COUNT, **options) for s in strengths})

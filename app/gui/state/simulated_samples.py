"""What can be put under the simulated microscope, so that the whole day can be rehearsed."""

from typing import Any

from ....analysis import Fluid, MaxwellMode, Tone, Waveform
from ....fake_hardware import ActiveForce, Course, Effects, Fault, Movement


def _driven(amplitude: float, active: ActiveForce | None = None) -> Effects:
    """The stage plays eight tones from 0.1 to 30 Hz, beside a stuck bead."""
    cycles = (1, 3, 7, 15, 33, 71, 151, 301)
    tones = tuple(Tone(count / 10, amplitude, 0.4 * index**2) for index, count in enumerate(cycles))
    return Effects(drive=Movement(Course.of(Waveform(tones, 10.0))), reference=True, active=active)


SIMULATED_SAMPLES: dict[str, dict[str, Any]] = {
    "Bead in water": {},
    "Bead in glycerol solution": {"fluid": Fluid(0.005)},
    "Bead in polymer solution": {"fluid": Fluid.jeffreys(0.001, 0.008, 0.01)},
    "Bead in polydisperse polymer": {"fluid": Fluid(0.001, MaxwellMode(0.02, 0.01).spread(1.5))},
    "Bead in mucus (power law)": {"fluid": Fluid.power_law(0.001, 0.05, 0.5)},
    "Bead in soft gel": {"fluid": Fluid.kelvin_voigt(0.005, 2.0)},
    "Slow polymer": {"fluid": Fluid.jeffreys(0.05, 2.0, 1.0), "stiffness": 20e-6},
    "Slow polymer, driven": {"fluid": Fluid.jeffreys(0.05, 2.0, 1.0), "stiffness": 20e-6, "effects": _driven(120e-9)},
    "Active water, driven": {"effects": _driven(200e-9, ActiveForce(0.2e-12, 0.1))},
    "Several beads": {"free_beads": 2, "stuck_beads": 2},
    "Empty field": {"scene": "empty"},
    "Stuck bead": {"scene": "stuck"},
    "Graticule, 2 µm lines": {"scene": "graticule"},
    "Bead that escapes": {"faults": (Fault("lose_bead", 4.0),)},
    "Second bead falls in": {"faults": (Fault("second_bead", 4.0, 5.0),)},
}
"""Changes to the simulation, by name."""

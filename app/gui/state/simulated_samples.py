"""What can be put under the simulated microscope, so that the whole day can be rehearsed."""

from typing import Any

from ....analysis import Fluid, MaxwellMode
from ....fake_hardware import Fault

SIMULATED_SAMPLES: dict[str, dict[str, Any]] = {
    "Bead in water": {},
    "Bead in glycerol solution": {"fluid": Fluid(0.005)},
    "Bead in polymer solution": {"fluid": Fluid.jeffreys(0.001, 0.008, 0.01)},
    "Bead in polydisperse polymer": {"fluid": Fluid(0.001, MaxwellMode(0.02, 0.01).spread(1.5))},
    "Bead in mucus (power law)": {"fluid": Fluid.power_law(0.001, 0.05, 0.5)},
    "Bead in soft gel": {"fluid": Fluid.kelvin_voigt(0.005, 2.0)},
    "Several beads": {"free_beads": 2, "stuck_beads": 2},
    "Empty field": {"scene": "empty"},
    "Stuck bead": {"scene": "stuck"},
    "Graticule, 2 µm lines": {"scene": "graticule"},
    "Bead that escapes": {"faults": (Fault("lose_bead", 4.0),)},
    "Second bead falls in": {"faults": (Fault("second_bead", 4.0, 5.0),)},
}
"""Changes to the simulation, by name."""

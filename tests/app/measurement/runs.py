"""Helpers for tests that run the simulated camera in its own process."""

import time

from rheotrap.app.measurement.live import measure
from rheotrap.app.measurement.settings import CameraChoice, RunSettings
from rheotrap.fake_hardware import Simulation

PATIENCE = 500
"""Seconds. The first test of a fresh installation compiles every kernel, perhaps on a busy computer."""


def until(condition, timeout=PATIENCE):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


def run(path, *faults, scene="trapped", **settings):
    """Faster than real time, so that a busy machine loses no frame."""
    simulation = Simulation(real_time=False, faults=faults, scene=scene)
    return measure(CameraChoice(simulation=simulation), RunSettings(path, simulation.conditions, **settings))


def assert_true_to_the_simulator(result):
    """Within twice the 95% interval, which itself must say something."""
    simulation = Simulation()
    truth = {"viscosity": simulation.medium.viscosity, "stiffness_x": 4e-6, "stiffness_y": 4e-6}
    for name, value in truth.items():
        estimate = result.parameters[name]
        assert estimate.precision < 0.2, name
        assert abs(estimate.value - value) < estimate.high - estimate.low, name

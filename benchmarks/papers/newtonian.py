"""The set-up of Smith et al., and the traces that their figures share."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rheotrap.analysis import Conditions, Fluid, cramer_rao
from rheotrap.analysis.acf import log_slope
from rheotrap.analysis.curves import Curves, curves_of
from rheotrap.analysis.network import predict_windows
from rheotrap.fake_hardware import simulate

BEAD = Conditions(radius=1e-6, temperature=292.15, exposure=0.0, noise=0.0, fluid_density=0.0)
RATE = 1000.0
VISCOSITIES = (1e-3, 1e-2, 0.1, 1.0)
STIFFNESS = 0.25e-6
STIFFNESSES = tuple(1e-6 * k for k in (0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 0.85, 1.5, 2, 3, 4, 5))
DURATIONS = 2 ** np.arange(11)
MOST_PIECES = 64
MEAN_ABSOLUTE = math.sqrt(2 / math.pi)
"""Of a standard normal variable."""


def told(stiffness=STIFFNESS):
    return replace(BEAD, stiffness=stiffness)


def trace(viscosity, stiffness, duration, run):
    seed = 2, round(viscosity * 1e4), round(stiffness * 1e9), round(duration * RATE), run
    return simulate(Fluid(viscosity), stiffness, BEAD, RATE, duration, seed)


def trap_time(viscosity, stiffness):
    return viscosity * BEAD.drag_per_viscosity / stiffness


def least_error(viscosity, duration):
    """The Cramér-Rao bound as a mean absolute error."""
    known = {"stiffness_known": True, "noise_known": True}
    return MEAN_ABSOLUTE * cramer_rao(Fluid(viscosity), STIFFNESS, BEAD, RATE, duration, **known)["viscosity"]


def conventional(trajectory, duration, most=MOST_PIECES):
    """The stiffness and the viscosity from each of the first pieces of a trace."""
    frames = round(duration * RATE)
    pieces = trajectory.positions[: most * frames].reshape(-1, frames, 2)
    rates, variances = log_slope(pieces, RATE)
    stiffnesses = BEAD.thermal_energy / variances
    return stiffnesses, stiffnesses / rates / BEAD.drag_per_viscosity


def network_log_errors(trajectory, viscosity, stiffness, window=1000):
    log_drags = predict_windows(trajectory, told(stiffness), window).log_drags
    return log_drags.mean(axis=0) - math.log(viscosity * BEAD.drag_per_viscosity)


def averaged_errors(log_errors):
    """The mean absolute error of averages over each of the `DURATIONS`."""
    return np.array([np.abs(np.expm1(np.reshape(log_errors, (-1, n)).mean(axis=1))).mean() for n in DURATIONS])


@dataclass(frozen=True)
class Run:
    """One trace of 1024 s. The arrays have an entry for each of the `DURATIONS`."""

    viscosity: float
    stiffness: float
    curves: Curves
    stiffness_ratios: np.ndarray
    """Measured over true, from the first piece."""
    conventional_errors: np.ndarray
    network_errors: np.ndarray

    @property
    def trap_time(self):
        return trap_time(self.viscosity, self.stiffness)

    @property
    def deborahs(self):
        return self.trap_time / DURATIONS


def survey():
    """The paper's 48 traces, which its 11 durations make 528."""
    runs = []
    for viscosity in VISCOSITIES:
        for stiffness in STIFFNESSES:
            trajectory = trace(viscosity, stiffness, 1024, 0)
            fits = [conventional(trajectory, duration) for duration in DURATIONS]
            ratios = np.array([stiffnesses[0] / stiffness for stiffnesses, _ in fits])
            errors = np.array([np.abs(viscosities / viscosity - 1).mean() for _, viscosities in fits])
            by_network = averaged_errors(network_log_errors(trajectory, viscosity, stiffness))
            runs.append(Run(viscosity, stiffness, curves_of(trajectory), ratios, errors, by_network))
    return runs

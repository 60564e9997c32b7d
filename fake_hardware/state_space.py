"""The exact step, from one frame to the next, of a trapped bead in a generalised Maxwell fluid.

The state is the bead's position x and the extension sᵢ of each Maxwell mode's spring gᵢ = γᵢ/τᵢ:

    γ₀ dx = −(k x + Σ gᵢ sᵢ) dt + √(2 kB T γ₀) dW₀,      dsᵢ = dx − sᵢ/τᵢ dt + √(2 kB T / γᵢ) dWᵢ.

This shares nothing with the normal modes that the estimator uses, so that each can test the other.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..analysis.trajectory import Floats
from ..jit import kernels


@dataclass(frozen=True, eq=False)
class FrameStep:
    """(next state, this frame's position) = `transition` @ state + a normal vector of `covariance`."""

    transition: Floats
    covariance: Floats
    stationary_spread: Floats
    """The standard deviations of the state, whose parts are independent in equilibrium. A free bead starts at 0."""

    @cached_property
    def kick(self) -> Floats:
        """A square root of the covariance, which is singular without exposure and spans many decades."""
        spread = np.sqrt(np.diag(self.covariance))
        scale = np.where(spread > 0, spread, 1.0)
        values, vectors = np.linalg.eigh(self.covariance / np.outer(scale, scale))
        return spread[:, None] * (vectors * np.sqrt(values.clip(0))) @ vectors.T


def frame_step(
    stiffness: float,
    drags: Floats,
    times: Floats,
    thermal_energy: float,
    interval: float,
    exposure: float,
    noise: float,
) -> FrameStep:
    """For the solvent's drag, `drags[0]`, and the Maxwell modes after it. The exposure opens each frame."""
    springs = np.array([stiffness, *(drags[1:] / times)])
    diffusion = 2 * thermal_energy * (1 / drags[0] + np.diag([0.0, *(1 / drags[1:])]))
    transition, covariance = _filmed(_drift(stiffness, drags, times), diffusion, interval, exposure)
    covariance[-1, -1] += noise**2
    return FrameStep(transition, covariance, np.sqrt(thermal_energy / np.where(springs > 0, springs, np.inf)))


def forced_step(
    stiffness: float, drags: Floats, times: Floats, size: float, duration: float, interval: float, exposure: float
) -> FrameStep:
    """For a bead without heat, which starts at rest. The state ends with an Ornstein-Uhlenbeck force on it."""
    drift = np.pad(_drift(stiffness, drags, times), (0, 1))
    drift[:-1, -1], drift[-1, -1] = 1 / drags[0], -1 / duration
    diffusion = np.zeros_like(drift)
    diffusion[-1, -1] = 2 * size**2 / duration
    # In units of the force that moves the bead a metre in a frame, so that the matrix is of one scale.
    units = np.r_[np.ones(len(drags)), drags[0] / interval]
    transition, covariance = _filmed(drift * units / units[:, None], diffusion / units**2, interval, exposure)
    rows = np.r_[units, 1.0]
    return FrameStep(transition * rows[:, None] / units, covariance * np.outer(rows, rows), np.zeros(len(drift)))


def _drift(stiffness: float, drags: Floats, times: Floats) -> Floats:
    return -np.array([stiffness, *(drags[1:] / times)]) / drags[0] - np.diag([0.0, *(1 / times)])


def _filmed(drift: Floats, diffusion: Floats, interval: float, exposure: float) -> tuple[Floats, Floats]:
    n = len(drift)
    # A last component gathers the mean of x while the shutter is open.
    drift, diffusion = np.pad(drift, (0, 1)), np.pad(diffusion, (0, 1))
    gathering = drift * exposure
    gathering[n, 0] = 1.0
    shutter_open, open_covariance = _propagate(gathering, diffusion * exposure)
    shutter_shut, shut_covariance = _propagate(drift * (interval - exposure), diffusion * (interval - exposure))

    covariance = shutter_shut @ open_covariance @ shutter_shut.T + shut_covariance
    return (shutter_shut @ shutter_open)[:, :n], covariance


def _propagate(drift: Floats, diffusion: Floats) -> tuple[Floats, Floats]:
    """F = exp(A) and Q = ∫₀¹ exp(A t) D exp(A t)ᵀ dt: series for a short step, which is then doubled.

    Van Loan's block exponential overflows for a stiff trap, and σ − F σ Fᵀ cancels for a weak one. Carrying F − 1
    keeps a slow mode accurate beside a fast one.
    """
    doublings = max(0, math.frexp(np.abs(drift).sum(axis=1).max())[1] + 6)
    a, d = drift / 2**doublings, diffusion / 2**doublings
    change, covariance = a, d
    for order in range(9, 1, -1):
        change = a + a @ change / order
        flow = a @ covariance
        covariance = d + (flow + flow.T) / order
    identity = np.eye(len(a))
    for _ in range(doublings):
        step = identity + change
        covariance = covariance + step @ covariance @ step.T
        change = 2 * change + change @ change
    return identity + change, covariance


@kernels()
def advance(transition: Floats, kick: Floats, state: Floats, rng: np.random.Generator, positions: Floats) -> None:
    """Fill `positions` (frames, axes) and move `state` on. The other arrays have one leading entry for each axis."""
    axes, n = state.shape
    normals, new = np.empty(n + 1), np.empty(n + 1)
    for frame in range(len(positions)):
        for axis in range(axes):
            for j in range(n + 1):
                normals[j] = rng.standard_normal()
            for i in range(n + 1):
                total = kick[axis, i, n] * normals[n]
                for j in range(n):
                    total += transition[axis, i, j] * state[axis, j] + kick[axis, i, j] * normals[j]
                new[i] = total
            for i in range(n):
                state[axis, i] = new[i]
            positions[frame, axis] = new[n]

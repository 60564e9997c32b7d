"""Slow, obvious forms of the model, which share no code with the product."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh, toeplitz

BOLTZMANN = 1.380649e-23


def modes(fluid, stiffness, conditions):
    drags = 6 * np.pi * conditions.radius * np.array([fluid.solvent_viscosity, *(m.viscosity for m in fluid.modes)])
    springs = drags[1:] / np.array([m.relaxation_time for m in fluid.modes])
    matrix = np.diag([stiffness + springs.sum(), *springs])
    matrix[0, 1:] = matrix[1:, 0] = -springs
    rates, vectors = eigh(matrix, np.diag(drags))
    return BOLTZMANN * (conditions.temperature or 295.15) * vectors[0] ** 2 / rates, rates


def autocovariance(fluid, stiffness, conditions, rate, frames):
    """The continuous covariance, averaged over both exposures by quadrature."""
    amplitudes, rates = modes(fluid, stiffness, conditions)
    nodes, weights = np.polynomial.legendre.leggauss(60)
    offsets = (nodes + 1) / 2
    weights = weights * (1 - offsets) / 2
    times = np.arange(frames)[:, None] / rate
    total = np.zeros(frames)
    for sign in (-1, 1):
        lags = np.abs(times + sign * offsets * (conditions.exposure or 0))
        total += np.exp(-lags[..., None] * rates) @ amplitudes @ weights
    total[0] += (conditions.noise or 0) ** 2
    return total


def log_likelihood(x, covariances, trend=False):
    """With `trend`, an offset and a slope are integrated out."""
    seen = np.flatnonzero(np.isfinite(x))
    factor = cho_factor(toeplitz(covariances)[np.ix_(seen, seen)])
    y = x[seen]
    cost = len(y) * np.log(2 * np.pi) + 2 * np.log(np.diag(factor[0])).sum()
    if trend:
        design = np.column_stack([np.ones(len(y)), seen / len(x)])
        solved = cho_solve(factor, design)
        y = y - design @ np.linalg.solve(design.T @ solved, solved.T @ y)
        cost += np.linalg.slogdet(design.T @ solved)[1]
    return -(cost + y @ cho_solve(factor, y)) / 2

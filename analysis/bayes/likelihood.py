"""The likelihood that the Kalman filter computes, evaluated on a record's `RecordSummary` in microseconds.

In the cosine basis the covariance of a mode with φ = e^−λΔt and lag-1 covariance c₁ is diagonal, but for one term of
rank one among the even and one among the odd coefficients:

    ⟨y_k y_l⟩ = S(ω_k) δ_kl − (4 c₁ (1 − φ)² (1 − (−1)^k φ^N) / N) u_k u_l,    u = cos(ω/2) / ((1 − φ)² + φ s).

The lowest coefficients keep that term whole, and the bins above them its diagonal. The mean is coefficient 0, which is
left out. A linear drift has the shape u with φ = 1 on the odd coefficients, and is integrated out.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..model import blurred_mode, mode_spectrum, normal_modes
from ..summary.record_summary import BLOCK, INVERSE_LENGTH, S
from ..trajectory import Floats

STIFFNESS, NOISE, WALK, BEND = range(4)
"""An axis's own parameters: ln k, the noise variance, and the logarithms of the two kinds of wander."""
PER_AXIS = 4
_STEP = 2e-5


@njit(cache=True, nogil=True, inline="always")
def own_start(modes: int, axis: int) -> int:
    """The parameters are ln γ₀, then (ln γ, ln τ) of each mode, then the squared duty, then each axis's own."""
    return 2 + 2 * modes + PER_AXIS * axis


@njit(cache=True, nogil=True, error_model="numpy")
def _aliased_excess(decay: float, duty: float) -> float:
    """What a unit mode's frames have at zero frequency beyond the 2/λ of the continuous motion."""
    if decay < 0.01:
        return decay * (1 - duty) ** 2 / 6
    lag_one, half_step = blurred_mode(decay, duty)
    return half_step + mode_spectrum(lag_one, -math.expm1(-decay), 0.0) - 2 / decay


@njit(cache=True, nogil=True, error_model="numpy")
def _head_cost(y: Floats, kept: Floats, diagonal: Floats, shapes: Floats, s: Floats, ends: Floats) -> float:
    """Twice the negative log-likelihood of the lowest coefficients, by eliminating one rank-one term at a time."""
    n = shapes.shape[0]
    cost = 0.0
    gram, row = np.empty((n + 2, n + 2)), np.empty(n + 2)
    for parity in range(2):
        gram[:] = 0.0
        for k in range(parity, len(y), 2):
            for i in range(n):
                row[i] = shapes[i, k]
            row[n], row[n + 1] = math.sqrt(1 - s[k] / 4) * s[0] / s[k], y[k]
            cost += kept[k] * math.log(diagonal[k])
            for a in range(n + 2):
                weighted = row[a] / diagonal[k]
                for b in range(a, n + 2):
                    gram[a, b] += weighted * row[b]
        for j in range(n + 1 if parity == 0 and len(y) else n):
            end = 2 - ends[j] if parity == 0 and j < n else ends[min(j, n - 1)]
            pivot = 1 - end * gram[j, j] if j < n else gram[j, j]
            if not pivot > 0:
                return np.inf
            cost += math.log(pivot)
            factor = end / pivot if j < n else -1 / pivot
            for a in range(j + 1, n + 2):
                for b in range(a, n + 2):
                    gram[a, b] += factor * gram[j, a] * gram[j, b]
        cost += gram[n + 1, n + 1]
    return float(cost)


@njit(cache=True, nogil=True, error_model="numpy")
def axis_cost(
    theta: Floats,
    modes: int,
    axis: int,
    units: Floats,
    nodes: Floats,
    counts: Floats,
    powers: Floats,
    head: Floats,
    variances: Floats,
) -> float:
    """The negative log-likelihood of one axis. Fills in each node's expected power, `variances`.

    `units` holds the frame interval, kB T over the unit of variance of `powers`, and 1 over that unit.
    """
    interval, n, own = units[0], modes + 1, own_start(modes, axis)
    work = np.empty((6, n))
    drags, times, amplitudes, rates, lag_one, leaks = work[0], work[1], work[2], work[3], work[4], work[5]
    drags[0] = math.exp(theta[0])
    for i in range(modes):
        drags[i + 1], times[i] = math.exp(theta[1 + 2 * i]), math.exp(theta[2 + 2 * i])
    normal_modes(math.exp(theta[own + STIFFNESS]), drags, times, amplitudes, rates)
    duty = math.sqrt(min(max(theta[own_start(modes, 0) - 1], 0.0), 1.0))
    walk = math.exp(theta[own + WALK]) * interval * units[2]
    bend = math.exp(theta[own + BEND]) * interval**3 * units[2]
    shapes, ends = np.empty((n, len(head))), times
    cost = block = white = 0.0
    for node in range(nodes.shape[1]):
        if nodes[BLOCK, node] != block:
            # Block means are the frames of a slower camera that is always exposing, plus white noise.
            block = nodes[BLOCK, node]
            white = theta[own + NOISE] / block - (walk * block / 6 if block > 1 else 0.0)
            for i in range(n):
                amplitude, decay = amplitudes[i] * units[1], rates[i] * interval
                unit_lag_one, half_step = blurred_mode(decay * block, duty if block == 1 else 1.0)
                lag_one[i], leaks[i] = amplitude * unit_lag_one, -math.expm1(-decay * block)
                white += amplitude * (half_step + (_aliased_excess(decay, duty) / block if block > 1 else 0.0))
                if node == 0:
                    ends[i] = -math.expm1(-decay * block / nodes[INVERSE_LENGTH, 0])
        s = nodes[S, node]
        variance = white + walk * block / s + bend * block**3 / (s * s)
        for i in range(n):
            variance += mode_spectrum(lag_one[i], leaks[i], s)
            edge = (
                lag_one[i]
                * nodes[INVERSE_LENGTH, node]
                * (4 - s)
                * (leaks[i] / (leaks[i] ** 2 + (1 - leaks[i]) * s)) ** 2
            )
            if node < len(head):
                shapes[i, node] = math.sqrt(edge)
            else:
                variance -= edge
        if not variance > 0:
            return np.inf
        variances[node] = variance
        if node >= len(head):
            cost += counts[node] * math.log(variance) + powers[node] / (s * variance)
    return (cost + _head_cost(head, counts, variances, shapes, nodes[S], ends)) / 2


@njit(cache=True, nogil=True, error_model="numpy")
def cost_and_slopes(
    theta: Floats,
    free: NDArray[np.int64],
    modes: int,
    units: Floats,
    nodes: Floats,
    counts: Floats,
    powers: Floats,
    head: Floats,
) -> tuple[float, Floats, Floats]:
    """The cost of all axes, and its gradient and Fisher information in the `free` parameters."""
    cost, gradient, information = 0.0, np.zeros(len(free)), np.zeros((len(free), len(free)))
    work = np.ones((3, nodes.shape[1]))
    variances, up, down = work[0], work[1], work[2]
    moved = theta.copy()
    for axis in range(len(counts)):
        data = (units, nodes, counts[axis], powers[axis], head[axis])
        cost += axis_cost(theta, modes, axis, *data, variances)
        if not cost < np.inf:
            break
        slopes = np.zeros((len(free), nodes.shape[1]))
        for p in range(len(free)):
            index = free[p]
            if index >= own_start(modes, 0) and (index - own_start(modes, 0)) // PER_AXIS != axis:
                continue
            moved[index] = theta[index] + _STEP
            above = axis_cost(moved, modes, axis, *data, up)
            moved[index] = theta[index] - _STEP
            below = axis_cost(moved, modes, axis, *data, down)
            moved[index] = theta[index]
            if not above + below < np.inf:
                return np.inf, gradient, information
            gradient[p] += (above - below) / (2 * _STEP)
            # The first coefficient goes to the linear drift.
            for node in range(1, nodes.shape[1]):
                slopes[p, node] = (up[node] - down[node]) / (2 * _STEP * variances[node])
            for q in range(p + 1):
                total = 0.0
                for node in range(nodes.shape[1]):
                    total += counts[axis, node] * slopes[p, node] * slopes[q, node]
                information[p, q] += total / 2
                information[q, p] = information[p, q]
    return cost, gradient, information

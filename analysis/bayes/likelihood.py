"""The likelihood of any fluid's ladder on a record's summary, with its slopes. It is that of the Kalman filter.

In the cosine basis the covariance of a mode with φ = e^−λΔt and lag-1 covariance c₁ is diagonal, but for one term of
rank one among the even and one among the odd coefficients:

    ⟨y_k y_l⟩ = S(ω_k) δ_kl − (4 c₁ (1 − φ)² (1 − (−1)^k φ^N) / N) u_k u_l,    u = cos(ω/2) / ((1 − φ)² + φ s).

The lowest coefficients keep that term whole, and the bins above them its diagonal. The mean is coefficient 0, which is
left out. A linear drift has the shape u with φ = 1 on the odd coefficients, and is integrated out.
"""

import math

import numpy as np

from ..compiled import helper, summing_helper, summing_kernel
from ..ladder import normal_modes
from ..model import blurred_mode, mode_spectrum
from ..summary.record_summary import BLOCK, INVERSE_LENGTH, S
from ..trajectory import Floats

_STEP = 1e-6


@helper
def _aliased_excess(decay: float, duty: float) -> float:
    """What a unit mode's frames have at zero frequency beyond the 2/λ of the continuous motion."""
    if decay < 0.01:
        return decay * (1 - duty) ** 2 / 6
    lag_one, half_step = blurred_mode(decay, duty)
    return half_step + mode_spectrum(lag_one, -math.expm1(-decay), 0.0) - 2 / decay


@helper
def _unit_mode(decay: float, duty: float, nodes: Floats, size: int, out: Floats) -> None:
    """Fill `out` with a unit mode's variance at each node, and then its term of rank one at the `size` lowest."""
    count = nodes.shape[1]
    block = white = lag_one = leak = end = 0.0
    for node in range(count):
        if nodes[BLOCK, node] != block:
            # Block means are the frames of a slower camera that is always exposing, plus white noise.
            block = nodes[BLOCK, node]
            lag_one, white = blurred_mode(decay * block, duty if block == 1 else 1.0)
            white += _aliased_excess(decay, duty) / block if block > 1 else 0.0
            leak = -math.expm1(-decay * block)
            if node == 0:
                end = -math.expm1(-decay * block / nodes[INVERSE_LENGTH, 0])
        s = nodes[S, node]
        edge = lag_one * nodes[INVERSE_LENGTH, node] * (4 - s) * (leak / (leak * leak + (1 - leak) * s)) ** 2
        out[node] = white + mode_spectrum(lag_one, leak, s)
        if node < size:
            out[count + node] = math.sqrt(edge * (end if node % 2 else 2 - end))
        else:
            out[node] -= edge


@summing_helper
def _head_cost(y: Floats, diagonal: Floats, shapes: Floats, s: Floats, pulls: Floats, shape_pulls: Floats) -> float:
    """The cost of the lowest coefficients, whose covariance is `diagonal` less the outer square of each of `shapes`.

    It leaves out the logarithm of the diagonal. Adds its slopes in the diagonal to `pulls`, and fills in those in the
    shapes. By Woodbury's identity, with the drift as one more shape, of infinite size.
    """
    n, cost = len(shapes), 0.0
    for parity in range(min(2, len(y))):
        size, terms = (len(y) + 1 - parity) // 2, n + 1 - parity
        b, z, q = np.empty((terms, size)), np.empty((terms, size)), np.empty((terms, size))
        solved = np.empty(size)
        for k in range(size):
            at = 2 * k + parity
            solved[k] = y[at] / diagonal[at]
            for i in range(terms):
                b[i, k] = shapes[i, at] if i < n else math.sqrt(1 - s[at] / 4) * s[0] / s[at]
                z[i, k] = q[i, k] = b[i, k] / diagonal[at]
        # Factor C = 1 − B Zᵀ as L D Lᵀ, and solve C Q = Z.
        c = np.empty((terms, terms))
        for i in range(terms):
            for j in range(i + 1):
                total = 1.0 if i == j < n else 0.0
                for k in range(size):
                    total -= b[i, k] * z[j, k]
                for k in range(j):
                    total -= c[i, k] * c[j, k] * c[k, k]
                c[i, j] = total if i == j else total / c[j, j]
            if not (c[i, i] > 0 if i < n else c[i, i] < 0):
                return np.inf
            cost += math.log(abs(c[i, i]))
            for j in range(i):
                for k in range(size):
                    q[i, k] -= c[i, j] * q[j, k]
        for i in range(terms - 1, -1, -1):
            for k in range(size):
                q[i, k] /= c[i, i]
            for j in range(i + 1, terms):
                for k in range(size):
                    q[i, k] -= c[j, i] * q[j, k]
        for i in range(terms):
            overlap = 0.0
            for k in range(size):
                overlap += z[i, k] * y[2 * k + parity]
            for k in range(size):
                solved[k] += overlap * q[i, k]
                pulls[2 * k + parity] += q[i, k] * z[i, k] / 2
        for k in range(size):
            cost += solved[k] * y[2 * k + parity]
            pulls[2 * k + parity] -= solved[k] ** 2 / 2
        for i in range(n):
            overlap = 0.0
            for k in range(size):
                overlap += b[i, k] * solved[k]
            for k in range(size):
                shape_pulls[i, 2 * k + parity] = overlap * solved[k] - q[i, k]
    return cost / 2


def thermal_cost(
    logs: Floats,
    ladder_slopes: Floats,
    own: Floats,
    duty_is_free: bool,
    interval: float,
    energy: float,
    nodes: Floats,
    counts: Floats,
    powers: Floats,
    head: Floats,
    gain: Floats,
    added: Floats,
    slopes: Floats,
    gradient: Floats,
) -> tuple[float, Floats, Floats]:
    """The negative log-likelihood where each node's variance is `gain` × the thermal motion's + `added`.

    `own` holds the squared duty and each axis's ln k, and `energy` is kB T over the unit of variance. Returns the
    cost, the variances (axes, nodes) and the cost's slopes in them. For the ladder's parameters and then `own`, it
    adds the variances' slopes to `slopes`, and to `gradient` the part of the cost's that does not go through them.
    """
    duty, longer = (math.sqrt(min(max(square, 0.0), 1.0)) for square in (own[0], own[0] + _STEP))
    camera, cost = (duty, longer, duty_is_free, interval, energy, nodes, gain), 0.0
    variances, pulls = added.copy(), np.zeros(counts.shape)
    for axis, trap in enumerate(np.exp(own[1 : 1 + len(counts)]).tolist()):
        modes = normal_modes(logs, ladder_slopes, trap)
        cost += _axis_cost(axis, *modes, *camera, counts, powers, head, variances, pulls, slopes, gradient)
        if not cost < math.inf:
            break
    return cost, variances, pulls


@summing_kernel
def _axis_cost(
    axis: int,
    amplitudes: Floats,
    rates: Floats,
    of_amplitudes: Floats,
    of_rates: Floats,
    duty: float,
    longer: float,
    duty_is_free: bool,
    interval: float,
    energy: float,
    nodes: Floats,
    gain: Floats,
    counts: Floats,
    powers: Floats,
    head: Floats,
    variances: Floats,
    pulls: Floats,
    slopes: Floats,
    gradient: Floats,
) -> float:
    count, size, fluid, n, cost = counts.shape[1], head.shape[1], len(of_rates) - 1, len(rates), 0.0
    at, faster, blurred = np.empty((n, count + size)), np.empty((n, count + size)), np.empty((n, count + size))
    shapes, shape_pulls = np.empty((n, size)), np.empty((n, size))
    for i in range(n):
        amplitude = energy * amplitudes[i]
        _unit_mode(rates[i] * interval, duty, nodes, size, at[i])
        _unit_mode(rates[i] * interval * math.exp(_STEP), duty, nodes, size, faster[i])
        if duty_is_free:
            _unit_mode(rates[i] * interval, longer, nodes, size, blurred[i])
        for k in range(count + size):
            scale = amplitude * gain[k] if k < count else math.sqrt(amplitude)
            faster[i, k] = scale * (faster[i, k] - at[i, k]) / _STEP
            blurred[i, k] = scale * (blurred[i, k] - at[i, k]) / _STEP if duty_is_free else 0.0
            at[i, k] *= scale
        for k in range(count):
            variances[axis, k] += at[i, k]
        for k in range(size):
            shapes[i, k] = at[i, count + k]
    for k in range(count):
        if not variances[axis, k] > 0:
            return np.inf
        ratio = powers[axis, k] / (nodes[S, k] * variances[axis, k]) if k >= size else 0.0
        cost += (counts[axis, k] * math.log(variances[axis, k]) + ratio) / 2
        pulls[axis, k] = (counts[axis, k] - ratio) / (2 * variances[axis, k])
    cost += _head_cost(head[axis], variances[axis], shapes, nodes[S], pulls[axis], shape_pulls)
    if not cost < np.inf:
        return np.inf
    for i in range(n):
        by_amplitude = by_rate = by_duty = 0.0
        for k in range(size):
            by_amplitude += shape_pulls[i, k] * shapes[i, k] / 2
            by_rate += shape_pulls[i, k] * faster[i, count + k]
            by_duty += shape_pulls[i, k] * blurred[i, count + k]
        gradient[fluid] += by_duty
        for k in range(count):
            slopes[fluid, axis, k] += blurred[i, k]
        for p in range(fluid + 1):
            row, a, b = p if p < fluid else fluid + 1 + axis, of_amplitudes[p, i], of_rates[p, i]
            gradient[row] += a * by_amplitude + b * by_rate
            out = slopes[row, axis]
            for k in range(count):
                out[k] += a * at[i, k] + b * faster[i, k]
    return cost

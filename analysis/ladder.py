"""Any linear fluid as a ladder of springs and dashpots, and the normal modes of a bead in it.

The force on the bead is K(s) = γ s + Kₑ + Σ gⱼ s / (s + rⱼ): the solvent's drag, a plateau, and Maxwell modes with
springs g and relaxation rates r. With a trap k, ⟨x(t) x(0)⟩ = kB T Σ Aᵢ exp(−λᵢ t), where the λᵢ are the roots of

    f(λ) = γ + Σ gⱼ / (rⱼ − λ),    with the spring k + Kₑ as a mode of rate zero,

one above each rⱼ, and Aᵢ = 1 / (λᵢ² f′(λᵢ)).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .compiled import helper, summing_kernel
from .trajectory import Complexes, Floats

SOLVENT, PLATEAU, MODES = range(3)
"""Places in `Ladder.logs`. From MODES on come all the springs, and then all the rates."""
ABSENT = -300.0
"""The logarithm of a spring that is not there."""


class Ladder(NamedTuple):
    logs: Floats
    slopes: Floats
    """Of `logs`, with a row for each parameter that they depend on."""

    @classmethod
    def of(cls, drag: float, springs: ArrayLike = (), rates: ArrayLike = (), plateau: float = 0.0) -> "Ladder":
        logs = np.r_[math.log(drag), math.log(plateau) if plateau else ABSENT, np.log(springs), np.log(rates)]
        return cls(logs, np.empty((0, len(logs))))

    @property
    def drag(self) -> float:
        return math.exp(self.logs[SOLVENT])

    @property
    def plateau(self) -> float:
        return math.exp(self.logs[PLATEAU]) if self.logs[PLATEAU] > ABSENT else 0.0

    @property
    def springs(self) -> Floats:
        return np.exp(self.logs[MODES : 1 + len(self.logs) // 2])

    @property
    def rates(self) -> Floats:
        return np.exp(self.logs[1 + len(self.logs) // 2 :])

    def stiffness(self, omega: Floats) -> tuple[Complexes, Complexes]:
        """K at these angular frequencies, and its slopes."""
        s, rates = 1j * omega, self.rates[:, None]
        modes = self.springs[:, None] * s / (s + rates)
        parts = np.vstack([self.drag * s, np.full_like(s, self.plateau), modes])
        return parts.sum(axis=0), self.slopes @ np.vstack([parts, -modes * rates / (s + rates)])

    def creep(self, time: Floats, trap: float = 0.0) -> tuple[Floats, Floats]:
        """The displacement per unit of a steady force, and its slopes."""
        # A spring this weak stretches for a billion times longer than any time asked for.
        weakest = 1e-9 * self.drag / time.max(initial=1.0)
        amplitudes, rates, of_amplitudes, of_rates = normal_modes(self.logs, self.slopes, trap + weakest)
        elapsed = np.outer(rates, time)
        parts = -amplitudes[:, None] * np.expm1(-elapsed)
        speeding = amplitudes[:, None] * elapsed * np.exp(-elapsed)
        return parts.sum(axis=0), (of_amplitudes @ parts + of_rates @ speeding)[:-1]


@helper
def _root(drag: float, springs: Floats, poles: Floats, i: int) -> tuple[int, float]:
    """The root above pole `i`, as the nearer pole and the distance from it, so that no digits are lost."""
    n, near, reach = len(poles), i, 0.0
    for j in range(n):
        reach += springs[j] / drag
    if i + 1 < n:
        reach, middle = (poles[i + 1] - poles[i]) / 2, drag
        for j in range(n):
            middle += springs[j] / (poles[j] - poles[i] - reach)
        near = i if middle >= 0 else i + 1
    side = 1.0 if near == i else -1.0
    low, high, distance = 0.0, reach * (1 + 1e-12), 0.0
    for _ in range(100):
        # The near pole is kept whole and the rest is taken as a straight line, which leaves a quadratic.
        rest, slope = drag, 0.0
        for j in range(n):
            if j != near:
                inverse = 1 / (poles[j] - poles[near] - side * distance)
                rest += springs[j] * inverse
                slope += springs[j] * inverse * inverse
        if side * rest * distance > springs[near]:
            high = distance
        else:
            low = distance
        b = side * rest - slope * distance
        radical = math.sqrt(b * b + 4 * slope * springs[near])
        better = 2 * springs[near] / (b + radical) if b > 0 else (radical - b) / (2 * slope)
        if abs(better - distance) <= 1e-9 * better:
            return near, side * better
        distance = better if low < better < high else (math.sqrt(low * high) if low else high / 2)
    return near, side * distance


@summing_kernel
def normal_modes(logs: Floats, slopes: Floats, trap: float) -> tuple[Floats, Floats, Floats, Floats]:
    """A and λ, and the slopes of ln A and of ln λ: a row for each row of `slopes`, and a last one for ln `trap`."""
    n, size = len(logs) // 2, len(slopes)
    drag, plateau = math.exp(logs[SOLVENT]), math.exp(logs[PLATEAU])
    springs, poles, place = np.empty(n), np.empty(n), np.empty(n, np.int64)
    springs[0], poles[0], place[0] = trap + plateau, 0.0, 0
    for j in range(1, n):
        at = j
        while at > 1 and logs[n + place[at - 1]] > logs[n + j]:
            place[at] = place[at - 1]
            at -= 1
        place[at] = j
    for j in range(1, n):
        springs[j] = math.exp(logs[PLATEAU + place[j]])
        poles[j] = max(math.exp(logs[n + place[j]]), poles[j - 1] * (1 + 1e-7))

    amplitudes, rates = np.empty(n), np.empty(n)
    of_amplitudes, of_rates = np.empty((size + 1, n)), np.empty((size + 1, n))
    of_f, of_first = np.zeros(2 * n), np.zeros(2 * n)
    for i in range(n):
        near, offset = _root(drag, springs, poles, i)
        rate, first, second = poles[near] + offset, 0.0, 0.0
        of_f[SOLVENT] = drag
        for j in range(n):
            inverse = 1 / (poles[j] - poles[near] - offset)
            square = springs[j] * inverse * inverse
            first, second = first + square, second + 2 * square * inverse
            of_f[PLATEAU + place[j]], of_first[PLATEAU + place[j]] = springs[j] * inverse, square
            if j:
                of_f[n + place[j]], of_first[n + place[j]] = -square * poles[j], -2 * square * inverse * poles[j]
        amplitudes[i], rates[i] = 1 / (rate * rate * first), rate
        by_trap = of_f[PLATEAU] * trap / springs[0], of_first[PLATEAU] * trap / springs[0]
        of_f[PLATEAU] *= plateau / springs[0]
        of_first[PLATEAU] *= plateau / springs[0]
        for p in range(size + 1):
            change, first_change = by_trap if p == size else (0.0, 0.0)
            for j in range(2 * n if p < size else 0):
                change += slopes[p, j] * of_f[j]
                first_change += slopes[p, j] * of_first[j]
            shift = -change / first
            of_rates[p, i] = shift / rate
            of_amplitudes[p, i] = -2 * shift / rate - (first_change + second * shift) / first
    return amplitudes, rates, of_amplitudes, of_rates

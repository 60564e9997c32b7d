"""Choosing the tones of a drive, so that the least certain parameter of the fluid is known soonest."""

import math
from dataclasses import replace

import numpy as np
from scipy.fft import next_fast_len

from ..bayes.foresight import Stiffness, foreseen, with_tones
from ..bayes.parameters import quantities
from ..bayes.posterior import Part, Peak
from ..conditions import Calibration, Conditions
from ..errors import AnalysisError
from ..fluid import Fluid
from ..roles import Role, role_of
from ..stopping import SHORTEST_WATCH, StoppingRule
from ..trajectory import Complexes, Floats, Mover
from .waveform import Tone, Waveform

REACH = 5e-6
"""Of a stage or a trap to either side, unless the user knows better."""
RESPONSE = 200e-9
"""The bead's RMS motion about the trap's centre, which must stay within the trap's linear range."""
TONES = 18
HIGHEST = 0.2
"""Of the frame rate."""
LONGEST_PERIOD = 60.0
SPREAD = 0.12
"""The share of the effort that all tones get alike. It tests the model and equilibrium, and measures the delay."""
CREST = 2.2
"""Roughly the peak over the RMS of the finished waveform."""
STRAIN = 0.3
"""The RMS motion of the bead through the fluid, in radii."""


def _goals(peak: Peak, omega: Floats) -> Floats:
    """A row for each logarithm that the stopping rule waits for: its slopes in the free parameters."""
    if peak.model.is_continuous or peak.model.has_plateau:
        force, slopes = peak.ladder.stiffness(omega)
        goals = np.zeros((len(omega) + 1, len(peak.theta)))
        goals[:-1, peak.posterior.places[Part.FLUID]] = (slopes / force).real.T
        goals[-1, peak.posterior.places[Part.STIFFNESS].start] = 1
    else:
        named = [q for name, q in quantities(peak).items() if role_of(name) is not Role.STIFFNESS]
        goals = np.array([quantity.log_and_gradient(peak.theta)[1] for quantity in named])
    return goals[:, peak.posterior.free]


def _best_shares(thermal: Floats, by_tone: Floats, goals: Floats, precision: float) -> tuple[Floats, float]:
    """Effort moves to the tones that help the worst goals most. Also the factor on the duration that this needs."""
    shares, urgency, longer = np.full(len(by_tone), 1 / len(by_tone)), np.ones(len(goals)), 1.0
    mixed = shares
    for _ in range(150):
        mixed = (1 - SPREAD) * shares + SPREAD / len(shares)
        solved = np.linalg.solve(thermal + np.tensordot(mixed, by_tone, 1), goals.T)
        variances = (goals.T * solved).sum(axis=0)
        urgency = urgency * (variances / variances.max()) ** 0.3 + 1e-6
        shares = shares * np.sqrt(((by_tone @ solved) * solved).sum(axis=1).clip(1e-300) @ urgency)
        shares, longer = shares / shares.sum(), float(variances.max() * (2 / precision) ** 2)
    return mixed, longer


def _flat_phases(harmonics: Floats, amplitudes: Complexes) -> Floats:
    """Of a hundred seeded draws, those with the lowest peaks in the drive and the response, which `amplitudes` has."""
    random, size = np.random.default_rng(0), next_fast_len(4 * int(harmonics.max())) or 0

    def peaks(phases: Floats) -> float:
        lines = np.zeros((len(amplitudes), size // 2 + 1), complex)
        lines[:, harmonics.astype(int)] = amplitudes * np.exp(1j * phases)
        waves = np.fft.irfft(lines, size)
        return float((np.abs(waves).max(axis=1) / waves.std(axis=1)).sum())

    return min(random.uniform(-math.pi, math.pi, (100, len(harmonics))), key=peaks)


def _tones(passive: Peak, mover: Mover, limits: Floats, rule: StoppingRule) -> tuple[float, Floats, Complexes, float]:
    """For a record as long as that of `passive`: the period, the harmonics, their motions, and the time needed."""
    duration, trap = passive.problem.span.duration, math.exp(passive.parts[Part.STIFFNESS][0])
    period = float(min(max(math.floor(duration / 3), 10), LONGEST_PERIOD))
    harmonics = np.unique(2 * np.floor(np.geomspace(1, HIGHEST * passive.problem.rate * period, TONES) / 2) + 1)
    omega = 2 * np.pi * harmonics / period
    follows = trap / (trap + passive.ladder.stiffness(omega)[0])
    # By the metre of drive: the drive itself, the bead's distance from the trap, and its way through the fluid.
    motions = np.array([np.ones(len(omega)), 1 - follows, follows])
    loads = (np.abs(motions) / limits[:, None]) ** 2
    # A tone alone may be this strong. Tones share the budget of whichever limit each is nearest to.
    fullest = np.sqrt(2 / loads.max(axis=0))
    peak = with_tones(passive, mover, omega, fullest)
    rows = peak.posterior.response_misses(peak.theta)[1][peak.posterior.free].reshape(-1, 2, len(omega))
    by_tone, goals = np.einsum("pat,qat->tpq", rows, rows), _goals(peak, np.geomspace(*rule.band, 3))
    shares, longer = _best_shares(peak.information - by_tone.sum(axis=0), by_tone, goals, rule.precision)
    amplitudes = fullest * np.sqrt(shares)
    amplitudes /= math.sqrt((loads[1:] @ amplitudes**2).max() / 2)
    return period, harmonics, amplitudes * motions[:2], min(max(duration * longer, SHORTEST_WATCH), 1e5)


def design_drive(
    fluid: Fluid,
    stiffness: Stiffness,
    conditions: Conditions,
    rate: float,
    mover: Mover = Mover.STAGE,
    reach: float = REACH,
    response: float = RESPONSE,
    rule: StoppingRule | None = None,
) -> Waveform:
    """Odd harmonics of one period, for a drive along x.

    The `mover` goes no further than `reach` from its centre, the bead strays from the trap's centre by at most
    `response` RMS, and it moves through the fluid by at most 0.3 radii RMS.
    """
    if not (np.min(stiffness) > 0 and 0 < reach < math.inf and 0 < response < math.inf):
        raise AnalysisError("A drive needs a trap, and a positive reach and response.")
    limits = np.array([reach / CREST, response, STRAIN * (conditions.radius or math.inf)])

    def tones_for(duration: float) -> tuple[float, Floats, Complexes, float]:
        passive = foreseen(fluid, stiffness, conditions, conditions.without(Calibration.NOISE), rate, duration, 2)
        return _tones(passive, mover, limits, rule or StoppingRule())

    # The best tones depend on the duration, which depends on the tones.
    period, harmonics, motions, _ = tones_for(tones_for(tones_for(3 * LONGEST_PERIOD)[-1])[-1])
    columns = harmonics / period, np.abs(motions[0]), _flat_phases(harmonics, motions)
    waveform = Waveform(tuple(Tone(*tone) for tone in np.transpose(columns).tolist()), period)
    fits = min(1.0, 0.995 * reach / float(np.abs(waveform.at(np.arange(0, period, 0.25 / rate))).max()))
    return replace(waveform, tones=tuple(replace(tone, amplitude=fits * tone.amplitude) for tone in waveform.tones))

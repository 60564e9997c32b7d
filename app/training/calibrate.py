"""Measuring a trained network's errors on traces that it has not seen."""

import itertools
import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ...analysis.network.trained import ErrorTable, run_layers
from ...analysis.trajectory import Floats
from .examples import simulate_examples

WINDOWS_PER_TRACE = 256
RANGES = 3
_TRACES_AT_ONCE = 100
_NORMAL_95 = 1.96


def _scale(errors: Floats, claimed: Floats) -> float:
    """Wide enough for one window, whose tails are not Gaussian, and for the average of many."""
    tails = np.quantile(np.abs(errors) / claimed, 0.95) / _NORMAL_95
    return max(float(tails), math.sqrt(np.mean(errors.var(axis=1) / np.mean(claimed**2, axis=1))))


def _bias(errors: Floats) -> float:
    """The scatter of the traces' average errors beyond chance, at the upper end of what these traces allow."""
    squares, chance = errors.mean(axis=1) ** 2, errors.var(axis=1, ddof=1) / errors.shape[1]
    excess = squares - chance
    typical = max(excess.mean(), 0.0) + excess.std() / math.sqrt(len(excess))
    return math.sqrt(max(typical, np.quantile(squares / _NORMAL_95**2 - chance, 0.96)))


def calibrate(window: int, weights: Mapping[str, NDArray], traces: int, random: np.random.Generator) -> ErrorTable:
    cases, outcomes = [], []
    for first in range(0, traces, _TRACES_AT_ONCE):
        rows = np.arange(min(_TRACES_AT_ONCE, traces - first))
        examples = simulate_examples(window, len(rows), WINDOWS_PER_TRACE, random)
        for given in itertools.product((False, True), repeat=3):
            estimates, claimed = np.reshape(
                run_layers(weights, *examples.inputs(rows, np.array(given))), (2, len(rows), -1)
            )
            outcomes.append(np.stack([estimates - examples.targets(rows), claimed], axis=1))
            cases.append(ErrorTable.case(given, examples.decays))
    case_of, outcome_of = np.concatenate(cases), np.concatenate(outcomes)
    shape = ErrorTable.CASES, RANGES
    table = ErrorTable(np.empty((ErrorTable.CASES, RANGES - 1)), np.empty(shape), np.empty(shape))
    for case in range(ErrorTable.CASES):
        errors, claimed = outcome_of[case_of == case].transpose(1, 0, 2)
        typical = np.sqrt(np.mean(claimed**2, axis=1))
        ranges = np.array_split(np.argsort(typical), RANGES)
        table.edges[case] = [typical[members[0]] for members in ranges[1:]]
        table.scales[case] = [_scale(errors[members], claimed[members]) for members in ranges]
        table.biases[case] = [_bias(errors[members]) for members in ranges]
    return table

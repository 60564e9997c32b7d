"""The kernels that a fit needs last. Run as a program, it compiles them while another process compiles the first."""

import gc

import numpy as np

from .bayes.likelihood import thermal_cost
from .ladder import Ladder
from .mixture import limits
from .summary.edges import Edges
from .summary.lines import subtract_line
from .summary.thinning import Thinning


def compile_late_kernels() -> None:
    """On data that mean nothing, but have the types of a fit's, and from a fit's end backwards, to meet it halfway."""
    row, table = np.ones(3), np.ones((3, 3))
    summary = table, np.ones((1, 3)), np.ones((1, 3)), np.ones((1, 2))
    thermal_cost(*Ladder.of(1.0), row, True, 1.0, 1.0, *summary, row, table, np.zeros((2, 1, 3)), np.zeros(2))
    limits(row, table, table)
    segment = np.sin(np.arange(1000.0))[None]
    subtract_line(segment.copy(), 318)
    Thinning().extended(segment, segment)
    Edges().extended(segment, 1000 * table)


if __name__ == "__main__":
    gc.disable()  # a short life, in which the compiler makes millions of objects
    compile_late_kernels()
    gc.freeze()

"""How the analysis' inner loops are compiled.

Every user waits for the first compilation. Inside a kernel, each NumPy function, array expression and assignment of
an array to a slice adds tenths of a second to that, so kernels are plain loops.
"""

from typing import Any

from ..jit import helpers, kernels

_SUMS = {"reassoc", "contract"}

kernel: Any = kernels()
summing_kernel: Any = kernels(fastmath=_SUMS)
"""May reorder sums, which lets them use vector instructions. Sum into local variables, never into an array's element:
that sum's order is chosen at run time, by where the arrays lie, so equal records would not give equal fits."""
helper: Any = helpers()
"""Compiled only as a part of the kernels that call it. To any other caller it is plain Python."""
summing_helper: Any = helpers(fastmath=_SUMS)

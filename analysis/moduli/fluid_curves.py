"""The moduli and the compliance of a fluid whose model is known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..fluid import Fluid
from ..trajectory import Floats


@dataclass(frozen=True, eq=False)
class FluidCurves:
    """G′ and G″ in Pa and |η*| in Pa s against `omega` in rad/s, and J in 1/Pa against `time` in s."""

    omega: Floats
    storage: Floats
    loss: Floats
    viscosity: Floats
    time: Floats
    compliance: Floats

    @classmethod
    def of(cls, fluid: Fluid, omega: ArrayLike, time: ArrayLike = ()) -> "FluidCurves":
        omega, time = np.asarray(omega, dtype=np.float64), np.asarray(time, dtype=np.float64)
        modulus = fluid.modulus(omega)
        compliance = fluid.ladder(1.0, time.min(initial=1.0)).creep(time)[0]
        return cls(omega, modulus.real, modulus.imag, np.abs(modulus) / omega, time, compliance)

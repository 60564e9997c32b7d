"""The moduli and the compliance of a fluid whose model is known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..fluid import Fluid
from ..trajectory import Floats


def creep_compliance(fluid: Fluid, time: Floats) -> Floats:
    """J(t), from the normal modes of the fluid's springs and dashpots under a steady stress."""
    viscosities = np.array([fluid.solvent_viscosity, *(mode.viscosity for mode in fluid.modes)])
    stretch = np.column_stack([np.ones(len(fluid.modes)), -np.eye(len(fluid.modes))]) / np.sqrt(viscosities)
    springs = np.array([mode.viscosity / mode.relaxation_time for mode in fluid.modes])
    rates, vectors = np.linalg.eigh(stretch.T * springs @ stretch)
    # The first mode, with a rate of zero, is the flow.
    retarded = -np.expm1(-np.outer(time, rates[1:])) @ (vectors[0, 1:] ** 2 / rates[1:])
    return time / fluid.viscosity + retarded / fluid.solvent_viscosity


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
        return cls(omega, modulus.real, modulus.imag, np.abs(modulus) / omega, time, creep_compliance(fluid, time))

import pytest

from rheotrap.analysis.bayes.reported import allow_for_drift_along_one_axis
from rheotrap.analysis.result import Estimate


@pytest.mark.parametrize(
    ("weak", "is_drift"), [((None, None, 0.7), True), ((None, None, 1.8), False), ((0.5, 0.4, 0.7), False)]
)
def test_modes_are_not_the_fluid_s_if_one_axis_alone_seems_to_have_no_trap(weak, is_drift):
    parameters = {
        "viscosity": Estimate(0.2, 0.08, None, "Pa.s"),
        "solvent_viscosity": Estimate(0.006, 0.002, 0.01, "Pa.s"),
        "stiffness_x": Estimate(*weak, "N/m"),
        "stiffness_y": Estimate(2.0, None, 2.7, "N/m"),
    }
    assert bool(allow_for_drift_along_one_axis(parameters, "viscosity")) == is_drift
    assert (parameters["viscosity"].value, parameters["viscosity"].low) == ((None, 0.002) if is_drift else (0.2, 0.08))

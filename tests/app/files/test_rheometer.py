import numpy as np
import pytest

from rheotrap.app.errors import InputError
from rheotrap.app.files.rheometer import read_rheometer
from tests.app.sample_files import JEFFREYS

OMEGA = np.geomspace(1, 1000, 20)
MODULUS = JEFFREYS.modulus(OMEGA)


def sweep(tmp_path, header, *columns):
    np.savetxt(
        tmp_path / "sweep.csv", np.column_stack(columns), "%.6g", ",", header=header, comments="", encoding="utf-8"
    )
    return tmp_path / "sweep.csv"


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("omega_rad_s,storage_pa,loss_pa", (OMEGA, MODULUS.real, MODULUS.imag)),
        ("Loss Modulus [Pa],Angular Frequency [rad/s],Storage Modulus [Pa]", (MODULUS.imag, OMEGA, MODULUS.real)),
        ("f (Hz),G' (mPa),G'' (mPa)", (OMEGA / 2 / np.pi, MODULUS.real * 1e3, MODULUS.imag * 1e3)),
        ("ω (rad/s),G′ (Pa),G″ (Pa)", (OMEGA, MODULUS.real, MODULUS.imag)),
        ("FREQUENCY (HZ),Complex viscosity (mPa·s)", (OMEGA / 2 / np.pi, abs(MODULUS) / OMEGA * 1e3)),
        ("omega_rad_s,viscosity_pa_s", (OMEGA, abs(MODULUS) / OMEGA)),
    ],
)
def test_headings_as_rheometers_write_them(tmp_path, header, columns):
    fluid = read_rheometer(sweep(tmp_path, header, *columns)).fit.fluid
    assert (fluid.viscosity, fluid.modes[0].relaxation_time) == pytest.approx((0.011, 0.02), rel=1e-3)


@pytest.mark.parametrize(
    ("header", "cause"),
    [("frequency,G' (Pa)", "no unit"), ("frequency (1/s),G' (Pa)", "unknown unit"), ("a,G' (Pa)", "no column of freq")],
)
def test_what_is_ambiguous_is_refused(tmp_path, header, cause):
    with pytest.raises(InputError, match=cause):
        read_rheometer(sweep(tmp_path, header, OMEGA, MODULUS.real))

import numpy as np
import pytest

from rheotrap.app.errors import InputError
from rheotrap.app.files.rheometer import read_rheometer
from tests.app.files.tables.test_binary import workbook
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
        ('"Shear Rate, 1/s","Apparent Viscosity, mPa-s"', (OMEGA, abs(MODULUS) / OMEGA * 1e3)),
        ("Shear rate (1/s),Shear stress (Pa)", (OMEGA, abs(MODULUS))),
        ("Shear Stress (D/cm²),Shear Rate (1/sec)", (10 * abs(MODULUS), OMEGA)),
    ],
)
def test_headings_as_rheometers_write_them(tmp_path, header, columns):
    fluid = read_rheometer(sweep(tmp_path, header, *columns)).fit.fluid
    assert (fluid.viscosity, fluid.modes[0].relaxation_time) == pytest.approx((0.011, 0.02), rel=1e-3)


def test_a_reading_that_is_out_of_range_is_skipped(tmp_path):
    path = sweep(
        tmp_path, "omega_rad_s,storage_pa,loss_pa", OMEGA, np.where(OMEGA < 2, np.nan, MODULUS.real), MODULUS.imag
    )
    path.write_text(path.read_text().replace("nan", "******"))
    assert read_rheometer(path).fit.fluid.viscosity == pytest.approx(0.011, rel=1e-3)


@pytest.mark.parametrize(
    ("header", "cause"),
    [("frequency,G' (Pa)", "no unit"), ("frequency (1/s),G' (Pa)", "unknown unit"), ("a,G' (Pa)", "no column of freq")],
)
def test_what_is_ambiguous_is_refused(tmp_path, header, cause):
    with pytest.raises(InputError, match=cause):
        read_rheometer(sweep(tmp_path, header, OMEGA, MODULUS.real))


def rows(*columns, before=""):
    return [before + "\t".join(f"{value:.5g}" for value in row) for row in zip(*columns, strict=True)]


def rheocompass(modulus=MODULUS, parts=(slice(None),)):
    lines = ["Project:\tMicelles", "", "Test:\tViscosity at 25 °C", "", "Result:\tSweep 1", ""]
    for number, part in enumerate(parts, 1):
        lines += [f"Interval and data points:\t{number}\t{len(OMEGA[part])}"]
        lines += ["Interval data:\tPoint No.\tAngular Frequency\tStorage Modulus\tLoss Modulus\tTorque\tStatus"]
        lines += ["\t" * 6, "\t\t[rad/s]\t[Pa]\t[Pa]\t[mN·m]\t"]
        numbers = rows(range(20), OMEGA, modulus.real, modulus.imag, OMEGA / 1e4, before="\t")[part]
        lines += [*(f"{line}\tTruStrain™" for line in numbers), ""]
    return lines


RHEOPLUS = [
    *("Data Series Information", "Name:\t\t\tmicelles 1", "Number of Intervals:\t\t\t1", "Calculating Constants:"),
    *(" - Csr [min/s]:\t\t\t6,0123", "", "Interval:\t\t\t1", "Number of Data Points:\t\t\t20", "Measuring Profile:"),
    *("  Strain\t\t\tAmplitude gamma = 5 %", "\t\t\tAngular Frequency omega = 1 ... 1000 1/s log", ""),
    "Meas. Pts.\tAngular Frequency\tStorage Modulus\tLoss Modulus\tComplex Viscosity\tStatus",
    "\t[1/s]\t[Pa]\t[Pa]\t[Pa·s]\t[]",
    *(r.replace(".", ",") + "\tDSO" for r in rows(range(20), OMEGA, MODULUS.real, MODULUS.imag, abs(MODULUS) / OMEGA)),
]
TRIOS_NAMES = "Storage modulus\tLoss modulus\tTan(delta)\tAngular frequency\tOscillation torque\tTemperature"
TRIOS_UNITS = "MPa\tMPa\t\trad/s\tµN.m\t°C"
TRIOS_STEPS = {
    "Amplitude sweep - 1": rows(*np.tile([[1e-7], [2e-7], [2], [10], [3], [25]], 8)),
    "Frequency sweep - 2": rows(MODULUS.real / 1e6, MODULUS.imag / 1e6, OMEGA, OMEGA, OMEGA, [25] * 20),
}
TRIOS = ["Filename\tmicelles", "Instrument type\tDiscovery HR-2", "Rundate\t3/5/2024", "Gap\t52 µm", ""]
for step, numbers in TRIOS_STEPS.items():
    TRIOS += ["[step]", step, TRIOS_NAMES, TRIOS_UNITS, *numbers, ""]
FLOW = rows(OMEGA, abs(MODULUS), 1e3 * abs(MODULUS) / OMEGA)
EXPORTS = {
    "RheoCompass": (rheocompass(), "utf-16"),
    "RheoCompass in two intervals": (rheocompass(parts=(slice(9), slice(9, 20))), "utf-16"),
    "RheoPlus": (RHEOPLUS, "cp1252"),
    "TRIOS": (TRIOS, "cp1252"),
    "RheoWin": (["f in Hz\tG' in Pa\tG\" in Pa", *rows(OMEGA / 2 / np.pi, MODULUS.real, MODULUS.imag)], "utf-8"),
    "flow curve": (["Shear Rate\tShear Stress\tViscosity", "[1/s]\t[Pa]\t[mPa·s]", *FLOW], "utf-16"),
    "rSpace flow curve": (["Shear rate(s-¹)\tShear stress(Pa)\tShear viscosity(mPa s)", *FLOW], "cp1252"),
}


def exported(tmp_path, lines, encoding="utf-8"):
    (tmp_path / "export.txt").write_text("\n".join(lines), encoding=encoding, newline="\r\n")
    return read_rheometer(tmp_path / "export.txt")


@pytest.mark.parametrize("name", EXPORTS)
def test_exports(tmp_path, name):
    found = exported(tmp_path, *EXPORTS[name])
    np.testing.assert_allclose(found.omega, OMEGA, rtol=1e-4)
    assert found.fit.parameters["viscosity"].value == pytest.approx(0.011, rel=1e-3)
    assert [warning.code for warning in found.fit.warnings] == ["flow_curve"] * ("flow" in name)


def test_a_workbook_with_a_sheet_for_each_step(tmp_path):
    steps = {
        name: [[name], *(r.split("\t") for r in (TRIOS_NAMES, TRIOS_UNITS, *lines))]
        for name, lines in TRIOS_STEPS.items()
    }
    found = read_rheometer(workbook(tmp_path / "a.xlsx", Details=[["Gap", 52]], **steps))
    np.testing.assert_allclose(found.loss, MODULUS.imag, rtol=1e-4)


def test_repeats_are_pooled_but_not_other_samples(tmp_path):
    assert len(exported(tmp_path, rheocompass() + rheocompass(1.02 * MODULUS)).omega) == 40
    with pytest.raises(InputError, match="2 sweeps that differ"):
        exported(tmp_path, rheocompass() + rheocompass(1.5 * MODULUS))

import numpy as np
import pytest

from rheotrap.analysis import Fluid, water_viscosity
from rheotrap.app.files.profiles import ProfileStore, RigProfile
from rheotrap.app.results.water_check import check_water
from rheotrap.fake_hardware import simulate
from tests.app.sample_files import (
    BEAD,
    CONDITIONS,
    JEFFREYS,
    STIFFNESS,
    VISCOSITY,
    command,
    made_up_result,
    positions,
    read_csv,
    write_table,
)


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "run.csv")


def analyzed(capsys, *arguments):
    ran = command(capsys, "analyze", *arguments, *BEAD, "--json")
    assert ran.code == 0, ran.err
    (result,) = ran.objects
    return result


def value(result, name="viscosity"):
    return result["parameters"][name]["value"]


@pytest.mark.parametrize("method", [[], ["--two-step"], ["--method", "acf"], ["--method", "cnn"]], ids=" ".join)
def test_every_method_finds_the_viscosity(capsys, table, method):
    result = analyzed(capsys, table, *method)
    assert (result["model"], result["samples"], result["missing"]) == ("newtonian", 10_000, 0)
    assert result["rate_hz"] == pytest.approx(1000)
    assert result["method"] == (method or ["bayes"])[-1].lstrip("-")
    viscosity = result["parameters"]["viscosity"]
    assert viscosity["low"] < viscosity["value"] < viscosity["high"]
    assert (viscosity["value"], viscosity["unit"]) == (pytest.approx(VISCOSITY, rel=0.1), "Pa s")


def test_words_without_a_radius(capsys, table):
    out = command(capsys, "analyze", table).out
    assert all(words in out for words in ("run.csv: Newtonian fluid", "µN/m", "Drag", "Warning"))


def test_a_missing_unit_is_asked_for(capsys, tmp_path):
    np.savetxt(tmp_path / "bare.txt", positions())
    assert command(capsys, "analyze", tmp_path / "bare.txt", "--columns", "x,y", "--rate", "1kHz").refused("--unit")


@pytest.mark.parametrize("text", ["", "t_s,x_nm\n0,1\n1,2\n", "some\nwords\n", "x_nm\n" + "1\n" * 500])
def test_a_useless_file_gets_one_line(capsys, tmp_path, text):
    (tmp_path / "bad.csv").write_text(text)
    ran = command(capsys, "analyze", tmp_path / "bad.csv", "--rate", "1Hz")
    assert ran.refused("bad.csv"), ran


def test_height_and_uncertainties(capsys, table):
    bulk = analyzed(capsys, table, "--fluid-density", "0")
    near = analyzed(capsys, table, "--fluid-density", "0", "--height", "5um", "--radius-uncertainty", "10%")
    assert value(bulk) / value(near) == pytest.approx(1.126, abs=0.003)
    assert near["parameters"]["viscosity"]["systematic"] > 0.1 > bulk["parameters"]["viscosity"]["systematic"]


def test_calibration_files(capsys, table, tmp_path):
    water = write_table(tmp_path / "water.csv", fluid=Fluid(water_viscosity(295.15)), seed=1)
    stuck = write_table(tmp_path / "stuck.csv", np.random.default_rng(0).normal(0, 1e-10, (5000, 2)))
    conditions = analyzed(capsys, table, "--water", water, "--stuck", stuck)["conditions"]
    assert conditions["stiffness"] == pytest.approx([STIFFNESS] * 2, rel=0.1)
    assert 0.02 < conditions["stiffness_uncertainty"] < 0.05
    assert conditions["noise"] == pytest.approx(1e-10, rel=0.05)
    assert command(capsys, "analyze", table, *BEAD, "--water", table).refused("Fail: the viscosity")


def test_a_profile_holds_only_for_its_own_bead(capsys, table):
    rig = RigProfile("left rig", conditions=CONDITIONS).with_water(check_water(made_up_result(0.95e-3)))
    ProfileStore().save(rig)
    same, other = (
        command(capsys, "analyze", table, "--profile", rig.name, "--json", *r) for r in ([], ["--radius", "2um"])
    )
    assert same.objects[0]["conditions"]["stiffness"] == [4e-6, 3e-6]
    assert other.objects[0]["conditions"]["stiffness"] is None
    assert "radius was 1 µm and is now 2 µm" in other.err


def test_curves_moduli_and_rheometer(capsys, tmp_path):
    table = write_table(tmp_path / "run.csv", fluid=JEFFREYS, seconds=60)
    names = ("moduli", "compliance", "msd", "spectrum", "allan", "scan")
    outputs = [word for name in names for word in (f"--{name}", tmp_path / f"{name}.csv")]
    assert analyzed(capsys, table, "--exposure", "0", *outputs)["model"] == "jeffreys"
    tables = {name: read_csv(tmp_path / f"{name}.csv") for name in names}
    assert all(tables.values())
    assert list(tables["moduli"][0])[:3] == ["omega_rad_s", "storage_pa", "loss_pa"]
    loss = [
        float(r["loss_pa"]) / JEFFREYS.modulus(float(r["omega_rad_s"])).imag for r in tables["moduli"] if r["loss_pa"]
    ]
    assert np.median(loss) == pytest.approx(1, abs=0.1)
    first = next(row for row in tables["msd"] if row.get("msd_x_m2"))
    assert float(first["msd_x_m2"]) / float(first["msd_x_fit_m2"]) == pytest.approx(1, abs=0.03)

    rheometer = analyzed(capsys, table, "--rheometer", tmp_path / "moduli.csv")["rheometer"]
    assert value(rheometer) == pytest.approx(JEFFREYS.viscosity, rel=0.2)


def test_moduli_need_a_radius(capsys, table, tmp_path):
    assert command(capsys, "analyze", table, "--moduli", tmp_path / "m.csv").refused("radius")
    assert not (tmp_path / "m.csv").exists()


def test_outputs_replace_nothing_unasked(capsys, table, tmp_path):
    out = tmp_path / "out.csv"
    out.write_text("mine")
    assert command(capsys, "analyze", table, "-o", out).refused("already exists")
    assert command(capsys, "analyze", table, "-o", table, "--overwrite").refused("is an input")
    assert command(capsys, "analyze", table, "-o", out, "--msd", out, "--overwrite").refused("same name")
    assert out.read_text() == "mine"
    assert command(capsys, "analyze", table, "-o", out, "--overwrite").code == 0
    assert read_csv(out)[0]["model"] == "newtonian"


def test_a_change_is_timed_on_the_files_clock(capsys, tmp_path):
    table = write_table(tmp_path / "step.csv", np.vstack([positions(), positions(Fluid(2 * VISCOSITY), seed=1)]))
    result = analyzed(capsys, table, "--start", "3s", "--timeline", tmp_path / "t.csv")
    (change,) = result["change_test"]["changes"]
    assert change["time"] == pytest.approx(10, abs=1)
    assert "sample_changed" in [warning["code"] for warning in result["warnings"]]
    assert float(read_csv(tmp_path / "t.csv")[0]["t_s"]) == pytest.approx(3.5, abs=0.01)
    assert value(analyzed(capsys, table, "--start", "10", "--end", "1min")) == pytest.approx(2 * VISCOSITY, rel=0.1)
    assert command(capsys, "analyze", table, "--start", "1min").refused("ends at 20 s")


def test_a_table_of_beads_that_come_and_go_under_one_drift(capsys, tmp_path):
    flow = 2e-6 * np.sin(np.arange(700) / 10)[:, None]
    rows = []
    for bead in range(20):
        frames = np.arange(300) + 17 * bead
        metres = simulate(Fluid(VISCOSITY), 0, CONDITIONS, 25, 12, seed=bead).positions + flow[frames]
        rows.append(np.column_stack([frames, np.full(300, bead), metres * 1e6]))
    np.savetxt(tmp_path / "free.csv", np.vstack(rows), "%g", ",", header="frame,particle,x_um,y_um", comments="")
    result = analyzed(capsys, tmp_path / "free.csv", "--rate", "25Hz", "--free-beads", "--exposure", "0")
    assert value(result) == pytest.approx(VISCOSITY, rel=0.1)
    tables = {name: tmp_path / f"{name}.csv" for name in ("moduli", "msd", "bead-msd", "steps")}
    options = [word for name, path in tables.items() for word in (f"--{name}", path)]
    result = analyzed(capsys, tmp_path / "free.csv", "--rate", "25Hz", "--free-beads", "--model", "newtonian", *options)
    moduli, msd, of_beads, steps = (np.genfromtxt(path, delimiter=",", names=True) for path in tables.values())
    assert np.nanmedian(moduli["viscosity_pa_s"]) == pytest.approx(value(result), rel=0.03)
    assert msd["msd_x_m2"][:5] == pytest.approx(msd["msd_x_fit_m2"][:5], rel=0.15, abs=0)
    assert set(of_beads["bead"]) == set(range(20))
    assert abs(steps["non_gaussian"][0]) < 0.1
    one = analyzed(capsys, tmp_path / "free.csv", "--rate", "25Hz", "--model", "newtonian")
    assert "several_beads" in [warning["code"] for warning in one["warnings"]]

"""Gels, power laws and polydisperse polymers, through the commands and Python."""

import json

import numpy as np
import pandas as pd
import pytest

import rheotrap as rt
from rheotrap.analysis import Fluid, MaxwellMode
from rheotrap.analysis.models.catalogue import MODELS
from rheotrap.app import units
from rheotrap.app.cli import options
from rheotrap.app.cli.main import run
from rheotrap.app.errors import InputError
from rheotrap.app.files.recording import read_recording

KNOWN = "--radius 1um --temperature 22C --exposure 0ms --noise 0nm --fluid-density 0"


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def printed(line):
        code = run(line.split())
        captured = capsys.readouterr()
        assert code == 0, captured.err
        return captured.out

    return printed


def test_the_help_names_every_model():
    assert all(name.rstrip("234") in options.MODELS for name in MODELS)


def test_a_gel_leads_with_its_plateau_and_is_no_fault(command):
    hint = command("simulate -o gel.csv --viscosity 5mPa.s --plateau-modulus 2Pa --duration 20s")
    assert "--stiffness 4uN/m" in hint
    text = command(f"analyze gel.csv {KNOWN} --stiffness 4uN/m")
    assert text.splitlines()[2].split()[:2] == ["Plateau", "modulus"]
    assert "a gel does not flow" in text
    assert "Warning" not in text
    found = json.loads(command(f"analyze gel.csv {KNOWN} --stiffness 4uN/m --json"))
    assert (found["status"], found["headline"]) == ("Good", ["plateau_modulus"])
    assert not found["stiffness_includes_plateau"]
    assert found["parameters"]["plateau_modulus"]["value"] == pytest.approx(2, rel=0.05)

    unaided = json.loads(command(f"analyze gel.csv {KNOWN} --json"))
    assert (unaided["status"], unaided["stiffness_includes_plateau"]) == ("Good", True)
    text = command(f"analyze gel.csv {KNOWN}")
    assert "includes any elastic plateau" in text
    assert "G′" not in text


def test_a_power_law_leads_with_its_moduli_and_the_transform_agrees(command):
    command("simulate -o mucus.csv --viscosity 1mPa.s --power-law 50mPa,0.5 --stiffness 0uN/m --duration 30s")
    text = command(f"analyze mucus.csv {KNOWN} --stiffness 0uN/m --frequency 5Hz --moduli m.csv --transform t.csv")
    assert [line.split()[0] for line in text.splitlines()[2:5]] == ["G′", "G″", "Exponent"]
    assert "G′ at 31.4 rad/s" in text
    assert "only a lower bound" in text
    for name, tolerance in (("m.csv", 0.08), ("t.csv", 0.2)):
        table = pd.read_csv(name).query("20 < omega_rad_s < 300")
        truth = Fluid.power_law(1e-3, 0.05, 0.5).modulus(table.omega_rad_s)
        assert len(table) > 8
        assert np.allclose(table.storage_pa + 1j * table.loss_pa, truth, rtol=tolerance)
        assert name == "t.csv" or np.allclose(table.tan_delta, truth.imag / truth.real, rtol=0.15)


def test_python_draws_and_tabulates_the_cross_check():
    result = rt.analyze(rt.simulate(power_law=(0.05, 0.5), duration=20), noise=0, stiffness=4e-6)
    assert len(result.to_frame("transform")) > 5
    assert len(rt.plot(result, "transform", "loss_tangent").axes) == 2
    assert "Exponent" in repr(result)


def test_a_spread_keeps_the_viscosity_and_has_the_asked_width():
    modes = MaxwellMode(0.02, 0.1).spread(1.5)
    weights, logs = [m.viscosity for m in modes], np.log([m.relaxation_time / 0.1 for m in modes])
    assert sum(weights) == pytest.approx(0.02)
    assert np.average(logs**2, weights=weights) ** 0.5 == pytest.approx(1.5, rel=0.01)


def test_a_plan_waits_for_the_moduli_over_the_band(command):
    assert "there is no De_OT" in command("plan --power-law 50mPa,0.5")
    slow, fast = (rt.plan(power_law="50mPa,0.5", stop_band=band) for band in ("1,10rad/s", (30, 100)))
    assert slow.duration > 3 * fast.duration
    assert fast.precision["complex_modulus"] <= 0.05
    assert rt.plan(polymer_viscosity=0.02, relaxation_time=0.01, polydispersity=1.5).limited_by == "complex_modulus"
    with pytest.raises(InputError, match="calibrated"):
        rt.plan(plateau_modulus=2)


def test_a_recording_keeps_its_band_frequency_and_density(command):
    sample = "--viscosity 5mPa.s --plateau-modulus 2Pa --stiffness 0uN/m --fast"
    asked = "--stop-band 20,50rad/s --frequency 30rad/s --fluid-density 1.2g/mL --duration 4s"
    found = json.loads(command(f"record -o gel.h5 {sample} {asked} --json"))
    assert found["parameters"]["storage_modulus"]["value"] == pytest.approx(2, rel=0.1)
    header = read_recording("gel.h5").header
    assert (header.rule.band, header.conditions.frequency, header.conditions.fluid_density) == ((20, 50), 30, 1200)


@pytest.mark.parametrize("text", ["10,100rad/s", "10 to 100 rad/s", "10rad/s, 100rad/s", "1.59155,15.9155Hz"])
def test_a_band_is_read_as_people_write_it(text):
    assert units.parse_band(text) == pytest.approx((10, 100), rel=1e-5)

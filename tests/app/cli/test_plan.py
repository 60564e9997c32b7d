import math

import pytest

from tests.app.sample_files import command


def test_the_papers_rule_takes_a_thousand_relaxation_times(capsys):
    setup = ("--viscosity", "10mPa.s", "--stiffness", "2uN/m", "--radius", "1um")
    (plan,) = command(capsys, "plan", *setup, "--stop-de", "0.001", "--json").objects
    assert plan["duration"] == pytest.approx(1000 * 6 * math.pi * 1e-6 * 0.01 / 2e-6)


def test_a_calibration_helps_a_short_run(capsys):
    setup = ("--polymer-viscosity", "20mPa.s", "--relaxation-time", "0.2s", "--duration", "60s", "--json")
    free, known = (command(capsys, "plan", *setup, *more).objects[0] for more in ([], ["--calibrated", "1%"]))
    assert known["precision"]["viscosity"] < free["precision"]["viscosity"]


def test_words(capsys):
    assert "Newtonian fluid of 0.95" in command(capsys, "plan").out
    assert command(capsys, "plan", "--relaxation-time", "1s").refused("--polymer-viscosity")

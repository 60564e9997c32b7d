"""Small input files with a known truth, and a way to run commands on them."""

import csv
import json
import shutil
import subprocess
from typing import NamedTuple

import numpy as np
import pytest

from rheotrap.analysis import Conditions, Estimate, Fluid, Result
from rheotrap.app.cli.main import run
from rheotrap.fake_hardware import simulate

RATE, STIFFNESS, VISCOSITY = 1000.0, 4e-6, 2e-3
CONDITIONS = Conditions(radius=1e-6, temperature=295.15)
BEAD = ("--radius", "1um", "--temperature", "22C")
JEFFREYS = Fluid.jeffreys(1e-3, 1e-2, 0.02)
ODD_NAMES = ["=1+1", "<b>$x_", "[red]a$b$[/red]", "../../up"]


def positions(fluid=None, seconds=10, seed=0):
    return simulate(fluid or Fluid(VISCOSITY), STIFFNESS, CONDITIONS, RATE, seconds, seed).positions


def write_table(path, metres=None, **motion):
    metres = positions(**motion) if metres is None else metres
    rows = np.column_stack([np.arange(len(metres)) / RATE, metres * 1e9])
    np.savetxt(path, rows, "%.3f", ",", header="t_s,x_nm,y_nm", comments="")
    return path


def made_up_result(viscosity, error=0.02, model="newtonian", stiffness_error=0.02):
    def estimate(value, sd, unit, systematic=None):
        return Estimate(value, value * np.exp(-1.96 * sd), value * np.exp(1.96 * sd), unit, systematic)

    parameters = {
        "stiffness_x": estimate(4e-6, stiffness_error, "N/m"),
        "stiffness_y": estimate(3e-6, stiffness_error, "N/m"),
        "viscosity": estimate(viscosity, error, "Pa s", 0.03),
    }
    return Result("bayes", model, 10_000, 0, RATE, CONDITIONS, parameters)


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def pdf_text(path):
    if not shutil.which("pdftotext"):
        pytest.skip("reading a report back needs pdftotext")
    text = subprocess.run(["pdftotext", "-raw", path, "-"], capture_output=True, encoding="utf-8", check=True).stdout
    return " ".join(text.split())


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def refused(self, cause):
        lines = [line for line in self.err.splitlines() if "ompiling" not in line]
        return self.code != 0 and len(lines) == 1 and cause in lines[0] and "Unexpected" not in lines[0]


def command(capsys, *arguments):
    code = run([str(argument) for argument in arguments])
    return Ran(code, *capsys.readouterr())

import os
import subprocess
import sys

import pytest

from rheotrap.app.cli.main import COMMANDS
from tests.app.sample_files import command, write_table


def python(source, **environment):
    return subprocess.run(
        [sys.executable, "-c", source], capture_output=True, env=os.environ | environment, check=False
    )


def test_help_lists_every_command_without_loading_the_numerics():
    ran = python(
        "import sys; from rheotrap.app.cli.main import run; assert run(['--help']) == 0;"
        "sys.exit(' '.join({'numpy', 'PyQt6', 'pydantic'} & set(sys.modules)) or 0)"
    )
    assert (ran.returncode, ran.stderr) == (0, b"")
    assert all(name.encode() in ran.stdout for name in COMMANDS)


def test_a_windows_code_page_takes_any_text():
    source = "import sys; from rheotrap.app.cli.main import main; sys.argv[1:] = ['η′水']; main()"
    ran = python(source, PYTHONIOENCODING="cp1252")
    assert (ran.returncode, ran.stderr.strip()) == (1, b"Error: There is no command or file named eta'?.")


def test_version(capsys):
    assert command(capsys, "--version").out.startswith("rheotrap 0.")


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["analyse"], 1, "Did you mean analyze?"),
        (["--frobnicate"], 2, "--frobnicate"),
        (["analyze"], 2, "FILE"),
        (["analyze", "a.csv", "--radius", "1.5"], 2, "needs a unit"),
        (["analyze", "a.csv", "--radius", "-1um"], 2, "more than zero"),
        (["analyze", "a.csv", "--model", "maxwell:9"], 2, "or maxwell:4"),
        (["analyze", "[red]nowhere.csv"], 1, "no file [red]nowhere.csv"),
    ],
)
def test_an_error_is_one_line(capsys, arguments, code, cause):
    ran = command(capsys, *arguments)
    assert ran.refused(cause), ran
    assert (ran.code, ran.out) == (code, "")


def test_a_fault_of_ours_is_one_line_too(capsys, monkeypatch):
    monkeypatch.setattr("rheotrap.analysis.plan", lambda *_, **__: 1 / 0)
    ran = command(capsys, "plan")
    assert ran.code == 1
    assert ran.err == "Error: Unexpected ZeroDivisionError: division by zero. This is a fault in rheotrap.\n"


def test_a_file_opens_in_the_window(capsys, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr("rheotrap.app.gui.launch.launch", opened.append)
    assert command(capsys).code == command(capsys, tmp_path).code == 0
    assert opened == [None, tmp_path]


def test_compiling_is_announced_once(capsys):
    from numba import njit

    from rheotrap.app.cli.compiling import watching_compilation

    def kernel(x):
        return x

    kernel.__module__ = "rheotrap.analysis"
    with watching_compilation():
        njit(kernel)(1)
        njit(kernel)(1.0)
    assert capsys.readouterr().err.count("Compiling") == 1


def test_a_short_table_is_analysed_without_the_libraries_of_other_inputs(tmp_path):
    arguments = ["analyze", str(write_table(tmp_path / "run.csv", seconds=3)), "--radius", "1um"]
    heavy = {"pandas", "h5py", "matplotlib", "scipy.optimize", "rheotrap.tracking.tracker"}
    heavy |= {"rheotrap.app.files.series"}
    script = f"import sys; from rheotrap.app.cli.main import run; print(run({arguments}), {heavy} & set(sys.modules))"
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert ran.stdout.splitlines()[-1] == b"0 set()"

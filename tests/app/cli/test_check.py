import json
import os
import struct
import subprocess
import sys

import pytest

from rheotrap.app import log, shortcut
from rheotrap.app.cli.main import run
from rheotrap.app.files.recording import read_recording

pytestmark = pytest.mark.own_process


def test_check_names_a_fault_with_its_cure_and_saves_a_bug_report(tmp_path, capsys):
    arguments = ["check", "--duration", "1s", "--fault", "flicker", "--folder", str(tmp_path)]
    assert run([*arguments, "--json", "--bug-report", str(tmp_path / "bug.txt")]) == 1
    answer = json.loads(capsys.readouterr().out)
    flicker = next(finding for finding in answer["findings"] if finding["topic"] == "flicker")
    assert (answer["passed"], flicker["grade"], "direct current" in flicker["cure"]) == (False, "fault", True)
    text = (tmp_path / "bug.txt").read_text(encoding="utf-8")
    assert all(words in text for words in ("numpy: 2", "fault: Flicker", "full_well", "Opening the camera sim"))

    assert run([*arguments, "--bug-report", str(tmp_path / "bug.txt")]) == 1
    assert "already exists" in capsys.readouterr().err


def test_a_camera_that_cannot_be_opened_is_a_finding(capsys):
    assert run(["check", "--camera", "basler:42"]) == 1
    assert "serial number 42" in capsys.readouterr().out


def test_record_says_what_the_camera_cannot_do_and_stores_what_it_did(tmp_path, capsys):
    options = "--rate 1000Hz --exposure 3ms --duration 2s --fast --json"
    assert run(["record", "-o", str(tmp_path / "run.h5"), *options.split()]) == 0
    printed = capsys.readouterr()
    assert "camera_rate" in [warning["code"] for warning in json.loads(printed.out)["warnings"]]
    assert "The exposure is too long" in printed.err
    assert "is kept awake" in log.recent_log()
    header = read_recording(tmp_path / "run.h5").header
    assert (header.conditions.exposure, header.source.shutter) == (3e-3, "global")


def test_redirected_output_is_utf_8_in_any_locale():
    environment = {name: text for name, text in os.environ.items() if name != "PYTHONIOENCODING"}
    environment |= {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    source = r"import sys; from rheotrap.app.cli.main import main; sys.argv[1:] = ['\u03b7\u2032']; main()"
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, env=environment)
    assert "named η′." in done.stderr.decode("utf-8")


def test_the_log_keeps_only_the_last_days_and_its_excerpt_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "log_folder", lambda: tmp_path)
    monkeypatch.setattr(log, "KEPT_FILES", 3)
    monkeypatch.setattr(log, "LONGEST_EXCERPT", 8)
    logger = log.logging.getLogger("rheotrap")
    monkeypatch.setattr(logger, "handlers", [])
    for day in range(1, 6):
        (tmp_path / f"2020-01-0{day}.log").write_text(f"day {day}.")
    log.start_log()
    logger.handlers[0].close()
    assert (len(list(tmp_path.iterdir())), log.recent_log()) == (3, "4.day 5.")


@pytest.mark.skipif(sys.platform == "darwin", reason="its shortcut is a script")
def test_the_shortcut_leads_to_a_launcher_without_a_console(tmp_path):
    (folder := tmp_path / "Ärbeitsfläche").mkdir()
    assert run(["shortcut", str(folder)]) == run(["shortcut", str(folder)]) == 0
    (made,) = folder.iterdir()
    launcher = shortcut.launcher()
    assert launcher.encode() in made.read_bytes()
    if sys.platform == "win32":
        program = shortcut.Path(launcher).read_bytes()
        windowed = 2
        assert struct.unpack_from("<H", program, struct.unpack_from("<I", program, 0x3C)[0] + 92) == (windowed,)
    assert subprocess.run([launcher, "--version"], capture_output=True).stdout.startswith(b"rheotrap 0.")

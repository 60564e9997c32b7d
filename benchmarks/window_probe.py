"""Drives the real window for its studies. Each case runs in a process of its own, and prints JSON."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from .harness import run_process

PATIENCE = 900
FREEZE = """
import sys, time, psutil
window = psutil.Process(int(sys.argv[1]))
window.suspend()
time.sleep(float(sys.argv[2]))
window.resume()
"""


def probe(case, *arguments):
    """What a case of this module returns, and the peak memory of its process with the camera's."""
    cost = run_process(sys.executable, "-m", __spec__.name, case, json.dumps(arguments))
    return json.loads(cost.output), cost.peak_bytes


class Driver:
    """The window at 1366 × 768, with a watch on the longest time that its event loop did not turn."""

    def __init__(self, folder, path=None, simulation=None):
        from rheotrap.app.gui.display import require_display

        require_display()
        from PyQt6.QtCore import Qt, QTimer
        from PyQt6.QtWidgets import QApplication

        from rheotrap.app.gui.launch import open_window
        from rheotrap.app.gui.state.preferences import Folders
        from rheotrap.app.gui.window import MainWindow

        self.application = QApplication([])
        folders = Folders(folder / "config", folder / "data")
        self.window = MainWindow(folders, simulation, path) if simulation else open_window(path, folders)
        self.window.show()
        self.window.resize(1366, 768)
        self.state, self.instrument = self.window.state, self.window.instrument
        self.longest, self._turned = 0.0, time.perf_counter()
        self._watch = QTimer()
        self._watch.setTimerType(Qt.TimerType.PreciseTimer)
        self._watch.timeout.connect(self._note_turn)
        self._watch.start(5)

    def _note_turn(self):
        now = time.perf_counter()
        self.longest, self._turned = max(self.longest, now - self._turned), now

    def forget_blocks(self):
        self.longest, self._turned = 0.0, time.perf_counter()

    def until(self, condition):
        from PyQt6.QtCore import QEventLoop

        deadline = time.monotonic() + PATIENCE
        while not condition():
            if problem := self.state.notices.messages.get("error") or self.state.review.problem:
                raise RuntimeError(problem)
            if time.monotonic() > deadline:
                raise TimeoutError
            self.application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def wait(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def timed(self, act, done):
        start = time.perf_counter()
        act()
        self.until(done)
        return time.perf_counter() - start

    def start(self, **options):
        self.state.runs.options = replace(self.state.runs.options, **options)
        self.window.commands.start.trigger()
        self.until(lambda: self.state.status.progress.result or self.state.status.outcome)

    def show_tab(self, plot):
        for dock in self.instrument.docks:
            if dock.tabs.indexOf(plot) >= 0:
                dock.tabs.setCurrentWidget(plot)

    def watch_drawing(self, seconds):
        """Half the time on the first screen, then on each plot in turn."""
        image, plots = self.instrument.viewer.image, self.instrument.plots.values()
        self.forget_blocks()
        drawn, start, cpu = image.frames_drawn, time.perf_counter(), time.process_time()
        self.wait(seconds / 2)
        for plot in plots:
            self.show_tab(plot)
            self.wait(seconds / 2 / len(plots))
        passed, progress = time.perf_counter() - start, self.state.status.progress
        return {
            "fps": (image.frames_drawn - drawn) / passed,
            "block": self.longest,
            "cpu": (time.process_time() - cpu) / passed,
            "lost": progress.lost,
            "behind": progress.elapsed,
        }


def first_run(folder, spawned, seconds):
    driver = Driver(folder)
    driver.wait(0.01)
    usable = time.time() - spawned
    driver.start(duration=math.inf)
    return driver, {"usable": usable, "estimate": time.time() - spawned} | driver.watch_drawing(seconds)


def driven(folder, fluid, stiffness, waveform):
    """A Jeffreys fluid on a stage that plays this file, until the rule stops the run."""
    from rheotrap.analysis import Fluid
    from rheotrap.app.files.result_json import json_line, result_object
    from rheotrap.app.files.waveforms import read_waveform
    from rheotrap.fake_hardware import Course, Effects, Movement, Simulation

    effects = Effects(drive=Movement(Course.through(*read_waveform(Path(waveform)))), reference=True)
    sample = {"fluid": Fluid.jeffreys(*fluid), "stiffness": stiffness, "effects": effects}
    driver = Driver(folder, simulation=Simulation(rate=500, **sample))
    driver.wait(0.01)
    driver.start()
    driver.until(lambda: driver.state.status.outcome)
    outcome = driver.state.status.outcome
    return driver, json.loads(json_line(result_object(outcome.result) | {"finish": outcome.reason}))


def aged_run(folder, hours, seconds):
    """A real run at 1 kHz, whose estimator, curves and timeline have taken in `hours` of positions beforehand."""
    import numpy as np

    from rheotrap.app.files.recording import ROW
    from rheotrap.app.measurement import estimation, supervisor
    from rheotrap.app.measurement.settings import RunSettings
    from rheotrap.fake_hardware import BeadMotion, SimulatedCamera, Simulation

    truth, chunk = Simulation(), 60_000
    roi, past = truth.centred_roi(64, 64), round(hours * 60) * chunk

    class Aged(estimation.Estimation):
        @property
        def frames(self):
            return super().frames - past

        def add(self, rows):
            rows = rows.copy()
            rows["frame"] += past
            rows["t"] += past / truth.rate
            super().add(rows)

    aged = Aged(RunSettings(conditions=truth.conditions, duration=math.inf), SimulatedCamera(truth).info, plots=True)
    motion = BeadMotion(truth.medium, truth.stiffness, replace(truth.conditions, noise=0.45e-9), truth.rate, seed=1)
    for first in range(-past, 0, chunk):
        rows = np.zeros(chunk, ROW)
        rows["frame"], rows["quality"] = first + np.arange(chunk), 1
        rows["t"] = rows["frame"] / truth.rate
        rows["x"], rows["y"] = (motion.next(chunk) / truth.pixel_size + truth.trap_centre - (roi.x, roi.y)).T
        aged.add(rows)
        aged.update()
    supervisor.Estimation = lambda *_, **__: aged
    driver = Driver(folder)
    driver.start(duration=math.inf)
    return driver, driver.watch_drawing(seconds)


def endurance(folder, rate, seconds, side, video, freeze):
    from rheotrap.app.files.recording import read_recording
    from rheotrap.fake_hardware import Simulation

    driver = Driver(folder, simulation=Simulation(rate=rate, exposure=0.5 / rate))
    driver.state.camera.roi_size = side
    driver.start(duration=seconds, save_video=video)
    before = driver.watch_drawing((seconds - freeze) / 2 if freeze else 0.9 * seconds)
    if freeze:
        subprocess.run([sys.executable, "-c", FREEZE, str(os.getpid()), str(freeze)], check=True)
    driver.until(lambda: not driver.state.runs.is_active)
    outcome = driver.state.status.outcome
    recording = read_recording(outcome.path)
    numbers = recording.track.rows["frame"]
    return driver, before | {
        "finish": outcome.reason.value,
        "frames": len(numbers),
        "lost": int(numbers[-1] + 1 - len(numbers)),
        "rate": recording.track.rate,
        "bytes": outcome.path.stat().st_size,
    }


def features(folder, table, video, free_beads, rheometer, gel, driven_table):
    driver = Driver(folder)
    state, review, commands = driver.state, driver.state.review, driver.window.commands
    driver.until(lambda: state.status.state == "preview")
    driver.forget_blocks()
    times = {}

    def analysing(name, act):
        times[name] = driver.timed(act, lambda: review.analysis and not state.tasks.shown)

    def saving(name, act):
        times[name] = driver.timed(act, lambda: not state.tasks.shown)

    def show_every_plot():
        for plot in driver.instrument.plots.values():
            driver.show_tab(plot)
            driver.until(lambda plot=plot: plot.is_current or not plot.isVisible())  # some plots stay empty

    state.checks.duration = 3.0
    times["check the camera for 3 s"] = driver.timed(lambda: state.checks.start(id), lambda: state.checks.last)
    analysing("open a table: fit, curves, moduli", lambda: commands.open_path(Path(table)))
    analysing("the same with the viscosity against time", lambda: review.set_timeline(True))
    times["show every plot"] = driver.timed(show_every_plot, lambda: True)
    review.wants_timeline = False
    analysing("conventional fit", lambda: review.change(method="acf"))
    analysing("neural network", lambda: review.change(method="cnn"))
    analysing("two-step fit", lambda: review.change(method="bayes", two_step=True))
    analysing("half as a stretch", lambda: review.change(two_step=False, end=review.dataset.trajectory.duration / 2))
    analysing("correct the radius", lambda: review.change(radius=1.1e-6))
    saving("rheometer overlay", lambda: state.overlay.set(Path(rheometer)))
    saving("PDF figure", lambda: state.exports.plot(review.analysis.plots["msd"], folder / "msd.pdf"))
    saving("report", lambda: state.exports.report(Path(table), review.overrides, review.request, folder / "report.pdf"))
    for name, path in (("open a gel", gel), ("open a table with a driven stage", driven_table)):
        analysing(name, lambda path=path: commands.open_path(Path(path)))
    analysing("open a video: track and analyse", lambda: commands.open_path(Path(video)))
    driver.timed(lambda: commands.open_path(Path(free_beads)), lambda: review.file.path == Path(free_beads).resolve())
    analysing("free beads in a video", lambda: review.change(free_beads=True))
    return driver, {"times": times, "block": driver.longest}


def series(folder, source):
    driver, times, used = Driver(folder), {}, {}
    state, view = driver.state, driver.window.series
    driver.until(lambda: state.preview is not None)
    driver.forget_blocks()

    def timed(name, act):
        before, start, cpu = view.series, time.perf_counter(), time.process_time()
        act()
        driver.until(lambda: view.series is not before and view.series.runs and view.is_current)
        view.repaint()
        times[name], used[name] = time.perf_counter() - start, time.process_time() - cpu
        driver.wait(0.02)  # or the next command would count as a part of this one's last block

    timed("open", lambda: driver.window.commands.open_path(Path(source)))
    first, second = (sample.name for sample in view.series.samples[:2])
    timed("rename a sample", lambda: state.series.apply(lambda editor, _: editor.rename(first, "renamed")))
    timed("merge two samples", lambda: state.series.apply(lambda editor, _: editor.merge("renamed", second)))
    timed("reject a run", lambda: state.series.annotate(view.series.runs[0].path, rejected="dust"))
    for edit in ("rejection", "merge", "new name"):
        timed(f"undo the {edit}", state.series.undo)
    block = driver.longest
    saves = {
        "save the main figure": lambda: state.exports.main_figure(Path(source), None, folder / "main.pdf"),
        "save the workbook": lambda: state.exports.workbook(Path(source), folder / "tables.xlsx"),
    }
    times |= {name: driver.timed(save, lambda: not state.tasks.shown) for name, save in saves.items()}
    return driver, {"times": times, "cpu": used, "block": block}


if __name__ == "__main__":
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as scratch:
        used, found = globals()[sys.argv[1]](Path(scratch), *json.loads(sys.argv[2]))
        used.window.close()
    print(json.dumps(found))

"""The simulator and the camera driver.

Trajectories have two axes, blur and noise; the peer is celerite2 drawing the same modes, without blur. Frames show the
default ringed bead, read in blocks of 5 ms at 1 kHz. The driver's cost is the processor time of the thread that reads
pypylon's emulator.
"""

import os
import time
from unittest import mock

import numpy as np

from benchmarks.harness import Row, best_time, duration, ratio_row, together
from rheotrap.analysis import AxisModel, Conditions, Fluid
from rheotrap.drivers import CameraSettings, Roi, open_camera
from rheotrap.fake_hardware import SimulatedCamera, Simulation, simulate

RATE, STIFFNESS = 1000.0, 2e-6
BEAD = Conditions(radius=1e-6, exposure=0.5e-3, noise=2e-9)
FLUIDS = {"Newtonian": Fluid(1e-3), "Jeffreys": Fluid.jeffreys(1e-3, 20e-3, 0.2)}


def celerite_trajectory(fluid, frames):
    from celerite2 import GaussianProcess, terms

    model = AxisModel.of(fluid, STIFFNESS, BEAD, RATE)
    modes = [terms.RealTerm(a=a * 1e18, c=c) for a, c in zip(model.amplitudes, model.rates, strict=True)]
    process = GaussianProcess(terms.TermSum(*modes), t=np.arange(frames) / RATE, diag=np.full(frames, 4.0))
    normals = np.random.default_rng(0).standard_normal((frames, 2))
    return process.dot_tril(normals)


def trajectory_row(name, frames):
    ours = best_time(lambda: simulate(FLUIDS[name], STIFFNESS, BEAD, RATE, frames / RATE), 3)
    peer = best_time(lambda: celerite_trajectory(FLUIDS[name], frames), 3)
    return ratio_row(name, ours, peer, 2)


def frame_row(side):
    simulation = Simulation(real_time=False)
    camera = SimulatedCamera(simulation)
    camera.configure(CameraSettings(simulation.centred_roi(side, side)))
    camera.start()
    cost = best_time(lambda: [camera.read(5, 1) for _ in range(400)]) / 2000
    return Row(f"a simulated frame of {side}×{side}", duration(cost), "≤ 50 µs", cost <= 50e-6)


def driver_row(side):
    with mock.patch.dict(os.environ, PYLON_CAMEMU="1"):  # the emulator alone: no search on the network
        camera = open_camera("basler")
    camera.configure(CameraSettings(Roi(0, 0, side, side), rate=5000.0, exposure=1e-4))
    camera.start()
    frames, start = 0, time.thread_time()
    while frames < 5000:
        time.sleep(0.005)
        frames += len(camera.read(1000, 1).ids)
    cost = (time.thread_time() - start) / frames
    camera.close()
    return Row(f"a frame of {side}×{side} through the Basler driver", duration(cost), "≤ 50 µs", cost <= 50e-6)


def run():
    for name in FLUIDS:
        rows = (trajectory_row(name, frames) for frames in (30_000, 1_000_000, 10_000_000))
        yield together(f"{name} trajectory, 30,000 / 1 million / 10 million frames", rows)
    yield together("a simulated frame, 64 / 128 / 256 pixels wide", map(frame_row, (64, 128, 256)))
    yield together("a frame through the Basler driver, 64 / 128 pixels wide", map(driver_row, (64, 128)))

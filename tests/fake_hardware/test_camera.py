import pickle
from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter

from rheotrap.analysis import AxisModel, Fluid
from rheotrap.drivers import CameraSettings, Roi, SourceError
from rheotrap.fake_hardware import Effects, Fault, Line, SimulatedCamera, Simulation, film
from tests.drivers.sources import take

pytestmark = pytest.mark.usefixtures("virtual_time")
FAST = Simulation(real_time=False)
ROI = FAST.centred_roi(64, 64)
CLEAN = replace(FAST, bit_depth=16, full_well=1e14, read_noise=0.0)


def started(simulation, **settings):
    camera = SimulatedCamera(simulation)
    camera.configure(CameraSettings(**{"roi": ROI} | settings))
    camera.start()
    return camera


def with_fault(kind, size=None, frames=30):
    return film(replace(CLEAN, faults=(Fault(kind, 0.0095, 0.01, size),)), frames, ROI)


def test_description_survives_json_and_pickle():
    simulation = Simulation(
        fluid=Fluid.jeffreys(1e-3, 1e-2, 0.1),
        stiffness=(1e-6, 2e-6),
        effects=Effects(lines=(Line(50, 1e-8),)),
        faults=(Fault("stick", 1.0),),
    )
    adapter = TypeAdapter(Simulation)
    assert adapter.validate_json(adapter.dump_json(simulation)) == simulation == pickle.loads(pickle.dumps(simulation))


@pytest.mark.parametrize(
    "bad", [{"rate": 0}, {"look": "shiny"}, {"bit_depth": 9}, {"sensor": (10**5, 8)}, {"seed": -1}]
)
def test_bad_description_is_refused(bad):
    with pytest.raises(SourceError, match=next(iter(bad)).replace("_", " ")):
        Simulation(**bad)


def test_frames_depend_on_the_seed_but_not_on_blocks_or_region():
    busy = replace(FAST, free_beads=2, effects=Effects(dropped=0.1), faults=(Fault("stick", 0.01, 0.01),))
    camera = started(busy)
    pieces = np.concatenate([take(camera, size).pixels for size in (1, 7, 2, 20)])
    whole = film(busy, 50)[0][:30, ROI.y : ROI.y + 64, ROI.x : ROI.x + 64]
    np.testing.assert_array_equal(pieces, whole)
    assert (film(replace(busy, seed=1), 5, ROI)[0][0] != pieces[0]).mean() > 0.5
    camera.stop()
    camera.start()
    assert (take(camera, 1).pixels[0] != pieces[0]).mean() > 0.5


@pytest.mark.parametrize("look", ["ringed", "dark", "fluorescent"])
@pytest.mark.parametrize("stiffness", [4e-7, 4e-5])
def test_image_moves_exactly_with_the_bead(look, stiffness):
    simulation = replace(CLEAN, look=look, stiffness=stiffness)
    pixels, truth = film(simulation, 300, FAST.centred_roi(80, 80))
    lamp = film(replace(simulation, scene="empty", look="dark"), 1, FAST.centred_roi(80, 80))[0][0] - 655.35
    contrast = (pixels - 655.35) / lamp
    weights = (contrast - contrast[:, :1, :1]) ** 2
    centroid = np.column_stack([weights.sum(axis=a) @ np.arange(80) / weights.sum(axis=(1, 2)) for a in (1, 2)])
    assert np.abs(centroid - truth).max() < 2e-3
    for measured, true in zip(centroid.T, truth.T, strict=True):
        assert np.polyfit(true, measured, 1)[0] == pytest.approx(1, abs=1e-3)


def test_bead_moves_as_its_fluid_trap_and_exposure_say():
    truth = film(FAST, 100_000, Roi(0, 0, 8, 8))[1] * FAST.pixel_size
    model = AxisModel.of(FAST.medium, FAST.stiffness, FAST.conditions, FAST.rate)
    assert np.mean(np.diff(truth, axis=0) ** 2) / model.msd(1) == pytest.approx(1, abs=0.012)
    assert truth.var(axis=0) / model.autocovariance(0) == pytest.approx([1, 1], abs=0.03)


@pytest.mark.parametrize(("exposure", "gain"), [(0.5e-3, 0.0), (0.1e-3, 12.0), (1e-6, 20.0)])
def test_signal_and_noise_follow_exposure_and_gain(exposure, gain):
    camera = started(replace(FAST, scene="empty", bit_depth=16, read_noise=2.0), exposure=exposure, gain=gain)
    electrons = (take(camera, 400).pixels - 655.35) / (6.5535 * 10 ** (gain / 20))
    expected = 4500 * exposure / 0.5e-3
    assert electrons.mean() == pytest.approx(expected, rel=0.005)
    noise = electrons - electrons.mean(axis=0)
    assert noise.var() == pytest.approx(expected + 4, rel=0.01)
    for axis in range(3):
        assert abs(np.mean(noise * np.roll(noise, 1, axis))) < 0.006 * noise.var()


def test_too_much_light_saturates():
    assert take(started(FAST), 5).pixels.max() < 230
    assert np.median(take(started(FAST, exposure=2e-3), 5).pixels) == 255


def test_graticule_has_its_spacing():
    row = film(replace(FAST, scene="graticule", graticule_spacing=3.2e-6), 1)[0][0, 100]
    assert np.abs(np.fft.rfft(row - row.mean())).argmax() == 320 / 32


def test_further_beads_are_stuck_or_free():
    empty = replace(CLEAN, scene="empty", rate=10.0)
    nothing, stuck, free = (
        film(replace(empty, **beads), 2)[0].astype(int) for beads in ({}, {"stuck_beads": 3}, {"free_beads": 3})
    )
    assert np.abs(stuck - nothing).max() > 20_000
    assert np.abs(np.diff(stuck, axis=0)).max() <= 1
    assert np.abs(np.diff(free, axis=0)).max() > 2000
    assert film(replace(FAST, scene="stuck"), 100, ROI)[1].std(axis=0).max() < 1e-4


@pytest.mark.parametrize("kind", ["vibrate", "lose_bead", "second_bead", "stick", "defocus"])
def test_fault_shows_only_while_it_lasts(kind):
    changed = (with_fault(kind)[0] != film(CLEAN, 30, ROI)[0]).any(axis=(1, 2))
    assert set(range(11, 20)) <= set(np.flatnonzero(changed)) <= set(range(10, 20))


def test_faults_move_the_bead():
    assert np.isnan(with_fault("lose_bead")[1][10:20]).all()
    assert not np.diff(with_fault("stick")[1][10:20], axis=0).any()
    shift = np.hypot(*(with_fault("drift", 1e-5)[1] - film(CLEAN, 30, ROI)[1]).T)
    assert shift[[9, 15, 29]] == pytest.approx([0, 0.55, 1])


@pytest.mark.parametrize("real_time", [True, False])
def test_drop_stall_and_disconnect(real_time):
    faults = (Fault("drop", 0.0045, 0.005), Fault("stall", 0.015, 0.01), Fault("disconnect", 0.04))
    camera = started(Simulation(real_time=real_time, faults=faults))
    np.testing.assert_array_equal(take(camera, 35).ids, [*range(5), *range(10, 40)])
    for use in lambda: camera.read(1, 5), camera.start:
        with pytest.raises(SourceError, match="disconnected"):
            use()


@pytest.mark.parametrize("real_time", [True, False])
@pytest.mark.parametrize("kind", ["stall", "drop"])
def test_endless_silence_does_not_hang_the_reader(kind, real_time):
    assert not len(started(Simulation(real_time=real_time, faults=(Fault(kind, 0),))).read(10, 0.02).ids)


def test_late_reader_gets_the_buffer_and_then_a_gap(virtual_time):
    simulation = Simulation(buffer=0.02)
    before = virtual_time.perf_counter()
    camera = started(simulation)
    virtual_time.sleep(0.06)
    block = take(camera, 21)
    np.testing.assert_array_equal(block.ids[:20], range(20))
    assert 60 <= block.ids[20] <= (virtual_time.perf_counter() - before) * 1000
    np.testing.assert_array_equal(block.pixels[20], film(simulation, block.ids[20] + 1, ROI)[0][-1])

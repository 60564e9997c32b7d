"""What the frames say about the noise and the gain of the positions."""

import numpy as np
import pytest
from scipy import ndimage, special

from rheotrap.tracking import METHODS, TrackingError, usable
from tests.tracking.diffraction import Microscope, texture, trapped
from tests.tracking.renderer import Scene, accuracy, track

SCOPE = Microscope(size=40)
MIDDLE = np.array([19.3, 19.8])


def filmed(seed, count=700, sd=0.5, wander=0.0):
    """A random generator, the bead's path, and its contrast in each frame."""
    rng = np.random.default_rng(seed)
    truth = MIDDLE + trapped(rng, count, sd, 0.7)
    return rng, truth, SCOPE.contrast(truth, trapped(rng, count, wander, 0.96, 1)[:, 0])


def gain_of(row):
    return np.array([row["gain_x"], row["gain_y"]])


@pytest.mark.parametrize("method", METHODS)
def test_even_and_odd_rows_give_the_noise_of_each_method(method):
    rng, truth, contrast = filmed(1, wander=0.1)
    rows, _ = track(SCOPE.expose(rng, 1 + contrast), method=method)
    assert rows["noise"][-1] == pytest.approx(accuracy(rows, truth)[0], rel=0.1)
    assert rows["noise_uncertainty"][-1] < 0.1


def test_the_noise_s_uncertainty_holds_the_truth_and_clean_records_are_not_widened():
    misses = []
    for seed in range(20):
        scene = Scene(("ringed", "dark", "fluorescent")[seed % 3], 32, 0.4 + 0.02 * seed, light=0.5, seed=seed)
        truth = scene.wander(500, 0.1 + 0.03 * seed)
        rows, report = track(scene.frames(truth))
        last = rows[-1]
        misses.append(np.log(last["noise"] / accuracy(rows, truth)[0]) / last["noise_uncertainty"])
        assert (*gain_of(last), last["gain_uncertainty"], report.warnings) == (1, 1, 0, ())
    assert np.mean(np.abs(misses) < 2) >= 0.9


def smoothed(rng, contrast):
    return ndimage.uniform_filter1d(SCOPE.expose(rng, 1 + contrast), 2, axis=1)


def interlaced(rng, contrast):
    contrast = contrast.copy()
    contrast[:-1, ::2] = (contrast[1:, ::2] + contrast[:-1, ::2]) / 2
    return SCOPE.expose(rng, 1 + contrast)


def filtered_in_time(rng, contrast):
    return ndimage.uniform_filter1d(SCOPE.expose(rng, 1 + contrast), 2, axis=0)


def striped(rng, contrast):
    return SCOPE.expose(rng, 1 + contrast, rng.normal(0, 1.5, (len(contrast), 1, SCOPE.size)))


@pytest.mark.parametrize("camera", [smoothed, interlaced, filtered_in_time, striped])
def test_a_split_that_is_not_the_noise_is_not_given_as_it(camera):
    rng, _, contrast = filmed(2, 400)
    rows, _ = track(camera(rng, contrast))
    assert usable(rows["flags"]).all()
    assert np.isnan(rows["noise"][-1])


@pytest.mark.parametrize(("strength", "offset", "wander"), [(0.08, 0, 0), (0.3, 1, 0.1), (-0.15, 2, 0.05)])
def test_the_gain_under_a_still_ring_is_measured(strength, offset, wander):
    rng, truth, contrast = filmed(3, 2000, wander=wander)
    rows, report = track(SCOPE.expose(rng, 1 + contrast + strength * SCOPE.contrast(MIDDLE + offset)))
    gain = accuracy(rows, truth)[1]
    assert np.abs(gain - 1).min() > 0.06
    assert gain_of(rows[-1]) == pytest.approx(gain, rel=1.5 * float(rows["gain_uncertainty"][-1]))
    assert rows["gain_uncertainty"][-1] < 0.5 * np.abs(np.log(gain)).max()
    assert "uneven_background" in dict(report.warnings)


ACROSS = np.hypot(*(np.indices((40, 40))[::-1] - MIDDLE[:, None, None]))
ROUND_DIRT = {
    "speck": -0.12 * np.exp(-(ACROSS**2) / 12),
    "rings": 0.05 * np.cos(0.9 * ACROSS) * np.exp(-((ACROSS / 10) ** 2)),
    "bead at another height": 0.2 * SCOPE.contrast(MIDDLE, 1.0)[0],
}


@pytest.mark.parametrize("dirt", ROUND_DIRT)
def test_round_dirt_under_a_stiff_trap_is_carried_in_the_uncertainty(dirt):
    rng, truth, contrast = filmed(7, 1000, sd=0.07, wander=0.03)
    frames = SCOPE.expose(rng, 1 + contrast + ROUND_DIRT[dirt])
    rows, report = track(frames)
    true = accuracy(rows, truth)[1]
    assert np.abs(np.log(true)).max() > 0.04
    assert np.abs(np.log(true / gain_of(rows[-1]))).max() < 2 * rows["gain_uncertainty"][-1]
    assert "uneven_background" in dict(report.warnings)
    assert track(frames, 45)[0].tobytes() == rows.tobytes()


@pytest.mark.parametrize(
    ("seed", "copy", "aside"), [(0, 0.15, (0.7, 0.3)), (1, 0.1, (0, -1.1)), (2, -0.1, (-0.8, 0.8))]
)
def test_a_still_copy_beside_a_stiff_trap_shows_by_its_pull(seed, copy, aside):
    rng, truth, contrast = filmed(seed, 1500, sd=0.1, wander=0.03)
    rows, report = track(SCOPE.expose(rng, 1 + contrast + copy * SCOPE.contrast(MIDDLE + aside)))
    true = accuracy(rows, truth)[1]
    assert np.abs(np.log(true)).min() > 0.06
    assert np.abs(np.log(true / gain_of(rows[-1]))).max() < 2 * rows["gain_uncertainty"][-1]
    assert "uneven_background" in dict(report.warnings)


def test_a_faint_copy_beside_a_stiff_trap_widens_the_limits_and_leaves_a_value():
    rng, truth, contrast = filmed(14, 2450, sd=0.1, wander=0.03)
    rows, _ = track(SCOPE.expose(rng, 1 + contrast + 0.05 * SCOPE.contrast(np.add(MIDDLE, (0.55, -0.55)))))
    assert 0.04 < np.abs(np.log(accuracy(rows, truth)[1])).max() < 2 * rows["gain_uncertainty"][-1] < 0.2


@pytest.mark.parametrize("dirt", ROUND_DIRT)
def test_round_dirt_is_carried_at_the_edge_too(dirt):
    rng, truth, contrast = filmed(9, 600, sd=0.3)
    rows, _ = track(SCOPE.expose(rng, 1 + contrast + ROUND_DIRT[dirt])[:, :, 16:])
    assert np.isnan(rows["noise"][-1])  # no whole window fits
    true = accuracy(rows, truth)[1]
    assert np.abs(np.log(true)).max() > 0.03
    assert np.abs(np.log(true / gain_of(rows[-1]))).max() < 2 * rows["gain_uncertainty"][-1]


@pytest.mark.parametrize(("copy", "swing"), [(0.15, 0), (-0.15, 0), (0, 0), (0, 5)])
def test_the_gain_at_the_edge_is_measured_from_the_visible_pixels(copy, swing):
    rng = np.random.default_rng(12)
    truth = MIDDLE + trapped(rng, 1050, 0.8, 0.7) + [0, swing] * np.sin(np.arange(1050) / 9)[:, None]
    contrast = SCOPE.contrast(truth, trapped(rng, 1050, 0.05, 0.96, 1)[:, 0])
    frames = SCOPE.expose(rng, 1 + contrast + copy * SCOPE.contrast(MIDDLE + 0.3))[:, :, 15:]
    rows, report = track(frames)
    assert np.isnan(rows["noise"][-1])
    assert gain_of(rows[-1]) == pytest.approx(accuracy(rows, truth)[1], rel=0.03)
    assert rows["gain_uncertainty"][-1] <= (0.05 if copy else 0.015 if swing else 0)
    assert ("uneven_background" in dict(report.warnings)) == bool(copy)
    if copy > 0:
        assert track(frames, 45)[0].tobytes() == rows.tobytes()


@pytest.mark.parametrize(("count", "sd"), [(80, 0.5), (450, 0.08)])
def test_a_gain_that_cannot_be_measured_at_the_edge_is_unknown_unless_the_empty_field_is_known(count, sd):
    rng, _, contrast = filmed(11, count, sd)
    frames = SCOPE.expose(rng, 1 + contrast)[:, :, 16:]
    rows, report = track(frames)
    assert rows["gain_uncertainty"][-1] >= 1
    assert "edge" in dict(report.warnings)["uneven_background"]
    assert track(frames, background=np.full(frames.shape[1:], SCOPE.level))[0]["gain_uncertainty"][-1] < 0.01


def test_a_lamp_that_is_brighter_in_the_middle_is_not_taken_for_dirt():
    rng, truth, contrast = filmed(13, 1050, sd=0.1)
    lamp = np.exp(-np.sum((np.indices((40, 40)) - 28) ** 2, axis=0) / (2 * 50**2))
    rows, report = track(SCOPE.expose(rng, (1 + contrast) * lamp))
    assert accuracy(rows, truth)[1] == pytest.approx([1, 1], abs=0.015)
    assert not report.warnings


@pytest.mark.parametrize(("count", "lossy"), [(200, False), (1000, True)])
def test_a_still_ring_is_allowed_for_in_a_short_record_and_in_a_lossy_one(count, lossy):
    rng, truth, contrast = filmed(10, count)
    rows, report = track(SCOPE.expose(rng, 1 + contrast + 0.15 * SCOPE.contrast(MIDDLE)), lossy=lossy)
    assert np.abs(np.log(accuracy(rows, truth)[1] / gain_of(rows[-1]))).max() < 2 * rows["gain_uncertainty"][-1]
    assert "uneven_background" in dict(report.warnings)


def test_streaky_noise_is_not_taken_for_round_dirt():
    rng, _, contrast = filmed(8, 1000, sd=0.3)
    streaks = 8 * texture(rng, contrast.shape, (0, 1, 3)) * (np.arange(1000) > 60)[:, None, None]
    assert track(SCOPE.expose(rng, 1 + contrast, streaks))[0]["gain_uncertainty"][-1] < 0.03


def test_no_frames_can_show_a_centred_copy_of_the_bead_under_a_very_stiff_trap():
    """Such a film is that of a stronger bead which moves less, to within about its noise."""
    scene = Scene(size=40, magnification=0.7)
    shifts, centre, copy = trapped(np.random.default_rng(0), 250, 0.03, 0.5), np.array([20, 20]), 0.1
    dirty = scene.electrons(scene.contrast(centre + shifts) + copy * scene.contrast(centre))
    clean = scene.electrons((1 + copy) * scene.contrast(centre + shifts / (1 + copy)))
    apart = np.sqrt(10 * np.sum((dirty - clean) ** 2 / clean))  # in standard errors, for 2,500 frames
    found_by_the_best_test = special.ndtr(apart + special.ndtri(0.01))  # that suspects 1% of clean films
    assert 0.01 < found_by_the_best_test < 0.2


def test_the_uncertainty_under_textured_dirt_holds_the_gain():
    errors, misses = [], []
    for seed in range(16):
        rng, truth, contrast = filmed(seed, 200, sd=0.25)
        rows, _ = track(SCOPE.expose(rng, (1 + contrast) * (1 + 0.04 * texture(rng, (40, 40), 1 + seed % 4))))
        errors.append(accuracy(rows, truth)[1] / gain_of(rows[-1]) - 1)
        misses.append(errors[-1] / rows["gain_uncertainty"][-1])
    assert np.std(errors) > 0.015
    assert 0.5 < np.std(misses) < 1.3


def test_texture_that_moves_is_carried_and_not_corrected_as_still():
    rng, truth, contrast = filmed(4, 1500)
    rows, _ = track(SCOPE.expose(rng, 1 + contrast + 0.06 * texture(rng, contrast.shape, (40, 2.5, 2.5))))
    spread = rows["x"].std() / rows["gain_x"][-1] / truth[:, 0].std()
    assert 0.03 < rows["gain_uncertainty"][-1] > abs(np.log(spread)) / 2


@pytest.mark.parametrize("dims", [True, False])
@pytest.mark.parametrize("lamp", [1.0, 0.7])
def test_an_empty_field_takes_dirt_out_whether_it_dims_the_bead_or_adds_to_it(dims, lamp):
    rng, truth, contrast = filmed(5, 300, sd=0.3)
    dirt = 0.1 * texture(rng, (40, 40), 2) + 0.2 * SCOPE.contrast(MIDDLE)[0]
    frames = SCOPE.expose(rng, (1 + contrast) * (1 + dirt) if dims else 1 + contrast + dirt)
    empty = SCOPE.expose(rng, lamp * np.repeat(1 + dirt[None], 50, axis=0)).mean(axis=0)
    assert np.abs(accuracy(track(frames)[0], truth)[1] - 1).max() > 0.1
    rows, report = track(frames, background=empty)
    assert accuracy(rows, truth)[1] == pytest.approx([1, 1], abs=0.015)
    assert not report.warnings
    assert track(frames, 7, background=empty)[0].tobytes() == rows.tobytes()


def test_a_background_that_shows_the_bead_is_set_aside_and_one_of_another_size_refused():
    rng, truth, contrast = filmed(6, 200)
    frames = SCOPE.expose(rng, 1 + contrast)
    rows, report = track(frames, background=frames.mean(axis=0))
    assert list(dict(report.warnings)) == ["bead_in_background"]
    assert accuracy(rows, truth)[1] == pytest.approx([1, 1], abs=0.01)
    with pytest.raises(TrackingError, match="30×40 pixels, but the frames have 40×40"):
        track(frames, background=frames[0, :, :30])

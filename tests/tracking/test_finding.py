import numpy as np
import pytest
from scipy import ndimage

from rheotrap.tracking import TrackingError, find_beads, focus_score, track_free_beads
from tests.tracking.renderer import KINDS, Scene

PLACES = np.array([[x, y] for x in (35.3, 95.8, 155.1) for y in (40.6, 97.2, 150.4)])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("magnification", "size", "bits"), [(0.5, 32, 8), (1, 64, 16), (2, 64, 8), (5, 256, 12)])
def test_one_bead_is_found_whatever_its_size_and_polarity(kind, magnification, size, bits):
    place = np.array([0.52, 0.47]) * size
    (bead,) = find_beads(Scene(kind, size, magnification, bits=bits).frames(place)[0])
    assert (bead.x, bead.y) == pytest.approx(place, abs=0.2 * magnification)
    assert (bead.contrast < 0) == (kind == "dark")
    assert bead.radius / magnification == pytest.approx({"ringed": 15, "dark": 11, "fluorescent": 5}[kind], rel=0.3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_field_gives_each_bead_once_and_the_middle_one_first(kind):
    scene = Scene(kind, size=192)
    beads = find_beads(scene.expose(scene.contrast(PLACES).sum(axis=0, keepdims=True))[0])
    found = np.array([(bead.x, bead.y) for bead in beads])
    assert len(found) == len(PLACES)
    assert np.linalg.norm(found[:, None] - PLACES, axis=2).min(axis=0).max() < 0.3
    assert found[0] == pytest.approx(PLACES[4], abs=0.3)


def beadless(name, size, rng):
    y, x = np.indices((size, size)) / size - 0.5
    noise = rng.normal(0, 2, x.shape)
    return {
        "noise": 100 + noise,
        "constant": 100 + 0 * x,
        "ramp": 100 + 80 * x + 30 * y,
        "vignette": 200 * np.exp(-4 * (x * x + y * y) * (size / 256) ** 2) + noise,
        "photons": rng.poisson(0.05, x.shape),
        "hot pixels": 10 + noise + 200 * (rng.random(x.shape) < 0.001),
        "blotches": 100 + 10 * ndimage.gaussian_filter(noise, 2),
        "stripes": 100 + 50 * np.sin(size * (x + 0.1 * y) / 3) + noise,
    }[name]


@pytest.mark.parametrize(
    "name", ["noise", "constant", "ramp", "vignette", "photons", "hot pixels", "blotches", "stripes"]
)
def test_no_bead_is_found_where_there_is_none(name):
    rng = np.random.default_rng(0)
    for size in (5, 32, 64, 64, 64, 256):
        assert find_beads(np.rint(beadless(name, size, rng)).astype(np.uint8)) == []


@pytest.mark.parametrize("side", [14, 20, 41])
def test_the_square_of_a_camera_s_test_image_is_no_bead(side):
    for left, top in ((50, 40), (0, 30), (3, 30), (0, 0)):
        image = np.full((128, 128), 255, np.uint8)
        image[top : top + side, left : left + side] = 0
        assert find_beads(image) == find_beads(~image) == []


def test_what_is_no_grey_image_is_refused():
    for image in (np.zeros((32, 32, 3)), np.full((32, 32), np.nan), np.zeros((0, 4))):
        with pytest.raises(TrackingError):
            find_beads(image)


@pytest.mark.parametrize("kind", KINDS)
def test_free_beads_are_linked_with_their_true_steps(kind, capsys):
    scene = Scene(kind, size=192)
    truth = PLACES + np.cumsum(np.random.default_rng(0).normal(0, 0.7, (20, 9, 2)), axis=0)
    frames = scene.expose(np.array([scene.contrast(places).sum(axis=0) for places in truth]))
    tracks = track_free_beads(iter(frames))
    assert [list(bead.frames) for bead in tracks] == [list(range(20))] * 9
    for bead in tracks:
        path = truth[:, np.hypot(*(truth[0] - [bead.x[0], bead.y[0]]).T).argmin()]
        np.testing.assert_allclose(np.stack([bead.x, bead.y], axis=1), path, atol=0.08)
    assert not capsys.readouterr().out


def test_free_beads_survive_a_blank_frame_and_are_refused_when_absent_or_too_fast():
    scene = Scene("dark", size=96, magnification=0.6)
    rng = np.random.default_rng(0)
    contrast = np.repeat(scene.contrast(PLACES / 2).sum(axis=0, keepdims=True), 21, axis=0)
    contrast[10] = 0
    assert [len(bead.x) for bead in track_free_beads(scene.expose(contrast))] == [20] * 9
    with pytest.raises(TrackingError, match="No bead"):
        track_free_beads(scene.expose(0 * contrast))
    with pytest.raises(TrackingError, match="Record faster"):
        track_free_beads(
            scene.expose(np.array([scene.contrast(p).sum(axis=0) for p in rng.uniform(0, 96, (6, 12, 2))]))
        )


@pytest.mark.parametrize("kind", KINDS)
def test_the_focus_score_falls_with_blur_and_ignores_light_and_noise(kind):
    scene = Scene(kind, bits=16)
    sharp = scene.contrast([32, 32])
    scores = [
        focus_score(scene.expose(ndimage.gaussian_filter(sharp, (0, blur, blur)))[0]) for blur in (0, 0.7, 1.5, 3)
    ]
    assert scores == sorted(scores, reverse=True)
    bright, dim = (np.random.default_rng(0).poisson(light * (1 + sharp[0])) for light in (4000, 200))
    assert focus_score(dim) == pytest.approx(focus_score(bright), rel=0.1)
    assert focus_score(np.zeros((8, 8))) == 0

import numpy as np
import pytest

from rheotrap.app.measurement.video_tracking import track_video
from rheotrap.tracking import usable
from tests.tracking.diffraction import Microscope, trapped
from tests.tracking.renderer import Scene, accuracy, track

MIDDLE = 19.5


def with_company(seed, offset, during, jiggle=0.45, scope=None):
    rng, scope = np.random.default_rng(seed), scope or Microscope(40, level=50)
    truth, other = MIDDLE + trapped(rng, 700, 0.45, 0.8), MIDDLE + np.array(offset) + trapped(rng, 700, jiggle, 0.8)
    contrast = scope.contrast(truth)
    contrast[during] += scope.contrast(other[during])
    return scope.expose(rng, 1 + contrast), truth


@pytest.mark.parametrize(("offset", "jiggle"), [((3, 3), 0.45), ((-2, 5), 0.45), ((6, 0), 0.2), ((5, -6), 0)])
def test_a_close_pair_at_the_start_is_dropped_and_the_rest_kept(offset, jiggle):
    frames, truth = with_company(1, offset, np.s_[:150], jiggle)
    rows, _ = track(frames)
    good = usable(rows["flags"])
    assert not good[:150].any()
    assert good[350:].all()
    assert accuracy(rows[good], truth[good])[1] == pytest.approx([1, 1], abs=0.01)
    assert rows["gain_uncertainty"][-1] < 0.02


@pytest.mark.parametrize(("offset", "pixel"), [((3, 2), 0.07), ((6, 0), 0.1)])
def test_a_pair_that_passed_for_one_bead_gives_no_value_live_and_is_cut_from_a_file(tmp_path, offset, pixel):
    frames, truth = with_company(2, offset, np.s_[:150], 0, Microscope(40, pixel=pixel, level=40))
    rows, report = track(frames)
    assert 150 <= report.alone_from < 350
    assert rows["gain_uncertainty"][-1] == 1
    assert "size of the motion is unknown" in dict(report.warnings)["second_bead"]
    assert track(frames, 37)[0].tobytes() == rows.tobytes()

    np.save(tmp_path / "a.npy", frames)
    rows, _, warnings, _ = track_video(tmp_path / "a.npy")
    good = usable(rows["flags"])
    assert np.array_equal(rows["frame"][good], np.arange(report.alone_from, 700))
    assert accuracy(rows[good], truth[good])[1] == pytest.approx([1, 1], abs=0.01)
    assert rows["gain_uncertainty"][-1] < 0.02
    assert [f"first {report.alone_from} frames are not used" in warning.message for warning in warnings] == [True]


@pytest.mark.parametrize("offset", [(2, 0), (-2, 3), (0, 6)])
def test_a_bead_that_visits_closely_is_flagged_for_as_long_as_it_stays(offset):
    rows, report = track(with_company(3, offset, np.s_[250:450])[0])
    good = usable(rows["flags"])
    assert not good[250:450].any()
    assert good[:250].all()
    assert good[490:].all()
    assert list(dict(report.warnings)) == ["flagged_frames"]
    assert "second bead" in dict(report.warnings)["flagged_frames"]


@pytest.mark.parametrize(("seed", "jiggle"), [(7, 0.45), (1, 0.2), (4, 0.2)])
def test_a_pair_that_was_seen_once_stays_a_pair(seed, jiggle):
    rows, report = track(with_company(seed, (2, 0), np.s_[:], jiggle)[0])
    assert not usable(rows["flags"]).any()
    assert "second_bead" in dict(report.warnings)


@pytest.mark.parametrize(("offset", "arrival"), [((2, 0), 20), ((3, 1), 12), ((0, -1), 30)])
def test_a_bead_that_joins_while_the_first_is_learned_is_no_part_of_it(offset, arrival):
    frames, truth = with_company(5, offset, np.s_[arrival:300])
    rows, _ = track(frames)
    good = usable(rows["flags"])
    assert not good[arrival:300].any()
    assert good[400:].all()
    assert accuracy(rows[good], truth[good])[1] == pytest.approx([1, 1], abs=0.02)


@pytest.mark.parametrize(("kind", "ellipticity"), [("ringed", 0.1), ("ringed", 0.22), ("fluorescent", 0.2)])
def test_an_astigmatic_bead_is_no_pair_even_as_it_fades(kind, ellipticity):
    scene = Scene(kind, size=48, ellipticity=ellipticity)
    fading = np.linspace(1, 0.7, 320, dtype="f")[:, None, None]
    rows, report = track(scene.expose(fading * scene.contrast(scene.wander(320, 0.5))))
    assert usable(rows["flags"]).all()
    assert "second_bead" not in dict(report.warnings)


def test_a_lamp_that_jumps_is_no_second_bead():
    scene = Scene("dark", size=40, light=0.6)
    rows, _ = track(scene.frames(scene.wander(200, 0.5), brightness=np.where(np.arange(200) < 100, 1, 1.6)))
    assert usable(rows["flags"]).all()

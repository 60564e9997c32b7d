import re
from dataclasses import replace

import pytest

from rheotrap.analysis import Estimate, water_viscosity
from rheotrap.app.errors import InputError
from rheotrap.app.files.profiles import ProfileStore, RigProfile
from rheotrap.app.results.water_check import check_water
from rheotrap.drivers import CameraSettings, Roi
from rheotrap.tracking import PixelCalibration
from tests.app.sample_files import CONDITIONS, ODD_NAMES, made_up_result

WATER = water_viscosity(295.15)


@pytest.fixture
def profile():
    camera = CameraSettings(Roi(0, 0, 64, 64), exposure=5e-4)
    rig = RigProfile("100x", camera_settings=camera, conditions=CONDITIONS, laser_power=0.02)
    rig = rig.with_pixel_size(PixelCalibration(1e-7, 2e-10, 20.0, 0.0, 12))
    return rig.with_noise_floor(Estimate(2e-9, 1.9e-9, 2.1e-9, "m")).with_water(check_water(made_up_result(WATER)))


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (made_up_result(1.05 * WATER), "Pass"),
        (made_up_result(0.85 * WATER), "Fail.*15% below"),
        (made_up_result(WATER, error=0.2), "Fail.*too short"),
        (made_up_result(WATER, model="jeffreys"), "Fail.*viscoelastic"),
    ],
)
def test_water_passes_only_when_it_shows_the_rig_to_be_right(result, words):
    check = check_water(result)
    assert check.passed == (words == "Pass")
    assert re.match(words, check.message)


def test_calibrations_enter_with_their_uncertainties(profile):
    conditions, notices = profile.calibrated()
    assert (conditions.stiffness, conditions.noise, notices) == ((4e-6, 3e-6), 2e-9, ())
    assert conditions.stiffness_uncertainty == pytest.approx((0.02**2 + 0.01**2) ** 0.5)
    assert conditions.pixel_size_uncertainty == pytest.approx(0.002)


def test_another_laser_power_voids_the_stiffness_alone(profile):
    conditions, (notice,) = replace(profile, laser_power=0.03).calibrated()
    assert (conditions.stiffness, conditions.noise) == (None, 2e-9)
    assert "laser power was 20 mW and is now 30 mW" in notice.message


def test_another_bead_voids_both(profile):
    conditions, notices = replace(profile, conditions=replace(CONDITIONS, radius=2e-6)).calibrated()
    assert (conditions.stiffness, conditions.noise, len(notices)) == (None, None, 2)


def test_a_failed_calibration_is_not_used(profile):
    conditions, (notice,) = profile.with_water(check_water(made_up_result(2 * WATER))).calibrated()
    assert (conditions.stiffness, notice.code) == (None, "failed_calibration")


def test_profiles_of_any_name_come_back_whole(profile, tmp_path):
    store = ProfileStore(tmp_path / "profiles")
    names = [*ODD_NAMES, "rig", "RIG"]
    for name in names:
        store.save(replace(profile, name=name))
    assert [store.load(name) for name in names] == [replace(profile, name=name) for name in names]
    assert len(list(store.folder.glob("*.json"))) == len(names)
    assert set(store.names()) == set(names)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('"format_version": 1', '"format_version": 2', "newer"), ("1e-06", '"big"', "damaged at"), ("{", "", "damaged")],
)
def test_an_unreadable_profile_is_refused_and_kept(profile, tmp_path, old, new, cause):
    store = ProfileStore(tmp_path)
    store.save(profile)
    (path,) = tmp_path.glob("*.json")
    path.write_text(path.read_text().replace(old, new))
    for attempt in (lambda: store.load(profile.name), lambda: store.save(profile)):
        with pytest.raises(InputError, match=cause):
            attempt()
    assert store.names() == []
    assert cause in store.faults()[0]


def test_two_windows_keep_each_others_fields(tmp_path, profile):
    store, known = ProfileStore(tmp_path), profile.conditions
    store.save(profile)
    store.save(replace(profile, objective="60x", conditions=replace(known, temperature=300.0)), base=profile)
    both = store.save(replace(profile, water=None, conditions=replace(known, height=5e-6)), base=profile)
    conditions = replace(known, temperature=300.0, height=5e-6)
    assert both == store.load(profile.name) == replace(profile, objective="60x", water=None, conditions=conditions)
    with pytest.raises(InputError, match="already"):
        store.save(RigProfile(profile.name), base=RigProfile("another"))

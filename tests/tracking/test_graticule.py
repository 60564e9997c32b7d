import numpy as np
import pytest
from scipy import ndimage, special

from rheotrap.tracking import TrackingError, calibrate_pixel_size
from tests.tracking.renderer import Scene

SPACING = 10e-6


def graticule(period, degrees, width=0.15, depth=-0.6, style="lines", noise=2.0, seed=0, shape=(240, 320)):
    rng = np.random.default_rng(seed)
    y, x = np.indices(shape) - np.array(shape)[:, None, None] / 2
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    across, along = x * cos + y * sin + rng.uniform(0, period), y * cos - x * sin

    def lines(place):
        offset = (place + period / 2) % period - period / 2
        return special.ndtr(offset + width * period / 2) - special.ndtr(offset - width * period / 2)

    ink = lines(across)
    number = np.rint(across / period)
    if style == "grid":
        ink = np.maximum(ink, lines(along))
    elif style == "micrometer":
        ink *= (np.abs(number) <= 10) & (along > -40) & (along < np.where(number % 5, 10, 50))
    light = 140 * np.exp(-((x - 40) ** 2 + y**2) / 200**2 / 2) * (1 + x / 900)
    return np.rint(light * (1 + depth * ink) + rng.normal(0, noise, shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("period", "degrees", "look"),
    [
        (20, 0, {}),
        (17.3, 7, {"depth": 0.6}),
        (31.7, -38, {"width": 0.05}),
        (5.3, 90, {"width": 0.4}),
        (23.1, 2, {"width": 0.5}),
        (55.5, 3, {}),
        (19.4, 12, {"style": "grid"}),
        (12.6, -4, {"style": "micrometer"}),
    ],
)
def test_the_pixel_size_is_found(period, degrees, look):
    found = calibrate_pixel_size(graticule(period, degrees, **look), SPACING)
    assert found.pixel_size == pytest.approx(SPACING / period, rel=1e-3)
    assert found.uncertainty < 2e-3 * found.pixel_size
    assert abs((np.degrees(found.angle) - degrees + 45) % 90 - 45) < 0.3


def test_the_uncertainty_covers_the_error_without_being_idle():
    found = [calibrate_pixel_size(graticule(14.2, 5, noise=15, seed=s, shape=(96, 200)), SPACING) for s in range(60)]
    scores = np.array([(one.pixel_size - SPACING / 14.2) / one.uncertainty for one in found])
    assert np.mean(np.abs(scores) < 2) >= 0.9
    assert np.std(scores) > 0.4


def test_the_graticules_own_tolerance_is_included():
    found = calibrate_pixel_size(graticule(20, 3), SPACING, spacing_uncertainty=0.01 * SPACING)
    assert found.uncertainty / found.pixel_size == pytest.approx(0.01, rel=0.01)


def test_an_image_without_a_grating_is_refused():
    rng = np.random.default_rng(0)
    images = [np.full((64, 64), 7), graticule(20, 0, depth=0), graticule(130, 0), Scene().frames([32, 32])[0]]
    images += [ndimage.gaussian_filter(rng.normal(100, 20, (96, 96)), blur) for blur in (0, 1, 2, 4) * 10]
    for image in images:
        with pytest.raises(TrackingError, match="No graticule"):
            calibrate_pixel_size(image, SPACING)
    with pytest.raises(TrackingError, match="spacing"):
        calibrate_pixel_size(graticule(20, 0), 0)

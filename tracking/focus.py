"""A number that peaks when the image is sharpest."""

import numpy as np
from numpy.typing import ArrayLike

from .images import grey_image


def focus_score(image: ArrayLike) -> float:
    """The RMS slope of the image over its mean, per pixel. It does not change with the light or the noise."""
    pixels = grey_image(image)
    if min(pixels.shape) < 3 or pixels.mean() <= 0:
        return 0.0
    # Slopes on neighbouring lines share the image's detail and none of its noise, so their product needs no threshold.
    across, down = (pixels[:, 2:] - pixels[:, :-2]) / 2, (pixels[2:] - pixels[:-2]) / 2
    energy = np.mean(across[1:] * across[:-1]) + np.mean(down[:, 1:] * down[:, :-1])
    return float(np.sqrt(max(energy, 0)) / pixels.mean())

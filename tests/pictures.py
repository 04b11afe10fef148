"""Made-up photographs, for finding copies."""

import cv2
import numpy as np

from roadmark.datasets.copies import Fingerprint, thumbnail_of


def landscape(seed, width=160):
    """Detail at every scale, above a bonnet that all have."""
    rng = np.random.default_rng(seed)
    layers = [
        cv2.resize(rng.normal(0, 60 / rows**0.5, (rows, rows * width // 120)), (width, 120)) for rows in (3, 10, 30)
    ]
    grey = (120 + sum(layers)).clip(0, 255).astype(np.uint8)
    grey[100:] = 20
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


def video(seed, length, step=1):
    scenery = landscape(seed, 160 + length * step)
    return [np.ascontiguousarray(scenery[:, start : start + 160]) for start in range(0, length * step, step)]


def fingerprint(name, pixels):
    return Fingerprint(name, thumbnail_of(pixels))

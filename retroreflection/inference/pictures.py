"""Luminance frames for the eye, and the plot of a drive's readings."""

import io
from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np

from roadmark.core.drawing import draw_tag
from roadmark.core.markings import Pixels
from roadmark.io.images import size_of
from roadmark.retroreflection.inference.estimator import Segmentation
from roadmark.retroreflection.measurement import Reading
from roadmark.retroreflection.models.metadata import log_contrast, resized
from roadmark.retroreflection.scene import Plane, Status

_PLATE, _LINE, _CROP, _REFUSED = (255, 170, 0), (0, 200, 255), (255, 255, 255), (255, 110, 110)


def preview(luminance: Plane) -> Pixels:
    """In grey on a log scale, so that both sunlit and shaded parts show."""
    contrast = log_contrast(resized(luminance, size_of(luminance)))
    low, high = np.percentile(contrast[::3, ::3], [0.5, 99.9])
    # At least a range of e², or the grain of a bare road would look like markings.
    grey = (contrast - low) / max(high - low, 2) * 235 + 10
    return cv2.cvtColor(grey.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)


def overlay(luminance: Plane, found: Segmentation, reading: Reading) -> Pixels:
    picture, (width, _) = preview(luminance), size_of(luminance)
    thickness = max(1, width // 400)
    cv2.rectangle(picture, (-9, found.crop.start), (width + 9, found.crop.stop), _CROP, thickness)
    for mask, top, colour in ((found.plate, 0, _PLATE), (found.line[found.crop], found.crop.start, _LINE)):
        contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(0, top))
        cv2.drawContours(picture, contours, -1, colour, thickness + 1)
    text, colour = (f"ratio {reading.ratio:.3f}", _LINE) if reading.ratio else (str(reading.status), _REFUSED)
    draw_tag(picture, text, (0, 0), colour, width / 900)
    return picture


def plot_readings(places: Sequence[float], axis: str, statuses: Sequence[Status], ratios: Sequence[float]) -> bytes:
    """A PNG. The paper draws refused frames as 0; here they have rows of their own, as 0 would mean a worn line."""
    from matplotlib.figure import Figure

    reasons = [status for status, _ in Counter(statuses).most_common() if status != Status.OK]
    figure = Figure((11, 4 + 0.25 * len(reasons)), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[3.2, 0.3 + 0.25 * len(reasons)])
    x, y, kinds = np.array(places), np.array(ratios), np.array(statuses)
    read = kinds == Status.OK
    top.plot(x[read], y[read], "o", markersize=4 if read.sum() < 500 else 2, color="#0b62a4")
    top.set(ylabel="Line / plate luminance", title=f"{read.sum():,} readings from {len(x):,} frames")
    top.set_ylim(0, 1.1 * y[read].max() if read.any() else 1)
    top.grid(alpha=0.3)
    for row, reason in enumerate(reasons):
        bottom.plot(x[kinds == reason], np.full((kinds == reason).sum(), row), "|", color="#777")
    bottom.set_yticks(range(len(reasons)), reasons)
    bottom.set(xlabel=axis, ylim=(max(1, len(reasons)) - 0.4, -0.6))
    figure.savefig(file := io.BytesIO(), format="png", dpi=110)
    return file.getvalue()

"""Checks that the forms of an export which stand alone give the same detections."""

from collections.abc import Sequence

import cv2
import numpy as np

from roadmark.core.markings import Pixels, Size
from roadmark.core.sampling import even_sample
from roadmark.runtime.interface import Outputs
from roadmark.simulation.road_scene import render_scene
from roadmark.tfrecord_tools.reading import Record

LEAST_AGREEMENT = 0.9  # rounding can tip a near tie
_BEST, _TOLERANCE = 10, 0.02
_SCENES = (["SA", "DM", "LA"], ["PC", "RA"])


def frames_to_compare(records: Sequence[Record], size: Size) -> list[Pixels]:
    """Training frames where there are some, and else rendered roads."""
    frames = [record.read_frame().pixels for record in even_sample([r for r in records if not r.origin], len(_SCENES))]
    frames = frames or [render_scene(labels, "normal", (640, 360), np.random.default_rng(0))[0] for labels in _SCENES]
    return [cv2.resize(frame, size) for frame in frames]


def agreement(first: Sequence[Outputs], second: Sequence[Outputs]) -> float:
    """The share of each side's best detections that the other has too, with the same class, box and score."""
    found = []
    for pair in zip(first, second, strict=True):
        rows = [_rows(outputs) for outputs in pair]
        for own, other in (rows, rows[::-1]):
            found += [bool((np.abs(other - row).max(axis=1) <= _TOLERANCE).any()) for row in own[:_BEST]]
    return float(np.mean(found)) if found else 1.0


def _rows(outputs: Outputs) -> Pixels:
    columns = [outputs[f"detection_{name}"] for name in ("boxes", "scores", "classes")]
    return np.column_stack(columns)[: int(outputs["num_detections"])]

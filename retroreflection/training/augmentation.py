"""Training examples: labelled frames as they are, varied or spoiled, and simulated ones.

A team labels about a hundred frames, of which ten may show a shadow. So most unusable examples are made by
spoiling their usable frames, whose masks say where a shadow or an object must fall.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from roadmark.core.markings import Size
from roadmark.io.images import size_of
from roadmark.retroreflection.io.labels import LabelledFrame
from roadmark.retroreflection.models.example import Example
from roadmark.retroreflection.models.metadata import resized
from roadmark.retroreflection.scene import SCENE_KINDS, UNUSABLE_KINDS, Plane, Scene, Status
from roadmark.retroreflection.simulation.disturbances import cast_shadow, centre_of, drop_object
from roadmark.retroreflection.simulation.frames import random_stretch, render_frame
from roadmark.retroreflection.simulation.rigs import log_uniform, random_rig
from roadmark.retroreflection.simulation.shapes import blend, grid, other_marking, stripe
from roadmark.retroreflection.simulation.textures import Textures

_CACHED = 200  # frames, so that memory does not grow with the dataset
_TRAINING_RIGS = 1 << 40  # a stream of random numbers that `retro simulate` never draws from
_SHARES = np.array([0.42, 0.04, 0.12, 0.2, 0.08, 0.11, 0.03])  # of SCENE_KINDS; more of what is harder to tell
_SPOILING_SHARES = np.array([0.08, 0.2, 0.36, 0.14, 0.22])  # of UNUSABLE_KINDS


class SimulatedExamples:
    """Each from a rig of its own."""

    def __init__(self, size: Size, textures: Textures) -> None:
        self._size, self._textures = size, textures
        self._everywhere = np.ones(size[::-1], np.float32)
        self._numbered = lru_cache(_CACHED)(self._render)

    def draw(self, newest: int, rng: Generator) -> Example:
        """One of those up to a number. Rendering takes longer than learning, so each serves a few times."""
        example = self._numbered(newest + int(rng.integers(_CACHED // 2)))
        return _flipped(example, rng.choice([1, -1]), rng.choice([1, -1]))

    def _render(self, number: int) -> Example:
        rng = np.random.default_rng([_TRAINING_RIGS, number])
        status = SCENE_KINDS[rng.choice(len(SCENE_KINDS), p=_SHARES)]
        frame = render_frame(random_rig(rng), random_stretch(rng), status, self._textures, self._size, rng)
        return Example(frame.view, status, True, self._everywhere)


class LabelledExamples:
    def __init__(self, frames: Sequence[LabelledFrame], size: Size) -> None:
        self._size = size
        self.usable = [frame for frame in frames if frame.status == Status.OK]
        self.unusable = [frame for frame in frames if frame.status != Status.OK]
        self.plain = lru_cache(_CACHED * 320 // size[0])(self._read)

    def varied_usable(self, rng: Generator) -> Example:
        return _with_harmless_clutter(self._moved_usable(rng), rng)

    def varied_unusable(self, rng: Generator) -> Example:
        if not self.unusable:
            return self.spoiled(rng)
        return _moved(self.plain(self.unusable[rng.integers(len(self.unusable))]), rng)

    def spoiled(self, rng: Generator) -> Example:
        while True:
            kind = UNUSABLE_KINDS[rng.choice(len(UNUSABLE_KINDS), p=_SPOILING_SHARES)]
            example = self._moved_usable(rng)
            if view := _spoil(example.view, kind, rng):
                return _with_harmless_clutter(replace(example, view=view, status=kind), rng)

    def _moved_usable(self, rng: Generator) -> Example:
        example = self.plain(self.usable[rng.integers(len(self.usable))])
        return _moved(_with_other_line_width(example, rng) if rng.random() < 0.4 else example, rng)

    def _read(self, frame: LabelledFrame) -> Example:
        view, rows = frame.read()
        known = np.zeros_like(view.line)
        known[rows] = 1
        luminance, plate, line, known = (resized(p, self._size) for p in (view.luminance, view.plate, view.line, known))
        return Example(Scene(luminance, plate, line), frame.status, frame.status == Status.OK, known // 1)


def _flipped(example: Example, down: int, across: int) -> Example:
    view, flip = example.view, np.s_[::down, ::across]
    luminance, plate, line, known = (
        p[flip].copy() for p in (view.luminance, view.plate, view.line, example.line_known)
    )
    return replace(example, view=Scene(luminance, plate, line), line_known=known)


def _remapped(example: Example, x: Plane, y: Plane) -> Example:
    """Unless that would move part of the plate or the line out of the frame."""
    view = example.view
    luminance, plate, line, known = (
        cv2.remap(plane, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for plane in (view.luminance, view.plate, view.line, example.line_known)
    )
    newly_cut = _edges_touched(plate, line) & ~_edges_touched(view.plate, view.line)
    if example.plate_known and (newly_cut.any() or plate.max() < 1 or line.max() < 1):
        return example
    return replace(example, view=Scene(luminance, plate, line), line_known=known // 0.999)


def _edges_touched(plate: Plane, line: Plane) -> Plane:
    return np.array([edge.any() for edge in (plate[0], plate[-1], plate[:, 0], plate[:, -1], line[:, 0], line[:, -1])])


def _moved(example: Example, rng: Generator) -> Example:
    """The camera's side of the vehicle stays: it tells the plate from its reflection."""
    if rng.random() < 0.3:
        example = _flipped(example, -1, 1)
    if rng.random() < 0.25:
        return example
    (width, height), reach = size_of(example.line_known), 1 if example.plate_known else 0.5
    x, y = (values - 0.5 for values in grid((width, height)))
    zoom_x, zoom_y, lean, tilt, right, down = (
        reach * rng.uniform(-1, 1, 6) * [0.13, 0.13, 0.1, 0.05, 0.05, 0.07]
    ).tolist()
    return _remapped(
        example,
        (x * (1 + zoom_x) + y * lean + right + 0.5) * width - 0.5,
        (y * (1 + zoom_y) + x * tilt + down + 0.5) * height - 0.5,
    )


def _fit_line(view: Scene) -> tuple[Plane, float]:
    """The line's centre in every row, continued straight beyond its label, and its width."""
    x, y = grid(size_of(view.line))
    widths = view.line.sum(axis=1)
    whole = widths >= 0.6 * widths.max()
    centres = (view.line[whole] @ x[0]) / widths[whole].clip(1e-6)
    slope, offset = np.polyfit(y[whole, 0], centres, 1).tolist() if whole.sum() > 2 else (0.0, float(centres[0]))
    return slope * y + offset, float(widths.max()) / x.size


def _with_other_line_width(example: Example, rng: Generator) -> Example:
    """Stretches the line and moves it sideways. The road beside it gives way."""
    size = size_of(example.line_known)
    (x, y), (path, width) = grid(size), _fit_line(example.view)
    half, new_half = width / 2, width / 2 * log_uniform(0.6, 2.3, rng)
    shift = rng.uniform(-0.04, 0.04)
    reach = max(half, new_half) + abs(shift) + rng.uniform(0.05, 0.15)
    offsets = np.interp(
        x - path,
        [-reach, shift - new_half, shift + new_half, reach],
        [0, new_half - half - shift, half - new_half - shift, 0],
    )
    return _remapped(example, ((x + offsets) * size[0] - 0.5).astype(np.float32), (y + 0 * x) * size[1] - 0.5)


def _with_harmless_clutter(example: Example, rng: Generator) -> Example:
    view = example.view
    if rng.random() < 0.2:
        view = drop_object(view, False, rng) or view
    if rng.random() < 0.4:
        view = cast_shadow(view, False, rng) or view
    return replace(example, view=view)


def _spoil(view: Scene, kind: Status, rng: Generator) -> Scene | None:
    if kind == Status.SHADOW:
        return cast_shadow(view, True, rng)
    if kind == Status.HIDDEN_LINE:
        return drop_object(view, True, rng)
    size, rows = size_of(view.line), view.plate_rows
    (path, width), erased_rows = _fit_line(view), np.ones((size[1], 1), np.float32)
    if kind == Status.NOT_LEVEL:
        overlap = (rows.stop - rows.start) // 5
        above, below = rng.integers(rows.start + overlap + 1), rng.integers(rows.stop - overlap, size[1] + 1)
        erased_rows[: above * rng.integers(2)] = erased_rows[below:] = 0
        if rng.random() < 0.4:
            erased_rows[:above], erased_rows[below:] = 0, 1
    if (bare := _without_line(view, path, 1.3 * width + 0.035, erased_rows)) is None or kind != Status.OTHER_MARKING:
        return bare
    centre = np.array([path[(rows.start + rows.stop) // 2, 0], centre_of(view.plate)[1]])
    paint = float(np.median(view.luminance[view.line > 0.5])) * log_uniform(0.8, 1.2, rng)
    grain = (bare.luminance / cv2.blur(bare.luminance, (9, 9)).clip(1e-9)).clip(0.3, 2) ** rng.uniform(0.1, 0.6)
    cover = other_marking(centre, width, size, rng) * (1 - view.plate)
    return replace(bare, luminance=blend(bare.luminance, paint * grain, cover))


def _without_line(view: Scene, path: Plane, width: float, rows: Plane) -> Scene | None:
    """Covers the line with the road beside it, on a side where there is room."""
    size = size_of(view.line)
    cover = cv2.blur(stripe(path, width, size), (5, 1)) * rows * (1 - view.plate)
    away = 1 if path.mean() > centre_of(view.plate)[0] else -1
    for side in (away, -away):
        shift = -side * round(width * size[0])
        leaves_frame = (cover[view.crop, shift:] if shift < 0 else cover[view.crop, :shift]).any()
        if not leaves_frame and not (np.roll(view.plate, shift, axis=1) * cover).any():
            luminance = blend(view.luminance, np.roll(view.luminance, shift, axis=1), cover)
            return Scene(luminance, view.plate, view.line * (1 - cover))
    return None

"""Shadows and objects. They fall on simulated frames and, in training, on real ones.

Each comes in two forms: one that spoils the reading, and a harmless one. A network that saw only the first
would learn to refuse every frame with a shadow in it. They return None if they find no place.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from roadmark.core.markings import Points
from roadmark.io.images import size_of
from roadmark.retroreflection.scene import Plane, Scene
from roadmark.retroreflection.simulation.shapes import blend, grid, lump, polygons
from roadmark.retroreflection.simulation.textures import generated_textures, smooth_noise, spread_tile

_TRIAL_SIZE = (80, 60)  # shadows are tried out at this size
_ATTEMPTS = 16
_SPOILING_SHADE, _HARMLESS_SHADE = 0.2, 0.015  # as the log of the change in the ratio
_SPOILING_COVER = 0.4  # of the line beside the plate


def centre_of(mask: Plane) -> Points:
    moments = cv2.moments(mask)
    return (np.array([moments["m10"], moments["m01"]]) / max(moments["m00"], 1e-6) + 0.5) / size_of(mask)


def only_rows(mask: Plane, rows: slice) -> Plane:
    kept = np.zeros_like(mask)
    kept[rows] = mask[rows]
    return kept


def cast_shadow(view: Scene, spoiling: bool, rng: Generator) -> Scene | None:
    plate, line = (
        cv2.resize(mask, _TRIAL_SIZE, interpolation=cv2.INTER_AREA)
        for mask in (view.plate, only_rows(view.line, view.crop))
    )
    places = centre_of(plate), centre_of(line)
    is_near_miss = not spoiling and rng.random() < 0.55
    for _ in range(_ATTEMPTS):
        depth, softness = rng.uniform(0.3, 0.88), float(np.exp(rng.uniform(np.log(0.003), np.log(0.05))))
        inside = (_near_miss(plate + line, softness, rng) if is_near_miss else _shadow_shape(*places, rng)) / softness
        light = 1 - depth * inside.clip(0, 1)
        on_plate, on_line = (np.log(light[mask > 0.05]) for mask in (plate, line))
        if not len(on_plate) or not len(on_line):
            fits = not spoiling
        elif spoiling:
            fits = abs(on_plate.mean() - on_line.mean()) > _SPOILING_SHADE
        else:
            fits = np.ptp(np.concatenate([on_plate, on_line])) < _HARMLESS_SHADE and np.ptp(light) > 0.1
        if fits:
            full = cv2.resize(inside, size_of(view.luminance))
            return replace(view, luminance=view.luminance * (1 - depth * full.clip(0, 1)))
    return None


def _near_miss(measured: Plane, softness: float, rng: Generator) -> Plane:
    """A shadow, or a patch of sun, whose edge runs just clear of the plate and the line."""
    x, y = grid(_TRIAL_SIZE)
    angle = rng.choice([0, np.pi / 2, np.pi, 1.5 * np.pi]) + rng.normal(0, 0.1)
    along = x * float(np.cos(angle)) + y * float(np.sin(angle))
    reached = along[measured > 0.05] if measured.max() > 0.05 else along
    first, second = rng.uniform(0.012, 0.1, 2) + softness
    beyond = along - reached.max() - first
    if rng.random() < 0.4:
        beyond = np.maximum(beyond, reached.min() - second - along)
    ragged = rng.choice([0, 0.004]) * smooth_noise((20, 20), _TRIAL_SIZE, rng)
    return (rng.choice([-1, 1]) * beyond + ragged).astype(np.float32)


def _shadow_shape(plate: Points, line: Points, rng: Generator) -> Plane:
    """Roughly the distance inside a shadow's edge."""
    x, y = grid(_TRIAL_SIZE)
    kind = rng.choice(["between", "between", "edge", "band", "patch", "patch", "leaves"])
    if kind == "leaves":
        cells = int(rng.integers(2, 9))
        return (smooth_noise((cells, cells), _TRIAL_SIZE, rng) + rng.normal(0, 0.5)) / (2 * cells)
    if kind == "patch":
        centre = (plate, line, rng.uniform(0, 1, 2))[rng.integers(3)] + rng.normal(0, 0.03, 2)
        radii, power = np.array([rng.uniform(0.06, 0.3), rng.uniform(0.1, 0.6)]), rng.choice([2, 8])
        reach = (np.abs((x - centre[0]) / radii[0]) ** power + np.abs((y - centre[1]) / radii[1]) ** power) ** (
            1 / power
        )
        inside = (1 - reach) * radii.min()
    else:
        between = kind == "between"
        point = plate + (line - plate) * rng.uniform(0.25, 0.9) if between else rng.uniform(0, 1, 2)
        angle = rng.normal(0, rng.choice([0.05, 0.5])) if between or rng.random() < 0.3 else rng.uniform(0, np.pi)
        inside = rng.choice([-1, 1]) * ((x - point[0]) * np.cos(angle) + (y - point[1]) * np.sin(angle))
        if kind == "band" or rng.random() < 0.2:
            inside = np.minimum(inside, rng.uniform(0.05, 0.45) - inside)
    return (inside + rng.choice([0, 0.008, 0.025]) * smooth_noise((7, 7), _TRIAL_SIZE, rng)).astype(np.float32)


def drop_object(view: Scene, spoiling: bool, rng: Generator) -> Scene | None:
    """A vehicle, a puddle, dirt or leaves. The plate is mounted above them all."""
    size, beside, measured = size_of(view.luminance), view.plate_rows, view.crop
    target = centre_of(only_rows(view.line, beside))
    for _ in range(_ATTEMPTS):
        centre = target + rng.normal(0, [0.025, 0.05]) if spoiling else rng.uniform(0, 1, 2)
        if rng.random() < 0.25:
            spots = centre + rng.normal(0, [0.03, 0.07], (rng.integers(8, 30), 2))
            cover = np.maximum.reduce(
                [polygons([lump(s, rng.uniform(0.01, 0.04, 2), rng) for s in spots[n::3]], size) for n in range(3)]
            )
        else:
            radii = np.array([rng.uniform(0.04, 0.22), rng.uniform(0.06, 0.45)]) * (
                1 if spoiling else rng.uniform(0.2, 1)
            )
            cover = polygons([lump(centre, radii, rng)], size)
        hidden = cover * view.line
        if spoiling and hidden[beside].sum() < _SPOILING_COVER * view.line[beside].sum():
            continue
        if spoiling or not hidden[measured].any():
            cover = cv2.GaussianBlur(cover, (0, 0), size[0] / 640 * rng.uniform(0.5, 3))
            cover *= (1 - view.plate) * (rng.uniform(0.75, 1) if rng.random() < 0.2 else 1)
            luminance = blend(view.luminance, _surface(view, rng), cover)
            return Scene(luminance, view.plate, view.line * (cover < 0.5))
    return None


def _surface(view: Scene, rng: Generator) -> Plane:
    size = size_of(view.luminance)
    level = float(np.median(view.luminance[::8, ::8])) * float(np.exp(rng.normal(-0.2, 0.9)))
    shading = np.exp(rng.uniform(0, 0.4) * smooth_noise(rng.integers(2, 12, 2).tolist(), size, rng))
    tiles = generated_textures()
    return level * shading * spread_tile(tiles.road if rng.random() < 0.5 else tiles.paint, size, rng)

"""Draws what runs along a road and is no lane line: kerbs, verges, seams, rails and shadows. And concrete."""

import cv2
import numpy as np

from roadmark.core.markings import Pixels
from roadmark.pipelines.data.repainting.road import Patch, Road
from roadmark.pipelines.data.repainting.wear import noise

# Beside a road, as shares of its colour: grass, dry grass, soil, gravel, paving, and paving in red.
_VERGES = np.array(
    [[0.8, 0.9, 0.4], [1.1, 1, 0.6], [0.8, 0.7, 0.55], [1.2, 1.15, 1], [1.2, 1.2, 1.15], [1.2, 0.95, 0.85]]
)
_FIRST_PAVED = 4
_DUST = np.array([1.05, 1, 0.9])
_GAUGE = 1.435
_CONCRETE = np.array([2.3, 2.2, 2.0], np.float32)  # times the road, if it came all the way to paint


def draw_edge(road: Road, x: float) -> bool:
    """The road now ends at `x`, in a kerb or a verge. False if a marking lies beyond."""
    rng, side = road.rng, np.sign(x)
    if road.is_used(Patch.over([road.ground.strip(x, x + 12 * side)], road.image)):
        return False
    verge = rng.integers(len(_VERGES))
    strips = []  # from the road outwards: the width, the colour as a share of the road's, and the roughness
    if rng.random() < 0.65:  # a gutter of setts, or dust, which fades towards the lane
        width, shade = rng.uniform(0.08, 0.3), rng.uniform(0.8, 1.65) * _DUST ** rng.uniform(0.3, 1.6)
        strips += [(width * rng.uniform(0.2, 1.2), shade**0.4, 0.1), (width, shade, rng.uniform(0.1, 0.25))]
    if verge >= _FIRST_PAVED or rng.random() < 0.5:
        stone = np.array([1.02, 1, rng.uniform(0.88, 1)])
        strips.append((rng.uniform(0.08, 0.25), rng.uniform(0.45, 0.85 if verge >= _FIRST_PAVED else 1.3) * stone, 0.1))
        strips.append((rng.uniform(0.1, 0.3), rng.uniform(1.15, 1.9) * stone, 0.12))
    if verge < _FIRST_PAVED and rng.random() < 0.35:  # grass between the kerb and a path
        strips += [(rng.uniform(0.6, 2), _VERGES[verge], 0.22), (rng.uniform(0.8, 2), _VERGES[_FIRST_PAVED], 0.05)]
    strips.append((12, _VERGES[verge] * rng.uniform(0.65, 1.25), 0.22 if verge < _FIRST_PAVED else 0.07))
    for width, colour, roughness in strips:
        _tint(road, x, x := x + side * width, colour, roughness)
    return True


def draw_streak(road: Road) -> None:
    rng, grey = road.rng, np.ones(3)
    x, kind = rng.normal(0, 2.2), rng.random()
    if kind < 0.35:  # a seam of tar, which may shine
        _tint(road, x, x + rng.uniform(0.03, 0.12), grey * rng.choice([0.55, 0.7, 0.7, 1.2]), 0.12)
    elif kind < 0.6:  # rails: a worn head beside a dark groove
        shine = rng.uniform(0.8, 1.9)
        for rail in (x, x + _GAUGE):
            _tint(road, rail, rail + 0.06, shine * grey, 0.05)
            _tint(road, rail + 0.06, rail + 0.13, rng.uniform(0.35, 0.65) * grey, 0.05)
    elif kind < 0.8:  # a repair, or a tyre track
        _tint(road, x, x + rng.uniform(0.45, 1.5), grey * rng.uniform(0.7, 1.25), 0.03)
    else:  # the shadow of a wall or a barrier
        _tint(road, x := np.sign(x) + x, x + np.sign(x) * rng.uniform(0.3, 4), rng.uniform(0.4, 0.7) * grey, 0.02)


def lay_concrete(road: Road) -> None:
    """The road comes nearer to the colour of paint, which stays as it is."""
    if (surface := road.surface).sum() < 1:
        return
    rng, pixels = road.rng, road.image.astype(np.float32)
    paint = (_CONCRETE * float(np.average(pixels[::4, ::4, 1], weights=surface[::4, ::4] + 1e-6))).clip(0, 250)
    lift = cv2.blur(surface, (25, 9)) * (rng.uniform(0.15, 0.42) + 0.02 * noise(surface, (30, 6), rng))
    road.image[:] = (pixels + lift[..., None] * (paint - pixels).clip(0)).clip(0, 255)


def _tint(road: Road, start: float, end: float, colour: Pixels, roughness: float) -> None:
    patch, rng = Patch.over([road.ground.strip(start, end)], road.image), road.rng
    texture = noise(patch.inside, (2, 1.2), rng) + noise(patch.inside, (rng.uniform(5, 30), 4), rng)
    covered = patch.inside * road.free(patch.window)
    shades = (1 + np.float32(0.7 * roughness) * texture)[..., None] * colour.astype(np.float32) - 1
    road.brighten(patch.window, covered[..., None] * shades)

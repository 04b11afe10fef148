"""Renders one frame of a rig. Surfaces are drawn as reflectances, and then lit and photographed."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from roadmark.core.markings import Points, Size
from roadmark.core.masks import coverage
from roadmark.io.images import size_of
from roadmark.retroreflection.scene import Plane, Scene, Status
from roadmark.retroreflection.simulation.disturbances import cast_shadow, drop_object
from roadmark.retroreflection.simulation.rigs import Optics, Rig, log_uniform
from roadmark.retroreflection.simulation.shapes import blend, grid, lump, other_marking, polygons, stripe
from roadmark.retroreflection.simulation.textures import Textures, smooth_noise, spread_tile

LIGHT_RANGE = (10.0, 100_000.0)  # the plate's luminance in cd/m²
_READ_NOISE = 0.12  # cd/m²
_WHITE, _YELLOW = (0.4, 0.85), (0.25, 0.55)


@dataclass(frozen=True)
class Stretch:
    """The road and the light at one moment."""

    light: float
    road: float  # reflectances
    paint: float
    wear: float  # the share of the paint that is gone


@dataclass(frozen=True)
class SimulatedFrame:
    view: Scene
    status: Status
    ratio: float | None  # of the mean luminances in the masks, before blur and noise


def random_stretch(rng: Generator) -> Stretch:
    paint = rng.uniform(*(_WHITE if rng.random() < 0.65 else _YELLOW))
    wear = rng.uniform(0, 0.45) if rng.random() < 0.6 else 0.0
    return Stretch(log_uniform(*LIGHT_RANGE, rng), min(log_uniform(0.04, 0.28, rng), paint / 1.7), paint, wear)


def render_frame(
    rig: Rig, stretch: Stretch, status: Status, textures: Textures, size: Size, rng: Generator
) -> SimulatedFrame:
    view = None
    while view is None:  # a shadow or an object may find no place in one layout
        view = _disturb(_lay_out(rig, stretch, status, textures, size, rng), status, rng)
    x, y = grid(size)
    falloff = 1 - 2 * rig.optics.vignetting * ((x - 0.5) ** 2 + (y - 0.5) ** 2)
    ideal = view.luminance * falloff * (stretch.light / rig.plate.reflectance)
    ratio = None
    if status == Status.OK:
        ratio = float(ideal[view.crop][view.line[view.crop] > 0.99].mean() / ideal[view.plate > 0.99].mean())
    flip = np.s_[:: rig.optics.flips[0], :: rig.optics.flips[1]]
    planes = _photograph(ideal, rig.optics, rng), view.plate * (status != Status.NO_PLATE), view.line
    return SimulatedFrame(Scene(*(np.ascontiguousarray(p[flip], np.float32) for p in planes)), status, ratio)


def _disturb(view: Scene, status: Status, rng: Generator) -> Scene | None:
    for disturb, kind, chance in ((drop_object, Status.HIDDEN_LINE, 0.3), (cast_shadow, Status.SHADOW, 0.45)):
        if status == kind or rng.random() < chance:
            disturbed = disturb(view, status == kind, rng)
            if disturbed is None and status == kind:
                return None
            view = disturbed or view
    return view


def _lay_out(rig: Rig, stretch: Stretch, status: Status, textures: Textures, size: Size, rng: Generator) -> Scene:
    outline = rig.plate.outline + rng.normal(0, 0.002, 2)  # the mount shakes
    (_, top), (right, bottom) = outline.min(axis=0), outline.max(axis=0)
    level, y = (top + bottom) / 2, grid(size)[1]
    width = rig.line_width * rng.uniform(0.85, 1.2)
    centre = rng.uniform(min(right + width / 2 + 0.04, 0.85), 0.93 - width / 2)
    ahead = y - float(level)
    path = centre + (rig.line_slant + rng.normal(0, 0.05)) * ahead + rng.normal(0, 0.06) * ahead**2
    widths = (
        width * (1 + rig.perspective * ahead) * (1 + rng.uniform(0, 0.03) * smooth_noise((0, 40), (1, size[1]), rng))
    )
    line = stripe(path, widths, size) * _dashes(top, bottom, status, size, rng)
    paint = other_marking(np.array([centre, level]), width, size, rng) if status == Status.OTHER_MARKING else line
    # Whoever builds a rig picks a plate that stands out from the road.
    road = _road(min(stretch.road, rig.plate.reflectance / 1.6), textures, path + widths, size, rng)
    scene = blend(
        road, stretch.paint * spread_tile(textures.paint, size, rng), paint * _left_by(stretch.wear, size, rng)
    )
    if (length := round(rig.optics.motion_blur * size[0] * rng.uniform(0.3, 1)) // 2 * 2 + 1) > 1:
        scene = cv2.blur(scene, (1, length))
    plate = _exact_mask(outline, size)
    mounted, covered = _mount_plate(scene, rig, outline, plate * (status != Status.NO_PLATE), rng)
    seen, body = _add_body(mounted, rig, level, rng)
    return Scene(blend(seen, mounted, plate), plate, line * (1 - np.maximum(covered, body)))


def _exact_mask(outline: Points, size: Size) -> Plane:
    mask = np.zeros(size[::-1], np.float32)
    window, shares = coverage([outline * size], size)
    mask[window] = shares
    return mask


def _dashes(top: float, bottom: float, status: Status, size: Size, rng: Generator) -> Plane:
    """For each row, how much of it the line's dash covers."""
    y = grid(size)[1]
    if status in (Status.NO_LINE, Status.OTHER_MARKING):
        return 0 * y
    if status == Status.NOT_LEVEL:
        overlap = 0.25 * (bottom - top)
        above, below = rng.uniform(min(0.05, top), top + overlap), rng.uniform(bottom - overlap, max(0.95, bottom))
        inside = (above - y, y - below, np.maximum(above - y, y - below))[rng.integers(3)]
    elif rng.random() < 0.55:
        return 0 * y + 1
    else:
        inside = np.minimum(y - top + rng.exponential(0.3), bottom + rng.exponential(0.3) - y)
    return (inside * size[1] + 0.5).clip(0, 1).astype(np.float32)


def _road(reflectance: float, textures: Textures, beyond_line: Plane, size: Size, rng: Generator) -> Plane:
    road = reflectance * spread_tile(textures.road, size, rng)
    road *= np.exp(rng.uniform(0, 0.08) * smooth_noise(rng.integers([2, 1], [14, 5]).tolist(), size, rng))
    for _ in range(rng.poisson(0.8)):  # repairs, stains and covers
        patch = polygons([lump(rng.uniform(0, 1, 2), rng.uniform(0.02, 0.2, 2), rng)], size)
        road *= 1 + rng.uniform(-0.5, 0.35) * patch
    for _ in range(rng.poisson(0.3)):  # trenches and wheel tracks
        track = stripe(rng.uniform(0, 1) + rng.normal(0, 0.05) * grid(size)[1], rng.uniform(0.03, 0.22), size)
        road *= 1 + rng.uniform(-0.3, 0.25) * track
    for _ in range(rng.poisson(1)):  # cracks and tar
        walk = rng.uniform(0, 1, 2) + np.cumsum(rng.normal(rng.normal(0, 0.04, 2), 0.02, (16, 2)), axis=0)
        thickness = max(1, round(size[0] / 640 * rng.uniform(1, 6)))
        cv2.polylines(road, [(walk * size).astype(np.int32)], False, (reflectance * rng.uniform(0.2, 0.7),), thickness)
    if rng.random() < 0.2:  # a verge or a pavement
        verge = stripe(beyond_line + rng.uniform(0.03, 0.3) + 1, 2, size)
        road = blend(road, reflectance * rng.uniform(0.4, 1.9) * spread_tile(textures.road, size, rng), verge)
    return road


def _left_by(wear: float, size: Size, rng: Generator) -> Plane | float:
    """How much paint is left in each pixel."""
    if not wear:
        return 1.0
    cells = int(log_uniform(50, 200, rng))
    flakes = smooth_noise((cells, cells // int(rng.integers(1, 4))), size, rng)
    return (1 - wear * (1 + rng.uniform(0.2, 1.3) * flakes)).clip(0, 1)


def _mount_plate(scene: Plane, rig: Rig, outline: Points, plate: Plane, rng: Generator) -> tuple[Plane, Plane]:
    """The scene with the plate and its holder, and what they cover."""
    size, centre, half = size_of(scene), outline.mean(axis=0), rig.plate.arm_width / 2
    holder = np.zeros_like(scene)
    if half:
        arm = np.array([[-0.1, -half], [centre[0], -half], [centre[0], half], [-0.1, half]])
        holder = polygons([arm + np.array([0, centre[1]])], size)
    if rig.plate.frame_width and plate.any():
        holder = np.maximum(holder, polygons([centre + (outline - centre) * (1 + rig.plate.frame_width)], size))
    if plate.any() and rng.random() < 0.25:  # its own shadow, on the road between it and the vehicle
        scene = scene * (
            1 - rng.uniform(0.2, 0.7) * polygons([outline + rng.uniform([-0.04, -0.08], [0.01, 0.08])], size)
        )
    dirt = 1 + rng.uniform(0, 0.02) * smooth_noise((12, 12), size, rng)
    scene = blend(blend(scene, rig.plate.arm_reflectance, holder), rig.plate.reflectance * dirt, plate)
    return scene, np.maximum(holder, plate)


def _add_body(scene: Plane, rig: Rig, level: float, rng: Generator) -> tuple[Plane, Plane]:
    """The scene with the vehicle's side, which mirrors it, and what the vehicle covers."""
    body, size = rig.body, size_of(scene)
    if body.edge <= 0:
        return scene, np.zeros_like(scene)
    x, y = grid(size)
    ahead = y - float(level)
    edge = body.edge + body.slant * ahead + body.bulge * ahead**2
    ripple = smooth_noise((3, 6), size, rng)
    source_x = (edge + (edge - x) * body.squeeze + rng.uniform(0, 0.006) * ripple) * size[0] - 0.5
    source_y = (y + (edge - x) * body.slant * 4) * size[1] - 0.5
    mirrored = cv2.remap(scene, source_x, source_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    mirrored = cv2.GaussianBlur(mirrored, (0, 0), size[0] / 640 * rng.uniform(0.5, 4))
    side = body.reflectance * (1 - body.gloss) * np.exp(0.15 * ripple) + body.gloss * mirrored
    for seam in body.seams:
        side[np.abs(y[:, 0] - seam) < 0.005] *= 0.3
    covered = stripe(edge - 1, 2, size)
    return blend(scene, side, covered), covered


def _photograph(ideal: Plane, optics: Optics, rng: Generator) -> Plane:
    scale = ideal.shape[1] / 640  # a smaller frame averages more light in each pixel
    blurred = cv2.GaussianBlur(ideal, (0, 0), optics.blur * ideal.shape[1])
    spread = scale * (optics.noise * blurred + _READ_NOISE)
    return blurred + spread * rng.standard_normal(ideal.shape, dtype=np.float32)

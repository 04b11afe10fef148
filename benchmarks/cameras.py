"""Stand-ins for other cameras and countries: changed copies of a labelled split, and paint drawn on bare roads."""

from dataclasses import replace

import cv2
import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont
from shapely import affinity

import roadmark
from roadmark.core.masks import coverage, trace
from roadmark.core.polygons import clip, frame_region, outlines_of, shape_of
from roadmark.core.progress import parallel_map
from roadmark.datasets.formats import labelme
from roadmark.io.files import json_bytes
from roadmark.io.images import Frame, encode_jpeg, size_of
from roadmark.ipt.calibration import estimate_camera
from roadmark.ipt.view import scaling, transform_points, warp_pixels
from roadmark.simulation.standards import standard_symbol

HORIZON = 0.685  # of CeyMo's main camera, by `roadmark calibrate`

# The window that is cut from a 16:9 frame (left, top, right, bottom; from 0 to 1), and the size that it gets.
# Beyond the frame it is black.
WINDOWS = {
    "Shifted to a horizon of 35%": ((0, HORIZON - 0.35, 1, HORIZON + 0.65), (1280, 720)),
    "Shifted to 50%": ((0, HORIZON - 0.5, 1, HORIZON + 0.5), (1280, 720)),
    "Cropped at the top to 35%": ((0, (HORIZON - 0.35) / 0.65, 1, 1), (1280, 349)),
    "Cropped to 50% and 16:9": ((0.185, 2 * HORIZON - 1, 0.815, 1), (1280, 720)),
    "Cropped to 4:3, at 480p": ((0.125, 0, 0.875, 1), (640, 480)),
    "Padded to 4:3": ((0, 0, 1, 4 / 3), (1280, 960)),
    "Padded to 35% and 4:3": ((-0.234, 0, 1.234, HORIZON / 0.35), (1600, 1200)),
    "At 480p": ((0, 0, 1, 1), (854, 480)),
    "At 4K": ((0, 0, 1, 1), (3840, 2160)),
}
CASTS = {"With a purple cast": (1.1, 0.85, 1.15), "With a yellow cast": (1.15, 1.05, 0.75)}
WORDS = ("STOP", "ONLY", "AHEAD", "XING", "SCHOOL", "MERGE", "HOV", "LANE", "WAIT", "25", "35", "45")


def write_copy(split, out, window=(0, 0, 1, 1), size=(1280, 720), gains=(1, 1, 1)):
    """Markings are cut to the window. Those that lose all their area leave the truth; slivers stay in it."""
    left, top, right, bottom = window
    to_copy = scaling(*size) @ np.linalg.inv([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])

    def copy(sample):
        frame = sample.read_image()[1]
        matrix = to_copy @ scaling(*1 / np.array(frame.size))
        pixels = warp_pixels(cv2.transform(frame.pixels, np.diag(gains).astype(float)), matrix, size)
        markings = [
            replace(marking, polygon=max(pieces, key=len))
            for marking in sample.annotation.markings
            if (pieces := clip(transform_points(matrix, marking.polygon), frame_region(size)))
        ]
        (out / f"images/{sample.name}.jpg").write_bytes(encode_jpeg(pixels, 95))
        document = labelme.document_of(replace(sample.annotation, markings=markings, size=size))
        (out / f"polygon_annotations/{sample.name}.json").write_bytes(json_bytes(document))

    for name in ("images", "polygon_annotations"):
        (out / name).mkdir(parents=True)
    list(parallel_map(copy, roadmark.load_dataset(split).samples()))
    return out


def arrow(label, rng, is_oncoming=False):
    """In the own lane, 5 to 14 m ahead, or facing the car from the next one."""
    outline = standard_symbol(label, rng).outline
    if is_oncoming:
        outline = affinity.translate(affinity.rotate(outline, 180), -3.4, 1)
    return affinity.translate(outline, *rng.uniform([-0.4, 5], [0.4, 14]))


def word(rng):
    """In a typeface that training never draws, stretched as on a US road."""
    text = str(rng.choice(WORDS))
    canvas = Image.new("L", (500, 120))
    ImageDraw.Draw(canvas).text((9, 9), text, 255, ImageFont.load_default(80), stroke_width=int(rng.integers(4)))
    letters = shapely.union_all([shape_of(ring) for ring in trace(np.asarray(canvas) > 127)])
    left, top, right, bottom = letters.bounds
    letters = affinity.translate(letters, -(left + right) / 2, -bottom)
    width = min(3.2, 0.6 * len(text) + 0.3)
    letters = affinity.scale(letters, width / (right - left), 2.44 / (top - bottom), origin=(0, 0))
    return affinity.translate(letters, *rng.uniform([-0.4, 5], [0.4, 11]))


def with_drawn(paths, draw, rng, each=10):
    """Pictures and the outline of their one marking, from faint to fresh. `draw` gives its paint, in metres."""
    for pixels in map(roadmark.read_image, paths):
        if (camera := estimate_camera([Frame(pixels, size := size_of(pixels))])) is None:
            continue
        to_pixels = scaling(*size) @ camera.mounting.ground_to_frame()
        for _ in range(each):
            rings = [transform_points(to_pixels, ring) for ring in outlines_of(draw(rng), holes=True)]
            (window, shares), picture = coverage(rings, size), pixels.copy()
            picture[window] = (pixels[window] * (1 + rng.uniform(0.3, 1.2) * shares[..., None])).clip(0, 245)
            yield picture, rings[0] if len(rings) == 1 else cv2.convexHull(np.vstack(rings).astype(np.float32))[:, 0]

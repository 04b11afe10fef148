"""Makes the bundled model's training set: CeyMo's training split with lane lines, the weather, and whole crossings.

python benchmarks/label_ceymo.py CEYMO/train LANE_LINES.json OUT

LANE_LINES.json maps image names to polygons around single dashes, lines and stop lines, as the Roboflow export has
them. Rules turn those into one polyline for each line, with its pattern and colour, so these are model-labelled. So is
the weather, which was read from a thumbnail of each scene.
"""

import json
import sys
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import shapely

import roadmark
from roadmark.core.markings import Marking
from roadmark.core.masks import coverage
from roadmark.core.polygons import area
from roadmark.core.polylines import join_strokes, length_of, meeting_point
from roadmark.core.progress import parallel_map
from roadmark.core.taxonomy import LANE_LINE, STOP_LINE
from roadmark.datasets.copies import scene_of
from roadmark.datasets.formats import labelme
from roadmark.io.files import json_bytes
from roadmark.pipelines.models.paint_net.joining import joined_across

FLATTEST = 0.085  # the rise of a lane line, in this copy's stretched pixels
DOUBLE_GAP = 0.2  # between a double line's halves, as a share of the drop below the horizon
SOLID_DEPTH, DASH_DEPTH = 2.6, 2.1  # how many times as far away one end of a piece is as the other
LONE_DASH_DEPTH = 1.6
YELLOW = 0.14  # the logarithm of how much less blue than the road
WEATHER = {  # by scene
    "night": [*range(652, 730), *range(882, 951)],
    "rain": range(731, 882),
    "dazzle light": [1, 14, 17, 216, 246, 255, 257, 258, 314, 319, 324],
}


@dataclass
class Piece:
    middles: np.ndarray  # of its rows, from near to far
    widths: np.ndarray
    yellowness: float


def piece_of(polygon, pixels):
    (rows, columns), shares = coverage([polygon], pixels.shape[1::-1])
    widths = shares.sum(axis=1)
    x = (shares * (np.arange(shares.shape[1]) + 0.5)).sum(axis=1) / (widths + 1e-6) + columns.start
    middles = np.stack([x, np.arange(len(x)) + rows.start + 0.5], axis=1)
    kept = np.flatnonzero(widths > 0.45 * cv2.blur(widths[:, None], (1, 9))[:, 0])[::-1]
    paint = pixels[rows, columns][shares > min(0.6, shares.max() / 2)]
    road = np.median(pixels[rows, max(0, columns.start - 9) : columns.stop + 9].reshape(-1, 3), axis=0)
    red, _, blue = np.log((paint.mean(axis=0) + 1) / (road + 1)) if len(paint) else np.zeros(3)
    return Piece(middles[kept], widths[kept], red - blue)


def axis_of(polygon):
    """The ends of its long axis."""
    corners = cv2.boxPoints(cv2.minAreaRect(polygon.astype(np.float32))).astype(float)
    if np.linalg.norm(corners[0] - corners[1]) > np.linalg.norm(corners[1] - corners[2]):
        corners = np.roll(corners, 1, axis=0)
    return np.array([corners[:2].mean(axis=0), corners[2:].mean(axis=0)])


def is_regular(piece):
    """False for a tangle, such as a line that runs into a stop line."""
    usual = np.polyval(np.polyfit(piece.middles[:, 1], piece.widths, 1), piece.middles[:, 1])
    return (piece.widths < 2.5 * np.abs(usual) + 12).all() and np.abs(np.diff(piece.middles[:, 0])).max() < 40


def lines_of(polygons, pixels, markings):
    pieces, others = [], []
    for polygon in (np.array(each, float) for each in polygons if len(each) > 2):
        piece, ends = piece_of(polygon, pixels), axis_of(polygon)
        across, down = np.abs(ends[1] - ends[0])
        if down > FLATTEST * across and len(piece.middles) > 1 and is_regular(piece):
            pieces.append(piece)
        elif area(polygon) > 1:
            others.append(flat_line(polygon, ends))
    chains = [[pieces[index] for index in chain] for chain in join_strokes([p.middles for p in pieces], 170)]
    long = [points_of(chain) for chain in chains if np.ptp(points_of(chain)[:, 1]) > 12]
    point = meeting_point(long)
    tops = [shape[:, 1].min() for shape in [*map(points_of, chains), *(m.polygon for m in markings)]]
    horizon = min(min(tops, default=0) - 4, point[1]) if point is not None else min(tops, default=0) - 20
    lines = with_doubles([line_of(chain, horizon, point) for chain in chains], horizon)
    # The far dashes of a line often have no label.
    others += [
        Marking(LANE_LINE, np.array([end, end + 0.8 * (point - end)]), ignored=True, is_line=True)
        for line in lines
        if point is not None and line.attributes.get("pattern") != "solid" and not line.ignored
        for end in [line.polygon[-1]]
    ]
    # A crossing's outline takes in its border lines, which are stop lines in all but name.
    others += [as_ignored(marking.polygon) for marking in markings if marking.label == "PC"]
    return [replace(line, polygon=simplified(line.polygon)) for line in lines] + without_rumble_strips(others)


def without_rumble_strips(lines):
    """They look like several stop lines, one behind the other."""
    spans = [shapely.box(*line.polygon.min(axis=0), *np.add(line.polygon.max(axis=0), (0, 25))) for line in lines]
    stops = [span for span, line in zip(spans, lines, strict=True) if line.label == STOP_LINE]
    return [
        replace(line, ignored=True) if sum(shapely.intersects(stops, span.centroid.buffer(8))) > 1 else line
        for span, line in zip(spans, lines, strict=True)
    ]


def flat_line(polygon, ends):
    """A stop line if it is long, level and ahead. Anything else may be the far side of a junction."""
    (across, down), thickness = np.abs(ends[1] - ends[0]), area(polygon) / (length_of(ends) + 1e-6)
    is_straight = area(polygon) > 0.4 * cv2.contourArea(cv2.convexHull(polygon.astype(np.float32)))
    if across > 45 and down < FLATTEST * across and is_straight and ends[:, 0].min() < 420 and ends[:, 0].max() > 220:
        return Marking(STOP_LINE, ends, is_line=True, attributes={"width": round(thickness, 1)})
    return as_ignored(polygon)


def as_ignored(polygon):
    return Marking(LANE_LINE, np.vstack([polygon, polygon[:1]]), ignored=True, is_line=True)


def points_of(chain):
    return np.concatenate([piece.middles for piece in chain])


def line_of(chain, horizon, point):
    points = points_of(chain)
    depths = np.array([(piece.middles[0, 1] + 0.5 - horizon) / (piece.middles[-1, 1] - horizon) for piece in chain])
    painted = np.log(depths).sum() / np.log((points[0, 1] + 0.5 - horizon) / (points[-1, 1] - horizon))
    has_gaps = len(chain) > 1 and depths.max() < DASH_DEPTH and painted < 0.8
    is_lone_dash = len(chain) == 1 and depths[0] < LONE_DASH_DEPTH and is_ahead(points)
    attributes = {}
    if depths.max() > SOLID_DEPTH:
        attributes["pattern"] = "solid"
    elif has_gaps or is_lone_dash:
        attributes["pattern"] = "dashed"
    yellowness = np.average([p.yellowness for p in chain], weights=[p.widths.sum() for p in chain])
    if not YELLOW < yellowness < 1.6 * YELLOW:
        attributes["colour"] = "yellow" if yellowness > YELLOW else "white"
    # A shallow piece that points elsewhere may be no lane line.
    way, is_astray = points[-1] - points[0], False
    if point is not None and abs(way[1]) < 0.25 * abs(way[0]):
        ahead = point - points[0]
        is_astray = way @ ahead < 0.97 * np.linalg.norm(way) * np.linalg.norm(ahead)
    return Marking(LANE_LINE, points, ignored=is_astray or length_of(points) < 14, attributes=attributes, is_line=True)


def is_ahead(points):
    """Steep and clear of the frame's sides, so that it ends because its paint does."""
    across, down = np.ptp(points, axis=0)
    return across < 2.2 * down and points[:, 0].min() > 40 and points[:, 0].max() < 600


def with_doubles(lines, horizon):
    for first, second in combinations(lines, 2):
        longer, shorter = sorted((first, second), key=lambda line: -np.ptp(line.polygon[:, 1]))
        (x, y), (other_x, other_y) = longer.polygon[::-1].T, shorter.polygon[::-1].T
        shared = (other_y >= y[0]) & (other_y <= y[-1])
        if shared.mean() < 0.6 or np.ptp(other_y[shared]) < 0.4 * np.ptp(y) or first.ignored or second.ignored:
            continue
        apart = (other_x - np.interp(other_y, y, x))[shared] / (other_y[shared] - horizon)
        if np.quantile(np.abs(apart), 0.7) < DOUBLE_GAP:
            middle = np.stack([x + np.median(apart) / 2 * (y - horizon), y], axis=1)[::-1]
            double = replace(longer, polygon=middle, attributes={**longer.attributes, "pattern": "double"})
            return with_doubles([double, *(line for line in lines if line not in (first, second))], horizon)
    return lines


def simplified(points):
    return shapely.get_coordinates(shapely.linestrings(points).simplify(0.7))


def write_labelled(split, polygons_by_image, out):
    scenarios = {str(scene): scenario for scenario, scenes in WEATHER.items() for scene in scenes}
    for name in ("images", "polygon_annotations"):
        (out / name).mkdir(parents=True, exist_ok=True)

    def write(sample):
        (encoded, frame), annotation = sample.read_image(), sample.annotation
        polygons = polygons_by_image.get(sample.name)
        annotation = replace(
            annotation,
            markings=joined_across(annotation.markings, ["PC"]),  # as CeyMo's own labels have them
            lines=lines_of(polygons, frame.pixels, annotation.markings) if polygons else None,
            scenario=annotation.scenario or scenarios.get(scene_of(sample.name), "normal"),
        )
        (out / "images" / sample.image_file.name).write_bytes(encoded)
        (out / f"polygon_annotations/{sample.name}.json").write_bytes(json_bytes(labelme.document_of(annotation)))

    list(parallel_map(write, roadmark.load_dataset(split).samples()))


if __name__ == "__main__":
    write_labelled(sys.argv[1], json.loads(Path(sys.argv[2]).read_bytes()), Path(sys.argv[3]))

"""Scores `detect`'s results on real Czech windscreen frames: markings, lane lines and wear.

roadmark detect CZECH/images --out FOUND && python benchmarks/czech.py CZECH/labels.json FOUND

The frames are from RDD2022 (Arya et al., CC BY-SA 4.0) and are for validation only. Their labels are model-labelled: a
point on each marking, and on the two lines that bound the car's lane.
"""

import json
import sys
from pathlib import Path

import numpy as np
import shapely
from common import finish, report

from roadmark.core.taxonomy import CEYMO

REACH = 8  # pixels from a labelled point
LINE = "lane_line"
OTHER_KINDS = ("stop_line", "hatching", "word", "other_arrow")
GRADES = ("sound", "worn", "bad")


def nearest(shapes, point):
    """Of the shapes within reach, or None."""

    def distance(shape):
        is_line = shape["shape_type"] == "linestrip"
        geometry = shapely.linestrings(shape["points"]) if is_line else shapely.polygons(shape["points"])
        return geometry.distance(shapely.Point(point))

    return min((shape for shape in shapes if distance(shape) <= REACH), key=distance, default=None)


def share(title, outcomes, **target):
    if outcomes:
        report(f"{title} ({sum(outcomes)} of {len(outcomes)})", 100 * np.mean(outcomes), "%", **target)


def score_markings(frames):
    """Returns each clear marking with the shape that names it."""
    labelled = [(labels["markings"], shapes) for labels, shapes in frames if "markings" in labels]
    pairs = [
        (true, nearest([shape for shape in shapes if shape["label"] == true["label"]], true["point"]))
        for markings, shapes in labelled
        for true in markings
        if true["clear"]
    ]
    ceymo = [(true, found) for true, found in pairs if true["label"] in CEYMO.names]
    on_empty = [shape["label"] for markings, shapes in labelled if not markings for shape in shapes]
    empty = f"on {sum(not markings for markings, _ in labelled)} empty roads"
    share("Markings of CeyMo's kinds, named", [bool(found) for _, found in ceymo], at_least=92)
    share("  worn and bad ones", [bool(found) for true, found in ceymo if true["wear"] in GRADES[1:]], at_least=85)
    report(f"  false ones {empty}", sum(label in CEYMO.names for label in on_empty), at_most=2)
    others = [bool(found) for true, found in pairs if true["label"] in OTHER_KINDS]
    share("Stop lines, hatching, words and other arrows, named", others, at_least=70)
    report(f"  false ones {empty}", sum(label not in (*CEYMO.names, LINE) for label in on_empty), at_most=5)
    misnamed = [
        bool(nearest([shape for shape in shapes if shape["label"] in CEYMO.names], true["point"]))
        for markings, shapes in labelled
        for true in markings
        if true["clear"] and true["label"] in ("word", "other_arrow", "other")
    ]
    share("Words and other symbols that get one of CeyMo's names", misnamed)
    return pairs


def score_lines(frames):
    """Returns each line with the shape on it."""
    sides = [
        (side, true, [shape for shape in shapes if shape["label"] == LINE])
        for labels, shapes in frames
        for side, true in labels.get("lines", {}).items()
    ]
    pairs = [(true, nearest(lines, true["point"])) for _, true, lines in sides if true.get("point")]
    share("Lines found", [bool(found) for _, found in pairs], at_least=95)
    patterns = [found["pattern"] == true["pattern"] for true, found in pairs if found and true["pattern"] != "unsure"]
    share("  with the right pattern", patterns, at_least=88)
    invented = [any(line["side"] == side for line in lines) for side, true, lines in sides if true["pattern"] == "none"]
    share("A line where there is none", invented, at_most=8)
    return pairs


def score_wear(name, pairs, least_auc):
    graded = [(true["wear"], found) for true, found in pairs if found and true.get("wear") in GRADES]
    judged = [(grade, found) for grade, found in graded if found.get("wear") is not None]
    share(
        f"{name} that are found and judged for wear",
        [found.get("wear") is not None for _, found in graded],
        at_least=85,
    )
    share("  in the right grade", [found["condition"] == grade for grade, found in judged], at_least=75)
    sound, rest = (
        [found["wear"] for grade, found in judged if (grade == "sound") == is_sound] for is_sound in (True, False)
    )
    if sound and rest:
        report(
            "  AUC of sound against the rest",
            (1 + np.sign(np.subtract.outer(rest, sound)).mean()) / 2,
            at_least=least_auc,
        )


if __name__ == "__main__":
    labels_file, results = map(Path, sys.argv[1:])
    labelled_frames = [
        (labels, json.loads((results / name).with_suffix(".json").read_bytes())["shapes"])
        for name, labels in json.loads(labels_file.read_bytes()).items()
    ]
    marking_pairs, line_pairs = score_markings(labelled_frames), score_lines(labelled_frames)
    score_wear("Markings", marking_pairs, 0.90)
    score_wear("Lines", line_pairs, 0.94)
    finish()

"""Scores a model through `detect` on a test split, with 95% intervals from resampling its scenes.

python benchmarks/accuracy.py CEYMO/test [--model EXPORT] [--cameras] [--unmarked FOLDER]
"""

import argparse
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from cameras import CASTS, WINDOWS, arrow, with_drawn, word, write_copy
from common import finish, report
from frames import write_1080p_copy

import roadmark
from roadmark.core.polygons import shape_of
from roadmark.datasets.copies import scene_of
from roadmark.eval.scores import Evaluation

# Model-labelled, from thumbnails of the test images: the 640x640 copy has no `category`.
CONDITIONS = {
    "night": [*range(664, 720), *range(890, 950)],
    "rain": range(741, 881),
    "glare": [183, *range(240, 250), 254, 265, 269],
}


def intervals(images, classes):
    """Of F1 and macro F1, as text. Frames of one scene are nearly copies, so whole scenes are drawn."""
    scenes = defaultdict(list)
    for image in images:
        scenes[scene_of(image.name)].append(image)
    tallies = [Evaluation(own, classes).by_class.values() for own in scenes.values()]
    counts = np.array(
        [[(each.f1 * (each.true + each.predicted), each.true + each.predicted) for each in t] for t in tallies]
    )
    drawn = counts[np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))].sum(axis=1)
    with np.errstate(invalid="ignore"):
        scores = np.divide(*drawn.sum(axis=1).T), np.nanmean(drawn[..., 0] / drawn[..., 1], axis=1)
    return ["{:.1f} to {:.1f}".format(*100 * np.percentile(each, [2.5, 97.5])) for each in scores]


def score(split, detector):
    with tempfile.TemporaryDirectory() as found:
        roadmark.detect_files(split / "images", found, detector)
        return roadmark.evaluate(split / "polygon_annotations", found)


def describe(title, scores, targets=(None, None)):
    spans = intervals(scores.images, scores.classes)
    report(f"{title}: F1 ({spans[0]})", 100 * scores.overall.f1, at_least=targets[0])
    report(f"{title}: macro F1 ({spans[1]})", 100 * scores.macro_f1, at_least=targets[1])
    print(f"  precision {100 * scores.overall.precision:.2f}, recall {100 * scores.overall.recall:.2f};", end=" ")
    print(", ".join(f"{name} {100 * counts.f1:.1f} ({counts.true})" for name, counts in scores.by_class.items()))


def by_condition(scores):
    for name, numbers in CONDITIONS.items():
        if images := [image for image in scores.images if scene_of(image.name) in map(str, numbers)]:
            counts, span = Evaluation(images, scores.classes).overall, intervals(images, scores.classes)[0]
            report(f"  {name}, {len(images)} images with {counts.true} markings: F1 ({span})", 100 * counts.f1)


def other_cameras(split, detector, plain_f1):
    copies = {title: {"window": window, "size": size} for title, (window, size) in WINDOWS.items()}
    for title, change in (copies | {title: {"gains": gains} for title, gains in CASTS.items()}).items():
        with tempfile.TemporaryDirectory() as scratch:
            f1 = score(write_copy(split, Path(scratch), **change), detector).overall.f1
        report(f"{title}: F1", 100 * f1, at_least=round(100 * plain_f1 - 2, 2))


def stills_in(folder):
    return sorted(path for path in folder.rglob("*.jpg") if "chessboards" not in path.parts)


def names_given(folder, detector, draw):
    """For each drawn marking, the labels of what is found on it."""
    return [
        {each.label for each in detector.detect(picture) if not each.is_line and overlap(each.polygon, outline) > 0.3}
        for picture, outline in with_drawn(stills_in(folder), draw, np.random.default_rng(1))
    ]


def overlap(first, second):
    first, second = shape_of(first), shape_of(second)
    return (first & second).area / (first | second).area


def drawn_paint(folder, detector, with_all):
    for label, is_oncoming in [*((label, False) for label in ("SA", "LA", "RA", "SLA", "SRA")), ("SA", True)]:
        names = names_given(folder, detector, partial(arrow, label, is_oncoming=is_oncoming))
        title = f"Of {len(names)} simulated {'oncoming ' * is_oncoming}{label} arrows, found and named"
        report(title, 100 * np.mean([label in each for each in names]), "%", 70)
    names = names_given(folder, with_all, word)
    wrong, right = ([bool(each & kinds) for each in names] for kinds in (set(detector.classes), {"word", "other"}))
    report(f"Of {len(names)} simulated words, wrongly named", 100 * np.mean(wrong), "%", at_most=5)
    report("  found as word or other", 100 * np.mean(right), "%", 75)


def false_markings(folder, detector):
    for title, paths, most in (("stills", stills_in(folder), 0), ("video frames", list(folder.rglob("*.mp4")), 2)):
        with tempfile.TemporaryDirectory() as found:
            summary = roadmark.detect_files(paths, found, detector)
        report(
            f"False markings in {summary.images + summary.video_frames} {title}", summary.markings.total(), at_most=most
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("split", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--cameras", action="store_true", help="also as other cameras would have filmed it")
    parser.add_argument("--unmarked", type=Path, help="stills and video of roads with lane lines only")
    options = parser.parse_args()
    model = roadmark.Detector.load(options.model)
    plain = score(options.split, model)
    describe("As it is", plain, (96, 95.5) if model.info.architecture == "paint_net" else (70, None))
    by_condition(plain)
    with tempfile.TemporaryDirectory() as large:
        write_1080p_copy(options.split, Path(large))
        describe("At 1920x1080", score(Path(large), model))
    if options.cameras:
        other_cameras(options.split, model, plain.overall.f1)
    if options.unmarked:
        false_markings(options.unmarked, model)
        drawn_paint(options.unmarked, model, roadmark.Detector.load(options.model, all_paint=True))
    finish()

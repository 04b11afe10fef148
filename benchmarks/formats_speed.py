"""Times the readers of YOLO, CVAT and records, and COCO's scores beside pycocotools, at two sizes.

python benchmarks/formats_speed.py SPLIT

The larger set repeats the split ten times. Predictions are its labels, moved at random, eight for each.
"""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import finish, report, roadmark_command, run, seconds_of

import roadmark

PEER = """
import sys
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
truth = COCO(sys.argv[1])
found = truth.loadRes(sys.argv[2])
for kind in ("bbox", "segm"):
    evaluation = COCOeval(truth, found, kind)
    evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    print("STATS", *evaluation.stats, file=sys.stdout)
"""


def repeated(dataset, times):
    samples = [replace(each, name=f"{each.name}_{n}") for n in range(times) for each in dataset.samples()]
    return replace(dataset, splits={"test": samples})


def results_for(truth):
    rng, results = np.random.default_rng(0), []
    for entry in truth["annotations"]:
        for spread in range(1, 9):
            points = np.reshape(entry["segmentation"][0], (-1, 2)) + rng.normal(0, spread, 2)
            low, high = points.min(axis=0), points.max(axis=0)
            own = {
                "segmentation": [points.round(2).ravel().tolist()],
                "bbox": [*low, *(high - low)],
                "score": rng.random(),
            }
            results.append(own | {key: entry[key] for key in ("image_id", "category_id")})
    return results


def time_readers(dataset, scratch, title):
    roadmark.write_records(dataset, scratch / "records")
    for form in ("yolo", "cvat", "records"):
        if form != "records":
            report(
                f"{title}: convert_dataset() to {form}",
                seconds_of(lambda f=form: roadmark.convert_dataset(dataset, f, scratch / f)),
                "s",
            )
        report(f"{title}: load_dataset() of {form}", seconds_of(lambda f=form: roadmark.load_dataset(scratch / f)), "s")
        report(
            f"{title}: check of {form}", roadmark_command("check", scratch / form, "--out", scratch / "check")[1], "s"
        )


def time_coco(dataset, scratch, title):
    roadmark.convert_dataset(dataset, "coco", scratch / "coco")
    truth, found = scratch / "coco/test/annotations.json", scratch / "found.json"
    found.write_text(json.dumps(results_for(json.loads(truth.read_text()))))
    printed, theirs, _ = min(
        (run(sys.executable, "-c", PEER, truth, found) for _ in range(3)), key=lambda each: each[1]
    )
    command = ["eval", "--gt_dir", truth, "--pred_dir", found]
    without, whole = (min(roadmark_command(*command, *more)[1] for _ in range(3)) for more in ([], ["--coco"]))
    report(f"{title}: pycocotools, from launch", theirs, "s")
    report(f"{title}: eval, from launch", without, "s")
    report(f"{title}: eval --coco, from launch", whole, "s")
    report(f"{title}: evaluate(coco=True)", seconds_of(lambda: roadmark.evaluate(truth, found, coco=True)), "s")
    report(f"{title}: what --coco adds, times as fast as pycocotools", theirs / max(1e-3, whole - without), at_least=2)
    report(f"{title}: eval --coco, times as fast as pycocotools", theirs / whole, at_least=2)
    expected = [float(x) for line in printed.splitlines() if line.startswith("STATS") for x in line.split()[1:]]
    scores = [x for each in roadmark.evaluate(truth, found, coco=True).coco.values() for x in each.overall.values()]
    report(f"{title}: largest difference from pycocotools", np.abs(np.subtract(scores, expected)).max(), at_most=1e-6)


if __name__ == "__main__":
    for times in (1, 10):
        data = repeated(roadmark.load_dataset(sys.argv[1]), times)
        with tempfile.TemporaryDirectory() as folder:
            for measure in (time_readers, time_coco):
                measure(data, Path(folder), f"{len(data.samples())} images")
    finish()

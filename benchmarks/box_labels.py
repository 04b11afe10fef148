"""Reduces CeyMo's training labels to YOLO boxes, trains from ImageNet for 7 minutes, and scores the test split.

python benchmarks/box_labels.py CEYMO [CONFIG]
"""

import sys
import tempfile
from pathlib import Path

from common import finish, report

import roadmark


def main(ceymo, config, scratch):
    dataset = roadmark.load_dataset(ceymo / "train")
    for sample in dataset.samples():
        sample.annotation.markings[:] = [marking.boxed() for marking in sample.annotation.markings]
    roadmark.convert_dataset(dataset, "yolo", scratch / "boxes")
    run = roadmark.train(config, scratch / "run", scratch / "boxes/data.yaml", minutes=7)
    detector = roadmark.Detector.load(roadmark.export(None, run.checkpoint, scratch / "export").folder)
    roadmark.detect_files(ceymo / "test/images", scratch / "found", detector)
    folders = ceymo / "test/polygon_annotations", scratch / "found"
    report("Steps", run.step)
    report("Box F1 at IoU 0.5", 100 * roadmark.evaluate(*folders, 0.5, boxes=True).overall.f1, at_least=83)
    report("CeyMo's F1, by outlines", 100 * roadmark.evaluate(*folders).overall.f1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "paint_net_short", Path(folder))
    finish()

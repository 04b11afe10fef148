"""The CeyMo paper's table: trains its four detectors, exports them, and scores them on the test split.

python benchmarks/ceymo_table.py CEYMO WORK [--models ssd_inception_v2_short ...] [--steps N] [--minutes M]

A model is a shipped config or a config file, and trains for its `num_steps` unless `--steps` is given. Where
that would take more than `--minutes`, the schedule is fitted into those. Its checkpoint and threshold are chosen on
scenes set aside from CEYMO/train. Run the command again to go on where it stopped. To measure a model's speed again,
on an idle machine, delete its scores.json.
"""

import argparse
import logging
import sys
import tempfile
from pathlib import Path

from common import MODELS, finish, remembered, report, seconds_of
from tabulate import tabulate

import roadmark
from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.training.checkpoints import LAST, Checkpoint

# Jayasinghe et al. (WACV 2022), on all 788 test images, in the order of MODELS. Their speed is on an RTX 2080 Ti.
PAPER = {
    "F1": (82.90, 85.16, 89.04, 90.62),
    "Macro F1": (80.93, 82.88, 85.75, 88.33),
    "Images a second": (83, 61, 42, 13),
    "SA": (73.51, 77.39, 86.00, 88.33),
    "LA": (66.67, 73.97, 59.70, 74.36),
    "RA": (75.64, 81.93, 84.75, 90.40),
    "SLA": (65.22, 65.93, 84.55, 89.47),
    "SRA": (62.50, 58.06, 74.29, 66.67),
    "DM": (87.82, 88.58, 92.05, 91.05),
    "PC": (94.95, 95.44, 96.72, 96.86),
    "JB": (82.50, 90.70, 92.13, 96.63),
    "SL": (88.46, 90.20, 92.59, 94.34),
    "BL": (98.00, 100.00, 93.33, 91.26),
    "CL": (95.00, 89.47, 87.18, 92.31),
    "normal": (86.57, 87.10, 93.20, 94.14),
    "crowded": (79.45, 82.51, 82.04, 85.78),
    "dazzle light": (84.97, 85.90, 86.06, 89.29),
    "night": (83.08, 84.85, 92.59, 91.51),
    "rain": (73.68, 81.87, 87.50, 89.08),
    "shadow": (85.25, 86.53, 85.60, 87.30),
}


def train_and_export(config, data, folder, steps, limit):
    result = roadmark.train(config, folder / "model", data, steps=steps, minutes=limit)
    roadmark.export(config, folder / "model", folder / "export")
    minutes = round(Checkpoint.read(folder / "model" / LAST).position.seconds / 60)
    return {"Steps": result.step, "Minutes": minutes, "Validation F1": result.f1 and 100 * result.f1}


def score(export, split):
    detector = roadmark.Detector.load(export)
    with tempfile.TemporaryDirectory() as found:
        seconds = seconds_of(lambda: roadmark.detect_files(split / "images", found, detector))
        scores = roadmark.evaluate(split / "polygon_annotations", found)
    figures = {
        "Test images": len(scores.images),
        "F1": 100 * scores.overall.f1,
        "Macro F1": 100 * scores.macro_f1,
        "Images a second": len(scores.images) / seconds,
        **{name: 100 * counts.f1 for name, counts in (scores.by_class | scores.by_scenario).items()},
    }
    return {"architecture": detector.info.architecture, "figures": figures}


def results_of(config, options):
    """Its figures, and the paper's for the same network."""
    ceymo, steps = options.ceymo, options.steps or load_config(config).train_config.num_steps
    folder = options.work / f"{Path(config).stem}_{steps}_steps"
    job = train_and_export, config, ceymo / "train", folder, steps, options.minutes
    training = remembered(folder / "training.json", *job)
    scores = remembered(folder / "scores.json", score, folder / "export", ceymo / "test")
    paper = {title: dict(zip(MODELS, row, strict=True)).get(scores["architecture"]) for title, row in PAPER.items()}
    return training | scores["figures"], paper


def print_table(results):
    columns = [column for pair in results.values() for column in pair]
    rows = [[title, *(cell(column.get(title)) for column in columns)] for title in columns[0]]
    headers = ["", *(header for name in results for header in (name, "Paper's"))]
    print(tabulate(rows, headers, "github", disable_numparse=True), end="\n\n")


def cell(value):
    return f"{value:.2f}" if isinstance(value, float) else value


def main(options):
    for needed in ("train", "test/images", "test/polygon_annotations"):  # now, and not after hours of training
        if not (options.ceymo / needed).is_dir():
            sys.exit(f"{options.ceymo}: has no folder {needed}")
    results = {Path(name).stem: results_of(name, options) for name in options.models}
    print_table(results)
    for name, (own, paper) in results.items():
        report(f"F1 of {name}", own["F1"], at_least=paper["F1"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ceymo", type=Path, help="the folder with train and test")
    parser.add_argument("work", type=Path, help="a folder for the models and scores")
    parser.add_argument("--models", nargs="+", default=[f"{name}_short" for name in MODELS])
    parser.add_argument("--steps", type=int, help="of each model")
    parser.add_argument("--minutes", type=float, default=145, help="at most, for each, before its last validation")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("roadmark").setLevel(logging.INFO)
    main(parser.parse_args())
    finish()

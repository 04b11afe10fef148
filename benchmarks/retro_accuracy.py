"""Fine-tunes on 100 labelled frames of simulated rigs that pretraining never saw, and scores on 900 others of each.

python benchmarks/retro_accuracy.py [--minutes 5] own:101 second:101 ...

`own` rigs are `retro simulate`'s. `second` rigs come from second_simulator.py, which shares no code with it.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from common import finish, report, run

import roadmark
from roadmark.retroreflection.inference.scoring import EstimatorScores
from roadmark.retroreflection.io.labels import load_labels
from roadmark.retroreflection.scene import UNUSABLE_KINDS, Status

TRAINING, SCORED = 100, 900


def simulate(rig, out):
    simulator, number = rig.split(":")
    if simulator == "own":
        frames = {"train": TRAINING, "val": SCORED}
        return roadmark.simulate_drives(out, frames, seed=int(number), usable_share=0.4, file_format="npy")
    script = Path(__file__).with_name("second_simulator.py")
    run(sys.executable, script, out, "--rig", number, "--train", TRAINING, "--val", SCORED)
    return out


def with_doubled_line(view):
    """Stretches each row about the line's middle, and pushes the road beside it together."""
    rows = np.flatnonzero(view.line.sum(axis=1) > 0.6 * view.line.sum(axis=1).max())
    x, half = np.arange(view.line.shape[1]), view.line.sum(axis=1).max() / 2
    path = np.polyval(np.polyfit(rows, view.line[rows] @ x / view.line[rows].sum(axis=1), 1), np.arange(len(view.line)))
    offsets = np.interp(x - path[:, None], np.array([-3.5, -2, 2, 3.5]) * half, [0, half, -half, 0])
    if (offsets * view.plate).any() or offsets[view.crop][:, [0, -1]].any():
        return None  # there is no room for it
    sources = np.broadcast_arrays(x + offsets, np.arange(len(path))[:, None])
    return cv2.remap(view.luminance, *np.float32(sources), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def changes(data, estimator):
    """Of the ratio, with 100 times the light and with twice the line's width."""
    for frame in load_labels(data).held_out:
        if frame.status == Status.OK and (ratio := estimator.estimate((view := frame.read()[0]).luminance).ratio):
            variants = view.luminance * 100, with_doubled_line(view)
            others = [None if variant is None else estimator.estimate(variant).ratio for variant in variants]
            yield [abs(other / ratio - 1) if other else np.nan for other in others]


def summary(name, scores):
    figures = scores.to_json()
    wrongly = max(figures["accepted"][kind] for kind in UNUSABLE_KINDS)
    print(
        f"{name:<12} accuracy {figures['accuracy']:.2%}, MAE {figures['crop_error']:.4f}, "
        f"kept {figures['accepted']['ok']:.1%}, worst kind accepted {wrongly:.1%}, "
        f"IoU {' '.join(f'{value:.4f}' for value in figures['iou'].values())}, ratio {figures['ratio_error']}",
        flush=True,
    )


def main(rigs, minutes):
    frames, moved = [], []
    for rig in rigs:
        with tempfile.TemporaryDirectory() as scratch:
            data = simulate(rig, Path(scratch) / "data")
            estimator = roadmark.Estimator.load(
                roadmark.train_estimator(data, Path(scratch) / "model", minutes=minutes)
            )
            summary(rig, scores := roadmark.evaluate_estimator(data, estimator))
            frames += scores.frames
            moved += changes(data, estimator)
    figures = EstimatorScores("line_net", frames, True).to_json()
    report("Usable frames kept", 100 * figures["accepted"]["ok"], "%", at_least=95)
    for kind in UNUSABLE_KINDS:
        report(f"Accepted, of {figures['frames'][kind]} {kind}", 100 * figures["accepted"][kind], "%", at_most=2)
    report("Mean IoU", figures["iou"]["mean"], at_least=0.96)
    report("Readings within 2% of the truth", 100 * figures["ratio_error"]["within_2_percent"], "%", at_least=95)
    for title, values in zip(("100 times the light", "twice the width"), np.transpose(moved), strict=True):
        print(f"With {title}: {np.isfinite(values).sum()} readings, median change {np.nanmedian(values):.3%}")
        report("  95th percentile of the change", 100 * np.nanpercentile(values, 95), "%", at_most=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("rigs", nargs="+")
    parser.add_argument("--minutes", type=float, default=5)
    options = parser.parse_args()
    main(options.rigs, options.minutes)
    finish()

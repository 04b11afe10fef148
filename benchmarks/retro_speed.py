"""Times `retro estimate` against the paper's pipeline, and shows that memory is flat.

python benchmarks/retro_speed.py
"""

import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import finish, report, roadmark_command, seconds_of
from frames import linked_drive

import roadmark
from roadmark.nets.tensorflow import tf
from roadmark.retroreflection.models.paper import build_gate, build_unet

DISTINCT = 40


def paper_seconds(files):
    """ResNet-18 and the U-Net at full size, as float32 graphs. Their speed does not depend on their weights."""
    gate, unet = tf.function(build_gate("resnet18", (640, 480))), tf.function(build_unet((640, 192)))

    def networks(frame):
        top = int(np.clip(480 * float(gate(frame[None, ..., None])["top"][0, 0]), 0, 288))
        classes = unet((crop := frame[top : top + 192])[None, ..., None])["classes"].numpy()[0].argmax(axis=-1)
        return crop[classes == 2].sum() / max(1, crop[classes == 1].sum())

    def read(path):
        return pd.read_csv(path, index_col=0).to_numpy(np.float32)

    networks(frame := read(files[0]))
    whole = statistics.median(seconds_of(lambda path=path: networks(read(path))) for path in files[:15])
    return whole, statistics.median(seconds_of(lambda: networks(frame)) for _ in range(15))


def main(scratch):
    drives = {
        form: roadmark.simulate_drives(scratch / form, {"train": DISTINCT}, seed=7, usable_share=1, file_format=form)
        / "train/rig7"
        for form in ("csv", "npy")
    }
    sizes = {"csv": 1000, "npy": 1000, "long": 10_000}
    linked = {
        name: linked_drive(drives.get(name, drives["npy"]), scratch / f"{name} drive", n) for name, n in sizes.items()
    }
    peaks = [
        roadmark_command("retro", "train", linked[name], "--model_dir", scratch / f"{name} model", "--steps", 200)[2]
        for name in ("npy", "long")
    ]
    report("retro train on 1,000 frames, peak memory", peaks[0], "MB")
    report("retro train on 10,000 frames", peaks[1], "MB", at_most=round(1.1 * peaks[0]))

    model = scratch / "npy model"
    theirs, networks = paper_seconds(sorted((drives["csv"] / "ok").iterdir()))
    report("The paper's pipeline, CSV to ratio", 1000 * theirs, "ms")
    report("  its networks alone", 1000 * networks, "ms")
    runs = {
        name: roadmark_command("retro", "estimate", linked[name], "--model", model, "--out", scratch / "out")
        for name in sizes
    }
    print(runs["csv"][0])
    report("retro estimate, 1,000 CSV files, from launch", runs["csv"][1], "ms a frame")
    report("  against the paper's pipeline", 1000 * theirs / runs["csv"][1], "times", at_least=10)
    report("retro estimate, 1,000 .npy files, from launch", 1000 / runs["npy"][1], "frames/s", at_least=100)
    report("  peak memory", runs["npy"][2], "MB")
    report("retro estimate, 10,000 .npy files", 10_000 / runs["long"][1], "frames/s", at_least=100)
    report("  peak memory", runs["long"][2], "MB", at_most=round(1.15 * runs["npy"][2]))
    one = linked["csv"] / "ok/0.csv"
    report(
        "retro estimate, one CSV file, from launch",
        roadmark_command("retro", "estimate", one, "--model", model, "--out", scratch / "out")[1],
        "s",
    )
    estimator, frame = roadmark.Estimator.load(model), roadmark.read_luminance(one)
    seconds = seconds_of(lambda: roadmark.estimate_files(linked["csv"], scratch / "out", estimator))
    report("estimate_files(), 1,000 CSV files", seconds, "ms a frame")
    report(
        "Estimator.estimate(), one array",
        1000 * statistics.median(seconds_of(lambda: estimator.estimate(frame)) for _ in range(50)),
        "ms",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_folder:
        main(Path(scratch_folder))
    finish()

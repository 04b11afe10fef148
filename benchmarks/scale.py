"""Times every command and its Python call on small input, at a usual size and at ten times that, with peak memory.

python benchmarks/scale.py [--only COMMAND...] [--shrink N] [--quick]

The inputs are links to a few simulated files. A Python call is timed in a process of its own, after its imports.
"""

import argparse
import os
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from common import finish, missed, roadmark_command, run
from frames import linked_drive

import roadmark
from roadmark.io.tables import csv_bytes
from roadmark.retroreflection.simulation.drives import START
from roadmark.simulation.dataset import render_dataset

IMAGES, FRAMES = (20, 2900, 29_000), (20, 5000, 50_000)
MOST_GROWTH = 13  # of the time, for ten times the input
MOST_BYTES = 12_000  # that memory may grow by for each file: its name and its annotation, but never its pixels

# The command, the call, and what its size counts. Training takes few steps, so it shows the cost of the data.
JOBS = {
    "detect": ("detect {data}/images --out {out}", "detect_files('{data}/images', '{out}')", IMAGES),
    "eval": (
        "eval --gt_dir {data}/polygon_annotations --pred_dir {data}/polygon_annotations",
        "evaluate('{data}/polygon_annotations', '{data}/polygon_annotations').macro_f1",
        IMAGES,
    ),
    "check": ("check {data} --out {out}", "check_dataset(load_dataset('{data}'), '{out}')", IMAGES),
    "convert": (
        "convert {data} --to coco --out {out}",
        "convert_dataset(load_dataset('{data}'), 'coco', '{out}')",
        IMAGES,
    ),
    "calibrate": (
        "calibrate {data} --out {out}/camera.json",
        "save_calibration(calibrate('{data}'), '{out}/camera.json')",
        IMAGES,
    ),
    "records": ("records {data} --out {out}", "write_records(load_dataset('{data}'), '{out}')", IMAGES),
    "train": (
        "train --pipeline_config_path {config} --data {data}/../records --model_dir {out}",
        "train('{config}', '{out}', '{data}/../records')",
        IMAGES,
    ),
    "export": (
        "export --pipeline_config_path {config} --trained_checkpoint_dir bundled --data {data} "
        "--output_directory {out}",
        "export('{config}', 'bundled', '{out}', data='{data}')",
        IMAGES,
    ),
    "retro simulate": (
        "retro simulate --out {out} --train {size} --val 0 --format npy",
        "simulate_drives('{out}', dict(train={size}), file_format='npy')",
        (5, 20, 200),  # each frame is 1.2 MB on the disk
    ),
    "retro previews": ("retro previews {drive} --out {out}", "write_previews('{drive}', '{out}')", FRAMES),
    "retro train": (
        "retro train {drive} --model_dir {out} --steps 20",
        "train_estimator('{drive}', '{out}', steps=20)",
        FRAMES,
    ),
    "retro eval": (
        "retro eval {drive} --model pretrained",
        "evaluate_estimator('{drive}', Estimator.load('pretrained')).text()",
        FRAMES,
    ),
    "retro estimate": (
        "retro estimate {drive} --model pretrained --out {out}",
        "estimate_files('{drive}', '{out}', Estimator.load('pretrained'))",
        FRAMES,
    ),
    "retro calibrate": (
        "retro calibrate {tables}/pairs.csv --out {out}/fit.json",
        "calibrate_rl('{tables}/pairs.csv', '{out}/fit.json')",
        FRAMES,
    ),
    "survey": (
        "survey --gps {tables}/track.csv --readings {tables}/readings.csv --min_ratio 1.2 --out {out}",
        "write_survey(survey_drive('{tables}/track.csv', '{out}', readings='{tables}/readings.csv', "
        "min_ratio=1.2), '{out}')",
        FRAMES,
    ),
}
TIMED_CALL = """
import sys, time, roadmark
call = compile(sys.argv[1], "call", "eval")
names = {name: getattr(roadmark, name) for name in call.co_names if name in roadmark.__all__}
started = time.perf_counter()
eval(call, names)
print(time.perf_counter() - started)
"""


class Inputs:
    """Each is made when a job's text first asks for it."""

    def __init__(self, scratch, size):
        self.scratch, self.size, self.folder = scratch, size, scratch / str(size)

    def __getitem__(self, name):
        if name == "size":
            return self.size
        if name == "out":
            return self.scratch / "out"
        if not (path := self.folder / name).exists():
            self.folder.mkdir(exist_ok=True)
            getattr(self, f"write_{name}")(path)
        return path

    def write_data(self, path):
        if not (few := self.scratch / "roads").exists():
            render_dataset(few, {"train": 44}, size=(640, 360))
        for folder, suffix in (("images", ".jpg"), ("polygon_annotations", ".json")):
            (path / folder).mkdir(parents=True)
            for number in range(self.size):
                os.link(few / f"train/{folder}/{number % 44 + 1}{suffix}", path / f"{folder}/{number}{suffix}")

    def write_config(self, path):
        text = roadmark_command("configs", "paint_net_finetune")[0]
        path.write_text(text + "train_config { num_steps: 10 } eval_config { num_validations: 1 }")

    def write_drive(self, path):
        if not (few := self.scratch / "rig").exists():
            roadmark.simulate_drives(few, {"train": 20}, seed=7, usable_share=1, file_format="npy")
        linked_drive(few / "train/rig7", path, self.size)

    def write_tables(self, path):
        path.mkdir()
        times, ratios = zip(
            *((START + timedelta(seconds=n / 5), 1 + n % 997 / 997) for n in range(self.size)), strict=True
        )
        fixes = [[time, 45 + n * 3e-5, 13] for n, time in enumerate(times)][::5]
        (path / "track.csv").write_bytes(csv_bytes([["time", "lat", "lon"], *fixes]))
        (path / "readings.csv").write_bytes(csv_bytes([["time", "ratio"], *zip(times, ratios, strict=True)]))
        pairs = [[ratio, 150 * ratio, n] for n, ratio in enumerate(ratios)]
        (path / "pairs.csv").write_bytes(csv_bytes([["ratio", "rl", "site"], *pairs]))


def measure(name, inputs, with_call):
    """Seconds of the command from launch, its peak in MB, and seconds of the call."""
    command, call, _ = JOBS[name]
    if name == "train" and not (inputs.folder / "records").exists():
        roadmark_command("records", inputs["data"], "--out", inputs.folder / "records")
    _, seconds, peak = roadmark_command(*(word.format_map(inputs) for word in command.split()))
    run("rm", "-rf", inputs["out"])
    called = float(run(sys.executable, "-c", TIMED_CALL, call.format_map(inputs))[0].split()[-1]) if with_call else None
    run("rm", "-rf", inputs["out"])
    return seconds, peak, called


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", nargs="+", default=list(JOBS), choices=list(JOBS), metavar="COMMAND")
    parser.add_argument("--shrink", type=int, default=1, help="divides the two larger sizes")
    parser.add_argument("--quick", action="store_true", help="leaves out the Python calls at the largest size")
    options = parser.parse_args()
    print("| Command | Sizes | Seconds from launch | Seconds as a Python call | Peak MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch_folder:
        for job in options.only:
            small, *larger = JOBS[job][2]
            sizes = [small, *(max(small, size // options.shrink) for size in larger)]
            rows = [measure(job, Inputs(Path(scratch_folder), n), n < sizes[2] or not options.quick) for n in sizes]
            (_, usual, large), peaks, calls = zip(*rows, strict=True)
            columns = sizes, [row[0] for row in rows], calls, peaks
            cells = (" / ".join(f"{v:,.0f}" if v >= 10 else f"{v:.2g}" for v in column if v) for column in columns)
            print(f"| `{job}` | {' | '.join(cells)} |", flush=True)
            if large > MOST_GROWTH * usual:
                missed.append(f"{job}: its time grows faster than its input")
            if 1e6 * (peaks[2] - peaks[1]) > MOST_BYTES * (sizes[2] - sizes[1]) + 1e5 * peaks[1]:
                missed.append(f"{job}: its memory grows")
    finish()

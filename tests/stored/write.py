"""Writes a small file of each stored format. Run it for a release that changes one, and never edit the result.

python tests/stored/write.py tests/stored/VERSION
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

import roadmark
from roadmark.io.files import json_bytes
from roadmark.pipelines.inference.export_layout import BUNDLED_MODEL
from roadmark.retroreflection.models.metadata import PRETRAINED
from roadmark.simulation.dataset import render_dataset

sys.path.append(str(Path(__file__).parents[1]))
from reduced import write_reduced_config

SMALLEST = "model { ssd { feature_extractor { depth_multiplier: 0.02 min_depth: 4 } } }"

if __name__ == "__main__":
    (out := Path(sys.argv[1])).mkdir()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        roads = render_dataset(scratch / "roads", {"train": 4}, size=(480, 270))
        shutil.copy(roads / "train/images/1.jpg", out / "frame.jpg")
        roadmark.save_calibration(roadmark.calibrate(roads / "train/images", pitch=-5), scratch / "camera.json")
        shutil.copy(scratch / "camera.json", out)
        cameras = roadmark.read_cameras(out / "camera.json")
        roadmark.write_records(roadmark.load_dataset(roads), scratch / "records", cameras=cameras)
        shutil.copytree(scratch / "records", out / "records", ignore=shutil.ignore_patterns(".*"))

        config = write_reduced_config("ssd_mobilenet_v1_short", out / "pipeline.config", SMALLEST)
        roadmark.train(config, scratch / "run", scratch / "records", steps=2)
        (out / "run").mkdir()
        shutil.copy(scratch / "run/last.safetensors", out / "run")

        shutil.copytree(BUNDLED_MODEL, out / "export", ignore=shutil.ignore_patterns("checkpoint"))
        shutil.copytree(PRETRAINED, out / "retro_model", ignore=shutil.ignore_patterns("*.safetensors"))
        (scratch / "pairs.csv").write_text("ratio,rl\n" + "".join(f"{1 + n / 10},{100 + 20 * n}\n" for n in range(9)))
        roadmark.calibrate_rl(scratch / "pairs.csv", out / "calibration.json")
        drive = roadmark.simulate_drives(scratch / "drive", {"val": 4}, seed=2, usable_share=0.5, file_format="npy")
        estimator = roadmark.Estimator.load(out / "retro_model", fit=roadmark.read_fit(out / "calibration.json"))
        roadmark.estimate_files(drive, scratch / "readings", estimator)
        shutil.copy(scratch / "readings/readings.csv", out)
        frame = roadmark.read_luminance(next(drive.glob("val/*/ok/*.npy")))[::2, ::2].astype(np.float16)
        np.save(out / "luminance.npy", frame)

        found = roadmark.Detector.load(out / "export").detect_file(out / "frame.jpg")
        answers = {"markings": [[m.label, m.polygon.round(1).tolist()] for m in found]}
        (out / "answers.json").write_bytes(json_bytes(answers | {"ratio": estimator.estimate(frame).ratio}))

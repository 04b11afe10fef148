"""Times the paper's four detectors in roadmark and in the original API, with the same configs and checkpoints.

python benchmarks/api_speed.py PEER CEYMO/train detect|train [MODEL...]
"""

import json
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import MODELS, api_side, finish, peer_seconds, report, run, seconds_of
from frames import linked_copy, write_1080p_copy

import roadmark
from roadmark.pipelines.config.loading import config_text, load_config

IMAGES = dict(zip(MODELS, [200, 100, 24, 6], strict=True))
TRAINING_STEPS = 3  # timed from the end of the first, which builds the graph


def time_detection(peer, name, scratch):
    export = scratch / name
    roadmark.export(
        peer / name / "pipeline.config",
        peer / name / "model.ckpt",
        export,
        data=scratch / "records",
        label_map=scratch / "records/label_map.pbtxt",
    )
    images = linked_copy(scratch / "frames/images", scratch / f"{name} images", IMAGES[name])
    theirs = peer_seconds(peer, name, images, IMAGES[name])
    report(f"{name}: the API, JPEG to raw detections", 1000 * theirs, "ms")
    forms = {"int8": export, "float32": export / "model_float32.tflite"} if "ssd" in name else {"float32": export}
    for title, form in forms.items():
        detector = roadmark.Detector.load(form)
        detector.detect_file(next(images.iterdir()))
        ours = seconds_of(lambda d=detector: roadmark.detect_files(images, scratch / f"{name} found", d)) / IMAGES[name]
        report(f"  roadmark in {title}, JPEG to polygon files", 1000 * ours, "ms")
        report(f"  {name} in {title} against the API", theirs / ours, "times", at_least=2 if form == export else None)


def time_training(peer, name, scratch):
    config = load_config(peer / name / "pipeline.config")
    for reader in (config.train_input_reader, config.eval_input_reader):
        reader.tf_record_input_reader.input_path[:] = [str(scratch / "records/train.record*")]
        reader.label_map_path = str(scratch / "records/label_map.pbtxt")
    config.train_config.fine_tune_checkpoint = str(peer / name / "model.ckpt")
    config.train_config.fine_tune_checkpoint_type = "detection"
    (path := scratch / f"{name}.config").write_text(config_text(config))
    theirs = api_side(peer, "train", path, TRAINING_STEPS)
    ours = json.loads(run(sys.executable, __file__, "--train", path)[0])
    for title, side in (("the API", theirs), ("roadmark", ours)):
        report(f"{name}: {title} trains", side["images_per_second"], "images/s")
        report("  in", side["peak_gb"], "GB", at_most=round(theirs["peak_gb"], 1) if side is ours else None)
    report(f"  {name} against the API", ours["images_per_second"] / theirs["images_per_second"], "times", at_least=3)


def train_ours(config):
    from roadmark.engine.step import TrainStep

    step, times = TrainStep.run, []

    def timed_step(*arguments):
        terms = step(*arguments)
        times.append(time.time())
        return terms

    TrainStep.run = timed_step
    override = "eval_config { num_validations: 1 } eval_input_reader { sample_1_of_n_examples: 50 }"
    with tempfile.TemporaryDirectory() as folder:
        roadmark.train(config, folder, steps=2 * TRAINING_STEPS, override=override)
    rate = load_config(config).train_config.batch_size / np.median(np.diff(times))
    return {"images_per_second": rate, "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6}


def prepare(split, scratch):
    for folder in ("images", "polygon_annotations"):
        (scratch / "sample" / folder).mkdir(parents=True)
    for sample in roadmark.load_dataset(split).samples()[::40]:
        shutil.copy(sample.image_file, scratch / "sample/images")
        shutil.copy(sample.annotation_file, scratch / "sample/polygon_annotations")
    write_1080p_copy(scratch / "sample", scratch / "frames", 550)
    roadmark.write_records(roadmark.load_dataset(scratch / "sample"), scratch / "records")


if __name__ == "__main__":
    if sys.argv[1] == "--train":
        print(json.dumps(train_ours(sys.argv[2])))
        sys.exit()
    with tempfile.TemporaryDirectory() as scratch_folder:
        prepare(sys.argv[2], Path(scratch_folder))
        for model in sys.argv[4:] or MODELS:
            {"detect": time_detection, "train": time_training}[sys.argv[3]](
                Path(sys.argv[1]), model, Path(scratch_folder)
            )
    finish()

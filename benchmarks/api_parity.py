"""Checks roadmark against the original Object Detection API: records, exported detections and losses.

python benchmarks/api_parity.py PEER [MODEL...]

A MODEL is a folder in PEER that the API exported. Losses are compared for the paper's four.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import MODELS, api_side, finish, report

import roadmark
from roadmark.core.polygons import area as area_of
from roadmark.nets.tensorflow import tf
from roadmark.pipelines.config.loading import config_text, load_config
from roadmark.pipelines.training.weight_loading import restore_model
from roadmark.simulation.dataset import render_dataset
from roadmark.simulation.road_scene import render_scene

TOLERANCE = 0.002
FRAME_SIZES = [(500, 500), (1920, 1080), (333, 417)]
LOSS_NAMES = {
    "Loss/localization_loss": "localization",
    "Loss/classification_loss": "classification",
    "Loss/regularization_loss": "regularization",
    "Loss/RPNLoss/localization_loss": "proposal_localization",
    "Loss/RPNLoss/objectness_loss": "proposal_objectness",
}


def compare_records(peer, scratch):
    dataset = roadmark.load_dataset(render_dataset(scratch / "data", {"train": 11}))
    folder = roadmark.write_records(dataset, scratch / "records").folder
    decoded = api_side(peer, "decode", next(folder.glob("train.record*")), folder / "label_map.pbtxt")
    box_error = area_error = wrong = 0
    for sample, example in zip(dataset.samples(), decoded, strict=True):
        markings, size = sample.annotation.markings, sample.annotation.size
        wrong += example["classes"] != [dataset.classes.index(marking.label) + 1 for marking in markings]
        for marking, box, area in zip(markings, example["boxes"], example["mask_areas"], strict=True):
            corners = np.array([marking.polygon.min(axis=0), marking.polygon.max(axis=0)]) / size
            box_error = max(box_error, np.abs(corners[:, ::-1].ravel() - box).max())
            area_error = max(area_error, abs(area / area_of(marking.polygon) - 1))
    report("Records in the API's decoder: images with wrong classes", wrong, at_most=0)
    report("Records in the API's decoder: box error", box_error, at_most=1e-6)
    report("Records in the API's decoder: relative error of a mask's area", area_error, at_most=0.15)


def largest_difference(theirs, ours):
    """Each of their detections against our nearest, since scores that tie may come in either order."""
    count = int(theirs["num_detections"][0])
    if count != int(ours["num_detections"][0]):
        return np.inf
    keys = [key for key in ours if key.startswith("detection_")]
    a, b = (np.hstack([np.reshape(side[key][0, :count], (count, -1)) for key in keys]) for side in (theirs, ours))
    return max(np.abs(b - row).max(axis=1).min() for row in a)


def compare_detections(peer, name, scratch):
    roadmark.export(None, peer / name, scratch / name)
    models = [tf.saved_model.load(str(folder / name / "saved_model")) for folder in (peer, scratch)]
    for size in FRAME_SIZES:
        frame = tf.constant(render_scene(["SA", "DM"], "crowded", size, np.random.default_rng(1))[0][None])
        difference = largest_difference(*(model.signatures["serving_default"](frame) for model in models))
        report(f"{name}: largest difference in detections at {size[0]}x{size[1]}", difference, at_most=TOLERANCE)


def compare_losses(peer, name, scratch):
    # A sample larger than the number of anchors takes them all, so nothing is left to chance.
    no_chance = "model { faster_rcnn { first_stage_minibatch_size: 1000000 } }" if "rcnn" in name else ""
    config = load_config(peer / name / "pipeline.config", no_chance)
    config.train_input_reader.label_map_path = str(scratch / "records/label_map.pbtxt")
    (scratch / "losses.config").write_text(config_text(config))
    model, _ = restore_model(config, name, peer / name / "model.ckpt")
    rng = np.random.default_rng(2)
    scenes = [render_scene(labels, "normal", (500, 500), rng) for labels in (["SA", "BL", "DM"], ["LA", "SL", "CL"])]
    targets = [model.targets(annotation.markings, (500, 500)) for _, annotation in scenes]
    batch = {key: np.stack([each[key] for each in targets]) for key in targets[0]}
    batch["objects/boxes"][1, 2] = [0.2, 0.3, 0.7, 0.65]  # one that several anchors match
    batch |= {"images": np.stack([pixels for pixels, _ in scenes]), "seeds": np.zeros((len(scenes), 2), np.int32)}
    batch["count"][0] = 2
    np.savez(scratch / "batch.npz", **batch)
    theirs = api_side(peer, "losses", scratch / "losses.config", peer / name / "model.ckpt", scratch / "batch.npz")
    ours = tf.function(model.losses, autograph=False)(batch)
    for key, value in theirs.items():
        if key != "Loss/regularization_loss" or "ssd" in name:
            error = abs(float(ours[LOSS_NAMES[key]]) / value - 1)
            report(f"{name}: {LOSS_NAMES[key]} loss {value:.4f}, off by", error, at_most=0.001)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        compare_records(Path(sys.argv[1]), Path(folder))
        for model_name in sys.argv[2:] or MODELS:
            compare_detections(Path(sys.argv[1]), model_name, Path(folder))
            if model_name in MODELS:
                compare_losses(Path(sys.argv[1]), model_name, Path(folder))
    finish()

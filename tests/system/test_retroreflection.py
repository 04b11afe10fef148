"""From simulated drives through labels and training to readings."""

import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from surveying import read_csv

import roadmark
from roadmark import Estimator, RoadmarkError, read_luminance
from roadmark.core.masks import trace
from roadmark.nets.backbones.classifiers import grey_weights_from_timm
from roadmark.nets.tensorflow import tf
from roadmark.retroreflection.inference.scoring import EstimatorScores, FrameScore
from roadmark.retroreflection.io.labels import load_labels
from roadmark.retroreflection.measurement import measure
from roadmark.retroreflection.models.metadata import PAPER_BACKBONES, ModelInfo, log_contrast
from roadmark.retroreflection.models.paper import build_gate
from roadmark.retroreflection.scene import UNUSABLE_KINDS, Status
from roadmark.retroreflection.training.augmentation import LabelledExamples
from roadmark.retroreflection.training.batches_and_schedules import setups_for


@pytest.fixture(scope="module")
def drives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drives")
    return roadmark.simulate_drives(folder, {"train": 30, "val": 40}, seed=1, usable_share=0.5, file_format="npy")


@pytest.fixture(scope="module")
def model(drives, tmp_path_factory):
    return roadmark.train_estimator(drives, tmp_path_factory.mktemp("model"), steps=100)


@pytest.fixture(scope="module")
def usable(drives):
    return [frame for frame in load_labels(drives).held_out if frame.status == Status.OK]


def test_simulated_drives_hold_every_kind_and_their_labels_give_the_true_ratio(drives, usable):
    assert {frame.status for frame in load_labels(drives).training} == {Status.OK, *UNUSABLE_KINDS}
    errors = []
    for frame in usable:
        view, rows = frame.read()
        assert abs(rows.start - view.crop.start) <= 1
        errors.append(measure(view.luminance, view.plate > 0, view.line > 0, rows).ratio / frame.ratio - 1)
    assert np.median(np.abs(errors)) < 0.01


def test_fine_tuning_learns_a_rig_whose_reflection_misleads_the_pretrained_weights(drives, model):
    scores = roadmark.evaluate_estimator(drives, Estimator.load(model)).to_json()
    assert sum(scores["frames"].values()) == 40
    assert scores["accuracy"] >= 0.85
    assert scores["iou"]["mean"] > 0.95
    assert scores["ratio_error"]["median"] < 0.01


def test_exposure_and_frame_size_do_not_change_a_reading(model, usable):
    estimator = Estimator.load(model)
    frames = [read_luminance(frame.path) for frame in usable]
    luminance = max(frames, key=lambda frame: estimator.segment(frame).usable)
    ratio = estimator.estimate(luminance).ratio
    assert estimator.estimate(luminance * 100).ratio == pytest.approx(ratio, rel=1e-3)
    assert estimator.estimate(cv2.resize(luminance, (1390, 1040))).ratio == pytest.approx(ratio, rel=0.01)
    assert estimator.estimate(np.full((480, 640), np.nan)).status == "non_finite"
    assert estimator.estimate(np.zeros((480, 640))).ratio is None


def test_the_saved_model_agrees_with_litert(model, usable):
    luminance = cv2.resize(read_luminance(usable[0].path), (320, 240), interpolation=cv2.INTER_AREA)
    loaded = tf.saved_model.load(str(model / "saved_model"))
    outputs = loaded.signatures["serving_default"](contrast=log_contrast(luminance)[None, ..., None])
    assert float(outputs["kind"][0, 0]) == pytest.approx(Estimator.load(model).segment(luminance).usable, abs=0.01)


def test_estimate_writes_a_row_for_every_file_and_reports_the_bad_ones(drives, model, tmp_path, cli):
    frames = shutil.copytree(drives / "val/rig1", tmp_path / "drive")
    (frames / "=bad.csv").write_text("1,2\n3")
    (tmp_path / "pairs.csv").write_text("ratio,rl\n" + "\n".join(f"{n / 10},{n * 20}" for n in range(5, 16)))
    assert cli("retro", "calibrate", tmp_path / "pairs.csv", "--out", tmp_path / "c.json")[0] is None
    options = "--model", model, "--out", frames / "out", "--calibration", tmp_path / "c.json", "--overlay"
    for _ in range(2):  # the second run must not take the first one's results for frames
        error, _ = cli("retro", "estimate", frames, *options)
        assert "1 file has a problem" in error
    *rows, bad = read_csv(frames / "out/readings.csv")
    assert list(bad.values()) == ["'=bad.csv", "", "unreadable", "", "", "", ""]
    assert [(row["frame"], row["time"]) for row in rows] == [
        (r["frame"], r["time"]) for r in read_csv(frames / "truth.csv")
    ]
    for row in rows:
        assert (row["status"] == "ok") == bool(row["ratio"])
        in_range = bool(row["ratio"]) and 0.5 <= float(row["ratio"]) <= 1.5
        assert float(row["rl"] or 0) == pytest.approx(200 * float(row["ratio"]) if in_range else 0, abs=0.1)
    assert any(row["rl"] for row in rows)
    assert len(list((frames / "out/overlays").iterdir())) == 40
    assert cv2.imread(str(frames / "out/readings.png")).std() > 10


def test_estimate_needs_a_model_and_no_tensorflow(drives, model, tmp_path, cli):
    assert "Missing option '--model'" in cli("retro", "estimate", drives, "--out", tmp_path)[1]
    code = "import roadmark as r, sys; _, a, b, m = sys.argv; r.estimate_files(a, b, r.Estimator.load(m))"
    code += "; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, drives / "val", tmp_path, model], text=True).split()
    assert "matplotlib" in modules
    assert "tensorflow" not in modules


def test_training_resumes_and_refuses_other_labels(drives, model, tmp_path):
    folder = shutil.copytree(model, tmp_path / "model")
    with pytest.raises(RoadmarkError, match=r"other frames or labels \(training images: 40 added, 30 removed\)"):
        roadmark.train_estimator(drives / "val/rig1", folder, steps=102)
    with pytest.raises(RoadmarkError, match="started from pretrained, not from none"):
        roadmark.train_estimator(drives, folder, steps=100, fine_tune_checkpoint="none")
    assert (folder / "line_net.tflite").read_bytes() == (model / "line_net.tflite").read_bytes()
    with pytest.raises(RoadmarkError, match="steps needs a number for line_net"):
        roadmark.train_estimator(drives, folder, steps={"gate": 102})
    roadmark.train_estimator(drives, folder, steps={"line_net": 102})
    before, after = (Estimator.load(each).info.training["line_net"] for each in (model, folder))
    assert after["step"] == 102
    assert after["seconds"] > before["seconds"]


def labelme_file(path, shapes=(), flags=None, size=(640, 480)):
    shapes = [{"label": label, "points": np.asarray(points).tolist()} for label, points in shapes]
    path.write_text(json.dumps({"shapes": shapes, "flags": flags or {}, "imageWidth": size[0], "imageHeight": size[1]}))


def test_polygons_on_previews_give_the_same_labels_as_masks(drives, usable, tmp_path):
    assert roadmark.write_previews(drives / "val", tmp_path, count=16).frames == 16
    picked = {path.stem for path in tmp_path.glob("*.jpg")}
    frames = [frame for frame in usable if frame.path.stem in picked]
    assert len(frames) >= 7
    view, _ = frames[0].read()
    shapes = [(name, trace(mask)[0] / 2) for name, mask in (("Plate ", view.plate), ("marking", view.line))]
    others = sorted(picked - {frames[0].path.stem})
    labelme_file(tmp_path / f"{frames[0].path.stem}.json", shapes, size=(320, 240))
    labelme_file(tmp_path / f"{others[0]}.json", shapes, {"shadow": True, "no_line": False})
    labelme_file(tmp_path / f"{others[1]}.json")
    labelled = {frame.status: frame for frame in load_labels(tmp_path).training}
    assert set(labelled) == {"ok", "shadow", "unusable"}
    drawn, _ = labelled["ok"].read()
    for ours, true in ((drawn.plate, view.plate), (drawn.line, view.line)):
        assert np.minimum(ours, true).sum() / np.maximum(ours, true).sum() > 0.95
    labelme_file(tmp_path / f"{others[1]}.json", [("line", shapes[1][1])])
    with pytest.raises(RoadmarkError, match=f"{others[1]}.json: has the label line"):
        load_labels(tmp_path)
    with pytest.raises(RoadmarkError, match="holds labels"):
        roadmark.write_previews(drives / "val", tmp_path)


def test_a_bad_mask_stops_training_before_it_starts(drives, tmp_path):
    mask = next(shutil.copytree(drives / "train", tmp_path / "data").glob("*/labeled/*.png"))
    cv2.imwrite(str(mask), cv2.imread(str(mask)) * 127)
    with pytest.raises(RoadmarkError, match=f"{mask.name}: it holds the value 254"):
        roadmark.train_estimator(tmp_path / "data", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_spoiling_makes_every_kind_and_a_shadow_changes_the_ratio(usable):
    examples, rng = LabelledExamples(usable[:1], (320, 240)), np.random.default_rng(0)

    def change(example):
        view = example.view
        line, plate = view.luminance[view.crop][view.line[view.crop] > 0.99], view.luminance[view.plate > 0.99]
        return abs(np.log(line.mean() / plate.mean() / usable[0].ratio))

    spoiled = [examples.spoiled(rng) for _ in range(60)]
    assert {example.status for example in spoiled} == set(UNUSABLE_KINDS)
    assert min(change(example) for example in spoiled if example.status == Status.SHADOW) > 0.1
    assert max(change(examples.varied_usable(rng)) for _ in range(40)) < 0.08


def test_scores_have_known_answers():
    confusion = np.array([[80, 0, 2], [1, 9, 0], [0, 0, 8]])
    frames = [
        FrameScore(Status.OK, Status.OK, 0.01, confusion, -0.03),
        FrameScore(Status.OK, Status.SHADOW, 0.03, confusion),
        FrameScore(Status.SHADOW, Status.OK),
        *[FrameScore(Status.SHADOW, Status.NO_LINE)] * 2,
        FrameScore(Status.SHADOW, Status.NO_LINE, refused_by_checks=True),
    ]
    scores = EstimatorScores("line_net", frames, True).to_json()
    assert (scores["accuracy"], scores["crop_error"]) == pytest.approx((4 / 6, 0.02))
    assert scores["network_accuracy"] == pytest.approx(3 / 6)
    assert list(scores["iou"].values())[:3] == pytest.approx([80 / 83, 0.9, 0.8])
    assert scores["accepted"] == {"ok": 0.5, "shadow": 0.25}
    assert scores["ratio_error"] == {"median": 0.03, "95th_percentile": 0.03, "within_2_percent": 0}


def test_the_papers_preset_has_its_schedule_and_no_augmentation(usable):
    setup = setups_for(usable, ModelInfo.new("resnet18", "paper"))["gate"]
    assert setup.steps == 50 * 3
    assert [setup.schedule(50)(epoch) for epoch in (0, 9, 11, 49)] == pytest.approx([1e-3, 1e-3, 8e-4, 4.096e-4])
    example = setup.draw(0, np.random.default_rng(0))[0]
    assert any(np.array_equal(example.view.luminance, read_luminance(frame.path)) for frame in usable)


@pytest.mark.parametrize(
    ("backbone", "parameters", "stem"),
    # torchvision's counts without its classifier, and the size of its first kernel for one colour.
    list(
        zip(
            PAPER_BACKBONES,
            [11_176_512, 14_714_688, 2_469_696, 2_223_872, 341_792],
            [3136, 576, 7744, 288, 216],
            strict=True,
        )
    ),
)
def test_backbones_have_the_published_size(backbone, parameters, stem):
    variables = build_gate(backbone, (160, 120)).trainable_variables
    assert sum(np.prod(each.shape) for each in variables if not each.name.startswith("gate/")) == parameters - 2 * stem


def test_timm_weights_are_renamed_and_summed_to_grey():
    arrays = {"conv_stem.weight": np.ones((32, 3, 3, 3)), "blocks.1.0.conv_dw.weight": np.ones((96, 1, 3, 3))}
    weights = grey_weights_from_timm(arrays | {"layer2.0.downsample.1.running_var": np.ones(4), "fc.bias": np.ones(9)})
    assert {name: (array.shape, array.max()) for name, array in weights.items()} == {
        "1/conv/kernel": ((3, 3, 1, 32), 3),
        "blocks.1.0.2/conv/depthwise_kernel": ((3, 3, 96, 1), 1),
        "layer2.0.downsample/norm/moving_variance": ((4,), 1),
    }


@pytest.mark.slow
def test_the_papers_gate_and_unet_learn_and_give_readings(drives, tmp_path):
    roadmark.train_estimator(drives, tmp_path, backbone="shufflenet", steps=400, fine_tune_checkpoint="none")
    scores = roadmark.evaluate_estimator(drives / "train", Estimator.load(tmp_path)).to_json()
    assert scores["iou"]["mean"] > 0.8
    assert scores["crop_error"] < 0.1
    assert scores["ratio_error"]["median"] < 0.05

import subprocess
import sys

import numpy as np
import pytest
from google.protobuf import text_format

from roadmark import RoadmarkError
from roadmark.core.taxonomy import CEYMO
from roadmark.eval import coco
from roadmark.pipelines.config.loading import METRIC_SETS, load_config, model_difference, parse_config, shipped_configs
from roadmark.pipelines.config.schema.model_pb2 import Hyperparams
from roadmark.pipelines.models.boxes.hyperparams import build_style
from roadmark.pipelines.models.builder import build_model, describe_model
from roadmark.pipelines.training.optimizers import build_schedule

WEIGHT_COUNTS = {
    "paint_net_short": 1.75,
    "paint": 2.2,
    "ssd_mobilenet": 5.7,
    "ssd_inception": 15.0,
    "mask_rcnn_inception": 13.5,
    "mask_rcnn_resnet50": 29.7,
}


@pytest.mark.parametrize("name", shipped_configs())
def test_every_shipped_config_builds(name):
    config = load_config(name)
    model = build_model(config.model, describe_model(config.model, CEYMO.names))
    millions = sum(np.prod(weight.shape) for weight in model.network.weights) / 1e6
    assert millions == pytest.approx(
        next(n for prefix, n in WEIGHT_COUNTS.items() if name.startswith(prefix)), rel=0.06
    )
    assert build_schedule(config.train_config)(500) > 0


@pytest.mark.parametrize(
    ("name", "override", "cause"),
    [
        ("paint_net", "train_config { batchsize: 3 }", "line 1: the field batchsize"),
        ("paint_net", "train_config { data_augmentation_options { random_black_patches {} } }", "random_black_patches"),
        ("paint_net", "eval_config { metrics_set: 'pascal_voc_detection_metrics' }", "pascal_voc_detection_metrics"),
        ("ssd_mobilenet_v1", "model { ssd { feature_extractor { pad_to_multiple: 32 } } }", "pad_to_multiple"),
        (
            "mask_rcnn_resnet50",
            "model { faster_rcnn { second_stage_box_predictor { rfcn_box_predictor {} } } }",
            "rfcn",
        ),
        ("nothing", "", "not one of the configs mask_rcnn"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(name, override, cause):
    with pytest.raises(RoadmarkError, match=cause):
        load_config(name, override)


def test_other_backbones_and_a_wrong_class_count_are_refused():
    for override, cause in [
        ("feature_extractor { type: 'faster_rcnn_nas' }", "faster_rcnn_nas"),
        ("num_classes: 90", "is 90"),
    ]:
        with pytest.raises(ValueError, match=cause):
            describe_model(load_config("mask_rcnn_resnet50", f"model {{ faster_rcnn {{ {override} }} }}").model, ["a"])


def test_which_changes_make_another_model():
    def difference(change):
        return model_difference(
            *(load_config("mask_rcnn_resnet50", f"model {{ faster_rcnn {{ {text} }} }}").model for text in ("", change))
        )

    assert difference("first_stage_max_proposals: 7 second_stage_post_processing { logit_scale: 2 }") is None
    assert "height is 256, not 128" in difference(
        "first_stage_anchor_generator { grid_anchor_generator { height: 128 } }"
    )
    assert "paint_net" in model_difference(load_config("paint_net").model, load_config("ssd_inception_v2").model)


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        (
            "cosine_decay_learning_rate { learning_rate_base: 1 warmup_learning_rate: 0 "
            "warmup_steps: 20 total_steps: 120 }",
            {10: 0.5, 70: 0.5, 120: 0},
        ),
        ("cosine_decay_learning_rate { learning_rate_base: 1 }", {100: 1, 550: 0.5, 1000: 0}),
        (
            "exponential_decay_learning_rate { initial_learning_rate: 1 decay_steps: 10 decay_factor: 0.5 }",
            {9: 1, 25: 0.25},
        ),
        (
            "manual_step_learning_rate { initial_learning_rate: 1 schedule { step: 5 learning_rate: 0.5 } }",
            {4: 1, 5: 0.5},
        ),
    ],
)
def test_schedules(schedule, rates):
    text = f"train_config {{ num_steps: 1000 optimizer {{ momentum_optimizer {{ learning_rate {{ {schedule} }} }} }} }}"
    rate_at = build_schedule(parse_config(text, "test").train_config)
    assert {step: rate_at(step) for step in rates} == pytest.approx(rates)


def test_a_config_with_cr_line_ends_and_comments(tmp_path):
    text = shipped_configs()["ssd_mobilenet_v1"].read_text()
    (path := tmp_path / "mac.config").write_bytes(text.replace("\n", "\r").encode())
    assert load_config(path) == load_config("ssd_mobilenet_v1")
    path.write_text(text + "eval_input_reader {} eval_input_reader: {}")
    with pytest.raises(RoadmarkError, match="more than one eval_input_reader"):
        load_config(path)


def test_loading_a_config_opens_nothing_that_it_names_and_imports_nothing_heavy():
    script = """
import sys
from roadmark.pipelines.config import loading
opened = []
sys.addaudithook(lambda event, arguments: event == "open" and opened.append(str(arguments[0])))
loading.load_config("paint_net", "train_input_reader { label_map_path: 'map.pbtxt' camera_path: 'camera.json' }")
print([path.rpartition("/")[2] for path in opened if not path.endswith((".py", ".pyc"))])
print(sorted({"numpy", "cv2", "tensorflow", "hotcoco"}.intersection(sys.modules)))
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["['paint_net.config']", "[]"]
    assert set(METRIC_SETS) == set(coco.METRIC_SETS)


def test_hyperparams_apply_only_to_the_kind_of_layer_that_they_name():
    text = "regularizer { l2_regularizer { weight: 0.5 } } initializer { random_normal_initializer {} }"
    conv, dense = (text_format.Parse(op + text, Hyperparams()) for op in ("", "op: FC "))
    assert [build_style(each, op="FC").l2 for each in (conv, dense)] == [0, 0.5] and build_style(conv).l2 == 0.5


def test_an_override_changes_an_augmentation_that_the_config_has():
    override = (
        "train_config {{ data_augmentation_options {{ {} }} data_augmentation_options {{ random_rotation90 {{}} }} }}"
    )
    config = load_config("paint_net", override.format("random_repaint { max_dashed_lines: 0 }"))
    options = config.train_config.data_augmentation_options
    (repaint,) = (option.random_repaint for option in options if option.HasField("random_repaint"))
    assert (repaint.max_dashed_lines, repaint.max_pasted) == (0, 3) and options[-1].HasField("random_rotation90")
    with pytest.raises(RoadmarkError, match="more than one random_affine"):
        load_config("paint_net", override.format("random_affine { max_tilt: 0 }"))


def test_ssd_logits_have_a_floor_so_that_int8_keeps_its_levels_for_scores_that_matter():
    config = load_config("ssd_mobilenet_v1_short", "model { ssd { feature_extractor { depth_multiplier: 0.02 } } }")
    model = build_model(config.model, describe_model(config.model, ["a", "b"]))
    for weight in model.network.weights:
        if "ClassPredictor" in weight.name:
            weight.assign(np.resize([-200, -3, 2], weight.shape) * ("biases" in weight.name))
    logits = model.predict(np.zeros((1, 384, 384, 3), np.float32), 0.0)["class_logits"]
    assert np.unique(logits[0], axis=0).tolist() == [[-12, -3, 2]]

import numpy as np
import pytest
from helpers import marking

from roadmark import RoadmarkError
from roadmark.core.classes import CEYMO_CLASSES
from roadmark.ipt.view import View
from roadmark.pipelines.config.loading import load_config, model_difference, parse_config, shipped_configs
from roadmark.pipelines.data.augmentation import Augmenter, Shot
from roadmark.pipelines.data.batches import ImageOrder, repeat_factors
from roadmark.pipelines.models.builder import build_model, describe_model
from roadmark.pipelines.training.optimizers import build_schedule

WEIGHT_COUNTS = {
    "paint": 1.76,
    "ssd_mobilenet": 5.7,
    "ssd_inception": 15.0,
    "mask_rcnn_inception": 13.5,
    "mask_rcnn_resnet50": 29.7,
}


@pytest.mark.parametrize("name", shipped_configs())
def test_every_shipped_config_builds(name):
    config = load_config(name)
    model = build_model(config.model, describe_model(config.model, CEYMO_CLASSES))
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
        ("ssd_mobilenet_v1", "model { ssd { feature_extractor { use_depthwise: true } } }", "use_depthwise"),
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


def moved(option, markings, classes=CEYMO_CLASSES, seed=0):
    options = parse_config(f"train_config {{ data_augmentation_options {{ {option} }} }}", "test").train_config
    shot = Shot(View.band(0, 1, (100, 100)), markings, (100, 100))
    return Augmenter(options.data_augmentation_options, classes).move(shot, np.random.default_rng(seed)).in_view()


@pytest.mark.parametrize(
    ("labels", "classes", "pairs", "expected", "left"),
    [
        (["LA", "SRA", "DM"], CEYMO_CLASSES, "", ["RA", "SLA", "DM"], 80),
        (["LA", "SL"], CEYMO_CLASSES, "", ["LA", "SL"], 10),
        (["in"], ["in", "out"], "", ["in"], 10),
        (["out"], ["in", "out"], "mirror { left: 'in' right: 'out' }", ["in"], 80),
    ],
)
def test_mirroring_knows_the_labels(labels, classes, pairs, expected, left):
    found = moved(
        f"random_horizontal_flip {{ probability: 1 {pairs} }}",
        [marking(label, 10, 0, 20, 5) for label in labels],
        classes,
    )
    assert [each.label for each in found] == expected
    assert found[0].polygon[:, 0].min() == pytest.approx(left)


@pytest.mark.parametrize("seed", range(8))
def test_a_crop_holds_a_whole_object_and_enlarges_it(seed):
    (found,) = moved("random_crop_image { max_area: 0.25 }", [marking("SA", 40, 40, 50, 50)], seed=seed)
    assert np.ptp(found.polygon, axis=0).prod() >= 400


def test_rare_classes_come_up_more_often():
    factors = repeat_factors([{"rare"}, set(), *[{"common"}] * 8], threshold=0.9)
    order = ImageOrder(factors, seed=0)
    assert factors[:2] == pytest.approx([3, 1])
    assert np.bincount([order[position] for position in range(1200)])[:2] == pytest.approx([300, 100], rel=0.12)


def test_an_override_changes_an_augmentation_that_the_config_has():
    override = (
        "train_config {{ data_augmentation_options {{ {} }} data_augmentation_options {{ random_rotation90 {{}} }} }}"
    )
    config = load_config("paint_net", override.format("random_repaint { max_dashed_lines: 0 }"))
    options = config.train_config.data_augmentation_options
    (repaint,) = (option.random_repaint for option in options if option.HasField("random_repaint"))
    assert (repaint.max_dashed_lines, repaint.max_pasted) == (0, 4) and options[-1].HasField("random_rotation90")
    with pytest.raises(RoadmarkError, match="more than one random_affine"):
        load_config("paint_net", override.format("random_affine { max_tilt: 0 }"))


def test_ssd_logits_have_a_floor_so_that_int8_keeps_its_levels_for_scores_that_matter():
    config = load_config("ssd_mobilenet_v1_short", "model { ssd { feature_extractor { depth_multiplier: 0.02 } } }")
    model = build_model(config.model, describe_model(config.model, ["a", "b"]))
    for weight in model.network.weights:
        if "ClassPredictor" in weight.name:
            weight.assign(np.resize([-200, -3, 2], weight.shape) * ("biases" in weight.name))
    logits = model.predict(np.zeros((1, 500, 500, 3), np.float32), 0.0)["class_logits"]
    assert np.unique(logits[0], axis=0).tolist() == [[-12, -3, 2]]

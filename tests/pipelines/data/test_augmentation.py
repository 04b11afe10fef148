import numpy as np
import pytest
import shapely
from helpers import marking

from roadmark.core.markings import ANY_CLASS, Marking
from roadmark.core.polygons import area, outlines_of
from roadmark.core.taxonomy import CEYMO, Taxonomy
from roadmark.ipt.view import View
from roadmark.nets.tensorflow import tf
from roadmark.pipelines.config.loading import parse_config
from roadmark.pipelines.data.augmentation import Augmenter, Shot
from roadmark.pipelines.data.batches import ImageOrder, repeat_factors

SIZE = (100, 100)
WHOLE = View.band(0, 1, SIZE)


def augmenter_with(option, classes=CEYMO.names):
    options = parse_config(f"train_config {{ data_augmentation_options {{ {option} }} }}", "test").train_config
    return Augmenter(options.data_augmentation_options, Taxonomy.declared(classes))


def moved(option, markings, classes=CEYMO.names, seed=0):
    return augmenter_with(option, classes).move(Shot(WHOLE, markings, SIZE), np.random.default_rng(seed)).in_view()


@pytest.mark.parametrize(
    ("labels", "classes", "pairs", "expected", "left"),
    [
        (["LA", "SRA", "DM"], CEYMO.names, "", ["RA", "SLA", "DM"], 80),
        (["LA", "SL"], CEYMO.names, "", ["LA", "SL"], 10),
        (["LA"], [*CEYMO.names, "in"], "", ["RA"], 80),
        (["LA", "in"], [*CEYMO.names, "in"], "mirror { left: 'in' right: 'in' }", ["RA", "in"], 80),
        (["in"], ["in", "out"], "", ["in"], 10),
        (["out"], ["in", "out"], "mirror { left: 'in' right: 'out' }", ["in"], 80),
    ],
)
def test_mirroring_knows_the_labels(labels, classes, pairs, expected, left):
    markings = [marking(label, 10, 0, 20, 5) for label in labels]
    found = moved(f"random_horizontal_flip {{ probability: 1 {pairs} }}", markings, classes)
    assert [each.label for each in found] == expected
    assert found[0].polygon[:, 0].min() == pytest.approx(left)


@pytest.mark.parametrize("seed", range(8))
def test_a_crop_holds_a_whole_object_and_enlarges_it(seed):
    (found,) = moved("random_crop_image { max_area: 0.25 }", [marking("SA", 40, 40, 50, 50)], seed=seed)
    assert np.ptp(found.polygon, axis=0).prod() >= 400


def test_ssd_crops_take_0_for_what_is_left_out():
    ranges = "min_aspect_ratio: 1 max_aspect_ratio: 1 min_area: 0.1 max_area: 0.1"
    option, large = f"ssd_random_crop {{ operations {{ {ranges} }} }}", [marking("PC", 0, 0, 100, 100)]
    shot = augmenter_with(option).move(Shot(WHOLE, large, SIZE), np.random.default_rng(0))
    assert area(shot.view.footprint) == pytest.approx(0.1) and len(shot.in_view()) == 1
    with pytest.raises(ValueError, match="left out is 0"):
        augmenter_with("ssd_random_crop { operations { min_object_covered: 0.5 } }")


@pytest.mark.parametrize("boxes", [[], [[0.4, 0.3, 0.6, 0.6]]])
def test_crops_are_drawn_as_tensorflow_draws_them(boxes):
    augmenter = augmenter_with(
        "random_crop_image { min_object_covered: 0.5 min_aspect_ratio: 0.5 max_aspect_ratio: 2 }"
    )
    shot = Shot(
        WHOLE, [marking("SA", *np.array(box)[[1, 0, 3, 2]] * [1600, 900, 1600, 900]) for box in boxes], (1600, 900)
    )
    ours = [np.ptp(augmenter.move(shot, np.random.default_rng(seed)).view.footprint, axis=0) for seed in range(500)]
    theirs = [
        tf.image.stateless_sample_distorted_bounding_box(
            [900, 1600, 3], tf.reshape(tf.constant(boxes), [1, -1, 4]), [seed, 1], 0.5, [0.5, 2], [0.1, 1], 100, True
        )[1].numpy()[1::-1]
        / [1600, 900]
        for seed in range(500)
    ]
    assert np.percentile(ours, [20, 50, 80], axis=0) == pytest.approx(
        np.percentile(theirs, [20, 50, 80], axis=0), abs=0.04
    )


@pytest.mark.parametrize(
    ("option", "adjust", "limits"),
    [
        ("random_adjust_hue { max_delta: 0.4 }", tf.image.adjust_hue, (-0.4, 0.4)),
        ("random_adjust_saturation { min_delta: 0.2 max_delta: 1.3 }", tf.image.adjust_saturation, (0.2, 1.3)),
        ("random_adjust_contrast { min_delta: 0.5 max_delta: 2 }", tf.image.adjust_contrast, (0.5, 2)),
        ("random_adjust_brightness {}", tf.image.adjust_brightness, (-0.2, 0.2)),
    ],
)
def test_colours_change_as_in_tensorflow(option, adjust, limits):
    image = np.random.default_rng(0).integers(60, 240, (100, 100, 3), np.uint8)
    for seed in range(4):
        found, _ = augmenter_with(option).render(image, Shot(WHOLE, [], SIZE), np.random.default_rng(seed))
        expected = adjust(image / np.float32(255), np.random.default_rng(seed).uniform(*limits)).numpy().clip(0, 1)
        assert np.abs(found - 255 * expected).max() <= 1


@pytest.mark.parametrize(
    "option",
    [
        "random_horizontal_flip { probability: 1 }",
        "random_rotation90 { probability: 1 }",
        "random_affine { min_scale: 0.7 max_scale: 1.2 max_shear: 0.1 }",
        "random_crop_image { max_area: 0.3 overlap_thresh: 1 }",
    ],
)
def test_ignored_regions_and_holes_move_with_the_image(option):
    ring = outlines_of(shapely.box(40, 40, 60, 60) - shapely.box(45, 45, 55, 55), holes=True)[0]
    markings = [Marking("DM", ring), marking(ANY_CLASS, 0, 0, 100, 100, ignored=True)]
    for seed in range(5):
        diamond, region = moved(option, markings, seed=seed)
        assert region.ignored and not diamond.ignored
        assert area(diamond.polygon) == pytest.approx(0.75 * shapely.MultiPoint(diamond.polygon).convex_hull.area)


def test_rare_classes_come_up_more_often():
    factors = repeat_factors([{"rare"}, set(), *[{"common"}] * 8], threshold=0.9)
    order = ImageOrder(factors, seed=0)
    assert factors[:2] == pytest.approx([3, 1])
    assert np.bincount([order[position] for position in range(1200)])[:2] == pytest.approx([300, 100], rel=0.12)

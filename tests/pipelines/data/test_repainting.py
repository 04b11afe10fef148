import cv2
import numpy as np
import pytest
from helpers import marking, write_json
from shapely import LinearRing

from roadmark import load_dataset, write_records
from roadmark.core.markings import ANY_CLASS
from roadmark.core.masks import fill
from roadmark.core.taxonomy import CEYMO, DASHED_LINE, MANHOLE, OTHER_WORD, Taxonomy
from roadmark.ipt.view import MIRROR, View
from roadmark.pipelines.config.loading import parse_config
from roadmark.pipelines.data.augmentation import Augmenter, Shot
from roadmark.pipelines.data.repainting.drawing import Painter, Shapes
from roadmark.pipelines.data.repainting.lookalikes import safe_lookalikes
from roadmark.pipelines.data.repainting.road import Road
from roadmark.simulation.standards import standard_symbol
from roadmark.tfrecord_tools.reading import find_shards, read_records

SIZE = (640, 360)


def augmenter_with(option, classes=CEYMO.names, records=()):
    config = parse_config(f"train_config {{ data_augmentation_options {{ {option} }} }}", "test")
    return Augmenter(config.train_config.data_augmentation_options, Taxonomy.declared(classes), records)


@pytest.mark.parametrize("option", ["max_pasted: 4", "max_drawn: 4"])
def test_new_markings_go_onto_free_road_with_their_labels(option, records):
    sources = read_records(find_shards([f"{records}/train.record*"]), dict(enumerate(CEYMO.names, 1)), True)
    augmenter = augmenter_with(f"random_repaint {{ {option} }}", records=sources)
    frame = np.full((360, 640, 3), 80, np.uint8)
    frame[:, 320:] = (40, 120, 40)  # grass
    shot = Shot(View.band(0, 1, SIZE), [marking("DM", 20, 240, 30, 245)], SIZE)
    pasted = 0
    for seed in range(12):
        image, (_, *new) = augmenter.render(frame, shot, np.random.default_rng(seed))
        outside = np.ones((360, 640), np.uint8)
        for each in new:
            window, inside = fill([each.polygon], SIZE)
            assert image[window][inside].mean() > 88 and each.polygon[:, 0].mean() < 320
            outside[window][inside] = 0
        assert (image == frame)[cv2.erode(outside, np.ones((9, 9))) > 0].all()
        pasted += len(new)
    assert pasted > 5


@pytest.mark.parametrize("label", ["SA", "LA", "RA", "SLA", "SRA", "DM"])
def test_standard_symbols_point_their_way(label):
    for seed in range(40):
        outline = standard_symbol(label, np.random.default_rng(seed)).outline
        x, y = np.array(outline.exterior.coords)[:-1].T
        lean = x.max() + x.min() - 2 * x[y == y.min()].mean()  # of the whole, from the foot of the shaft
        assert np.sign(round(lean, 3)) == ("R" in label) - ("L" in label) and 1.5 < np.ptp(y) < 8


@pytest.mark.parametrize(("label", "rows"), [("SL", 1), ("BL", 2), ("CL", 1)])
def test_words_and_bicycles_fit_a_lane_and_are_outlined_as_a_whole(label, rows):
    for seed in range(20):
        stencil = standard_symbol(label, np.random.default_rng(seed))
        left, near, right, far = stencil.outline.bounds
        assert left == pytest.approx(-right) and right < 1.5 and 1.3 * rows < far - near < 2.9 * rows
        assert 0.15 < stencil.paint.area / stencil.outline.area < 0.9


def test_other_words_are_drawn_only_for_a_model_that_knows_slow():
    frame, label = np.full((360, 640, 3), 80, np.uint8), marking("SL", 20, 200, 30, 205)
    road = Road(frame, [label], View.band(0, 1, SIZE), None, np.random.default_rng(0))
    painter = Painter(road, Shapes([CEYMO["SL"]], True), 0)
    for _ in range(10):
        painter.other_word()
    assert (frame[..., 0] > 100).sum() > 500 and OTHER_WORD not in Taxonomy.declared(["SA"]).lookalikes


@pytest.mark.parametrize("mirror", [np.eye(3), MIRROR])
def test_a_drawn_left_arrow_turns_left_in_a_mirrored_image_too(mirror):
    augmenter, frame = augmenter_with("random_repaint { max_drawn: 4 }", ["LA"]), np.full((360, 640, 3), 80, np.uint8)
    shot = Shot(View.band(0, 1, SIZE).then(mirror), [marking("LA", 20, 240, 30, 245)], SIZE)
    drawn = [new for seed in range(30) for new in augmenter.render(frame, shot, np.random.default_rng(seed))[1][1:]]
    # Rows count towards the camera, so an outline that is no mirror image runs the other way round than on the ground.
    on_ground = standard_symbol("LA", np.random.default_rng(0)).outline.exterior.is_ccw
    assert len(drawn) > 10 and {LinearRing(each.polygon).is_ccw for each in drawn} == {not on_ground}


def test_other_classes_get_no_drawn_arrows_and_an_erased_marking_leaves_plain_road():
    frame = np.full((360, 640, 3), 80, np.uint8)
    frame[250:290, 300:320] = 220
    shot = Shot(View.band(0, 1, SIZE), [marking("stop", 300, 250, 320, 290)], SIZE)
    augmenter = augmenter_with("random_repaint { max_drawn: 4 erase_probability: 1 }", ["stop"])
    for seed in range(6):
        image, markings = augmenter.render(frame, shot, np.random.default_rng(seed))
        assert markings == [] and np.abs(image.astype(int) - 80).max() < 8


def test_a_window_keeps_the_scale_and_mostly_a_marking():
    augmenter = augmenter_with("random_window { height: 64 }")
    shot = Shot(View.band(0, 1, SIZE), [marking("SA", 300, 250, 320, 260)], SIZE)
    moved = [augmenter.move(shot, np.random.default_rng(seed)) for seed in range(30)]
    sizes = [np.ptp(found.polygon, axis=0) for each in moved for found in each.in_view()]
    assert {each.view.size for each in moved} == {(640, 64)} and len(sizes) > 24
    assert np.median(sizes, axis=0) == pytest.approx([20, 10])


@pytest.mark.parametrize(
    ("classes", "is_drawn"),
    [(["Leitlinie"], False), (["SA", "LA", "Dashed line"], False), (["SA", "LA", "u-turn"], True)],
)
def test_lines_are_drawn_as_no_marking_unless_they_may_be_a_class(classes, is_drawn):
    augmenter, frame = (
        augmenter_with("random_repaint { max_dashed_lines: 4 }", classes),
        np.full((360, 640, 3), 80, np.uint8),
    )
    shot = Shot(View.band(0, 1, SIZE), [marking(classes[-1], 20, 240, 30, 245)], SIZE)
    images = [augmenter.render(frame, shot, np.random.default_rng(seed))[0] for seed in range(9)]
    assert (np.max(images) > 90) == is_drawn


DASH = [[200, 300], [212, 300], [262, 240], [255, 240]]
BOX = [[198, 238], [264, 238], [264, 302], [198, 302]]
WORD_BOX = [[195, 265], [300, 265], [300, 305], [195, 305]]


@pytest.mark.parametrize(
    ("draw", "outline", "spared"),
    [
        (lambda image: cv2.fillPoly(image, [np.array(DASH)], (220,) * 3), DASH, {DASHED_LINE}),
        (lambda image: cv2.fillPoly(image, [np.array(DASH)], (220,) * 3), BOX, {DASHED_LINE}),
        (lambda image: cv2.putText(image, "H A L T", (200, 300), 0, 0.8, (220,) * 3, 3), WORD_BOX, {OTHER_WORD}),
        (lambda image: cv2.circle(image, (231, 270), 32, (40,) * 3, -1), BOX, {MANHOLE}),
        (lambda image: cv2.circle(image, (231, 270), 26, (220,) * 3, 6), BOX, set()),
    ],
)
def test_a_class_of_any_name_is_known_by_its_looks(draw, outline, spared, tmp_path):
    cv2.imwrite(tmp_path / "a.png", draw(np.full((360, 640, 3), 80, np.uint8)))
    write_json(tmp_path / "a.json", {"shapes": [{"label": "V2b", "points": outline}]})
    dataset = load_dataset(tmp_path, [*CEYMO.names, "V2b"])
    shards = find_shards([f"{write_records(dataset, tmp_path / 'out').folder}/train.record*"])
    records = read_records(shards, dict(enumerate(dataset.classes, 1)), True)
    assert safe_lookalikes(dataset.taxonomy, records) == {DASHED_LINE, MANHOLE, OTHER_WORD} - spared


def test_an_ignored_region_is_kept_and_left_as_it_is():
    option = "random_repaint { max_drawn: 4 max_dashed_lines: 4 wear_probability: 1 erase_probability: 0.5 }"
    augmenter, frame = augmenter_with(option), np.full((360, 640, 3), 80, np.uint8)
    frame[250:290, 300:320] = 220
    markings = [marking(ANY_CLASS, 250, 230, 400, 350, ignored=True), marking("DM", 20, 240, 30, 245)]
    for seed in range(12):
        image, kept = augmenter.render(frame, Shot(View.band(0, 1, SIZE), markings, SIZE), np.random.default_rng(seed))
        assert [each.label for each in kept if each.ignored] == [ANY_CLASS]
        assert (image == frame)[232:348, 252:398].all()


def test_drawn_dashes_run_off_the_side_and_manholes_need_a_diamond():
    frame = np.full((360, 640, 3), 80, np.uint8)
    for label, has_manholes in (("DM", True), ("SA", False)):
        augmenter = augmenter_with("random_repaint { max_dashed_lines: 4 }", [label])
        shot = Shot(View.band(0, 1, SIZE), [marking(label, 300, 200, 310, 205)], SIZE)
        images = np.array([augmenter.render(frame, shot, np.random.default_rng(seed))[0] for seed in range(60)])
        assert images[:, :, [0, -1], 0].max() > 110
        assert (images[..., 0].min() < 75) == has_manholes  # only a cover is darker than the road

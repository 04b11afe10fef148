import re
from dataclasses import replace

import numpy as np
import pytest
from helpers import iou, marking, read_json, shape, write_json
from hypothesis import given
from hypothesis import strategies as st

from roadmark import RoadmarkError, evaluate
from roadmark.core.markings import ANY_CLASS, Annotation, Marking
from roadmark.eval.coco import coco_metrics
from roadmark.eval.matching import ImagePair
from roadmark.eval.scores import Counts, Evaluation


def matches(truth, predictions, threshold=0.3):
    return Evaluation([ImagePair("a", truth, predictions)], ["SA", "DM"], threshold).matches[0]


def test_the_threshold_is_strict():
    assert matches([marking("SA", 0, 0, 10, 10)], [marking("SA", 0, 0, 5, 10)], 0.5) == {}
    assert matches([marking("SA", 0, 0, 10, 10)], [marking("SA", 0, 0, 5.01, 10)], 0.5) == {0: 0}


def test_truth_chooses_in_file_order_and_scores_play_no_part():
    truth = [marking("SA", 0, 0, 10, 10), marking("SA", 2, 0, 12, 10)]
    assert matches(truth, [marking("SA", 2, 0, 12, 10)]) == {0: 0}
    assert matches(truth[:1], [marking("SA", 3, 0, 13, 10, score=0.9), marking("SA", 1, 0, 11, 10, score=0.1)]) == {
        0: 1
    }


def test_a_bow_tie_is_repaired_as_the_official_script_does():
    bow_tie = Marking("SA", np.array([[0, 0], [10, 10], [10, 0], [0, 10]], float))
    assert matches([bow_tie], [marking("SA", 0, 0, 10, 10)]) == {}  # buffer(0) keeps one lobe: IoU 0.25, not 0.5
    assert matches([bow_tie, Marking("SA", np.zeros((0, 2)))], [bow_tie]) == {0: 0}


BOXES = st.lists(
    st.builds(
        lambda label, x, w: marking(label, x, 0, x + w, 5),
        st.sampled_from(["SA", "DM"]),
        st.integers(0, 9),
        st.integers(1, 6),
    ),
    max_size=5,
)


@given(st.lists(st.tuples(BOXES, BOXES), min_size=1, max_size=3))
def test_matching_equals_the_rule_written_plainly(images):
    evaluation = Evaluation([ImagePair("a", *image) for image in images], ["SA", "DM"])
    for (truth, predictions), found in zip(images, evaluation.matches, strict=True):
        expected = {}
        for index, true in enumerate(truth):
            free = [i for i, each in enumerate(predictions) if each.label == true.label and i not in expected.values()]
            best = max(free, key=lambda i: iou(true.polygon, predictions[i].polygon), default=None)
            if best is not None and iou(true.polygon, predictions[best].polygon) > 0.3:
                expected[index] = best
        assert found == expected
    confusion = evaluation.confusion()
    assert sum(count for (true, _), count in confusion.items() if true) == evaluation.overall.true
    assert sum(count for (_, found), count in confusion.items() if found) == evaluation.overall.predicted


def test_the_best_threshold_lies_between_false_and_true_scores():
    predictions = [marking("SA", 0, 0, 5, 5, score=0.8), marking("SA", 9, 9, 12, 12, score=0.4)]
    evaluation = Evaluation([ImagePair("a", [marking("SA", 0, 0, 5, 5)], predictions)], ["SA"])
    assert [evaluation.by_score_threshold[t].f1 for t in (0.3, 0.6, 0.9)] == pytest.approx([2 / 3, 1, 0])
    assert evaluation.best_score_threshold() == 0.5
    raised = [replace(each, score=each.score + 0.19) for each in predictions]
    assert 0.6 < Evaluation([replace(evaluation.images[0], predictions=raised)], ["SA"]).best_score_threshold() < 0.7


def test_one_faint_marking_in_hundreds_does_not_lower_the_threshold():
    scores = [0.9] * 300 + [0.2]
    images = [ImagePair("a", [marking("SA", 0, 0, 5, 5)], [marking("SA", 0, 0, 5, 5, score=s)]) for s in scores]
    assert Evaluation(images, ["SA"]).best_score_threshold() == 0.5
    assert Evaluation(images[-10:], ["SA"]).best_score_threshold() < 0.2


@pytest.fixture
def folders(tmp_path):
    write_json(tmp_path / "gt/1.json", {"shapes": [shape("SA"), shape("DM", 50, 50, 60, 60)], "category": "night"})
    write_json(tmp_path / "gt/2.json", {"shapes": [shape("SA")], "category": "Rain"})
    write_json(tmp_path / "pred/1.json", {"shapes": [shape("sa", score=0.9), shape("LA", 50, 50, 60, 60, score=0.5)]})
    write_json(tmp_path / "pred/2.json", {"shapes": []})
    return ["eval", "--gt_dir", tmp_path / "gt", "--pred_dir", tmp_path / "pred"]


def test_the_printed_tables(cli, folders, tmp_path):
    error, printed = cli(*folders, "--json", tmp_path / "scores.json")
    assert error is None
    assert printed.startswith("Evaluating road marking detection performance on 2 files\n\nClass-wise road marking")
    assert "| SA      |           1 |      0.5 |     0.6667 |" in printed
    assert "| night        |         0.5 |      0.5 |        0.5 |" in printed
    assert printed.endswith(
        "Macro F1 over the 2 of 11 classes present in the truth: 0.3333\n\n"
        "Overall Precision : 0.5\nOverall Recall    : 0.3333\nOverall F1-Score  : 0.4\nMacro F1-Score    : 0.0606\n"
    )
    scores = read_json(tmp_path / "scores.json")
    assert (scores["f1"], scores["scenarios"]["rain"]["false_negatives"]) == (pytest.approx(0.4), 1)


def test_the_report_is_self_contained_and_keeps_text_as_text(cli, tmp_path):
    write_json(tmp_path / "gt/<img src=x>.json", {"shapes": [shape("<script>alert(1)</script>")]})
    write_json(tmp_path / "pred/<img src=x>.json", {"shapes": [shape("other", score=0.5)]})
    error, printed = cli(
        "eval", "--gt_dir", tmp_path / "gt", "--pred_dir", tmp_path / "pred", "--report", tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text()
    assert error is None and "Scenario-wise" not in printed
    assert "&lt;script&gt;" in page and not re.search("<script>alert|<img|https?:", page)


def test_the_report_draws_the_worst_images(cli, roads, tmp_path):
    for path in (roads / "test/polygon_annotations").iterdir():
        write_json(tmp_path / "pred" / path.name, {"shapes": []} if path.stem == "3" else read_json(path))
    cli(
        "eval",
        "--gt_dir",
        roads / "test/polygon_annotations",
        "--pred_dir",
        tmp_path / "pred",
        "--report",
        tmp_path / "r.html",
    )
    assert (tmp_path / "r.html").read_text().count("data:image/jpeg") == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, r"no prediction file 2\.json"),
        ({"shapes": [shape("arrow")]}, r"2\.json: unknown label 'arrow'"),
        ([], r"2\.json: not a labelme file"),
        ({"shapes": [], "imageWidth": 9, "imageHeight": 9}, r"2\.json: is for an image of 9x9.*64x48"),
    ],
)
def test_bad_predictions_are_named(folders, tmp_path, content, cause):
    write_json(tmp_path / "gt/2.json", {"shapes": [], "imageWidth": 64, "imageHeight": 48})
    (tmp_path / "pred/2.json").unlink()
    if content is not None:
        write_json(tmp_path / "pred/2.json", content)
    with pytest.raises(RoadmarkError, match=cause):
        evaluate(tmp_path / "gt", tmp_path / "pred")


def test_scores_overwrite_only_earlier_scores(cli, folders, tmp_path):
    assert [cli(*folders, "--json", tmp_path / "scores.json")[0] for _ in range(2)] == [None, None]
    assert "not an earlier result" in cli(*folders, "--report", tmp_path / "scores.json")[0]
    error, _ = cli(*folders, "--json", tmp_path / "gt/1.json")
    assert "among the files that are scored" in error and "shapes" in read_json(tmp_path / "gt/1.json")


@pytest.mark.parametrize(
    ("region", "found", "is_false"),
    [
        ("SA", marking("SA", 22, 2, 24, 4), False),
        ("SA", marking("SA", 20, 0, 70, 20), False),  # it would have matched
        ("SA", marking("SA", 38, 0, 48, 5), True),
        ("SA", marking("DM", 22, 2, 24, 4), True),
        (ANY_CLASS, marking("DM", 22, 2, 24, 4), False),
    ],
)
def test_an_ignored_region_is_not_missed_and_excuses_what_lies_in_it(region, found, is_false):
    truth = [marking(region, 20, 0, 40, 20, ignored=True), marking("SA", 0, 0, 5, 5)]
    predictions = [replace(found, score=0.9), marking("SA", 0, 0, 5, 5, score=0.9)]
    evaluation = Evaluation([ImagePair("a", truth, predictions)], ["SA", "DM"])
    assert evaluation.overall == evaluation.by_score_threshold[0.5] == Counts(1, 1, 1 + is_false)
    assert sum(counts.predicted for counts in evaluation.by_class.values()) == 1 + is_false
    assert evaluation.confusion().total() == 1 + is_false


def test_a_marking_inside_an_ignored_region_still_counts():
    truth = [marking(ANY_CLASS, 0, 0, 40, 40, ignored=True), marking("SA", 0, 0, 5, 5)]
    assert Evaluation([ImagePair("a", truth, [marking("SA", 0, 0, 5, 5)] * 2)], ["SA"]).overall == Counts(1, 1, 1)


def test_cocos_metrics_honour_ignored_regions_and_any_ids():
    truth = [marking(ANY_CLASS, 20, 0, 40, 20, ignored=True, group=1), marking("DM", 0, 0, 9, 9, group=0)]
    found = [marking("DM", 22, 2, 28, 8, score=0.9), marking("DM", 0, 0, 9, 9, score=0.5)]
    annotations = [Annotation(truth, (64, 48), image_id=9)], [Annotation(found, (64, 48))]
    metrics = coco_metrics("coco_mask_metrics", *annotations, ["DM"], per_class=False)
    assert metrics["DetectionMasks_Precision/mAP"] == pytest.approx(1)


def test_files_with_ignored_regions_and_holes(cli, tmp_path):
    ring = [shape("ring", 0, 0, 30, 30), shape("_background_", 3, 3, 27, 27)]
    write_json(tmp_path / "gt/1.json", {"shapes": [*ring, shape("__ignore__", 40, 0, 60, 20)]})
    write_json(tmp_path / "pred/1.json", {"shapes": [shape("ring", 3, 3, 27, 27), shape("ring", 45, 5, 50, 10)]})
    evaluation = evaluate(tmp_path / "gt", tmp_path / "pred")
    assert evaluation.by_class == {"ring": Counts(matched=0, true=1, predicted=1)}
    assert evaluate(tmp_path / "gt", tmp_path / "gt").overall == Counts(1, 1, 1)
    cli("eval", "--gt_dir", tmp_path / "gt", "--pred_dir", tmp_path / "pred", "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert [page.count(f'<g class="{kind}">') for kind in ("ignored", "false", "missed")] == [2, 1, 1]


@pytest.mark.parametrize(("tags", "count"), [({}, 2), ({"category": "night"}, 11)])
def test_line_initials_are_ceymos_only_in_its_own_files(tmp_path, tags, count):
    write_json(tmp_path / "1.json", {"shapes": [shape("SL"), shape("CL")], **tags})
    assert len(evaluate(tmp_path, tmp_path).classes) == count

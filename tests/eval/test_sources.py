import json
import shutil

import numpy as np
import pytest
from helpers import read_json, shape, write_json, write_sample
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from roadmark import RoadmarkError, convert_dataset, evaluate, load_dataset
from roadmark.eval.scores import Counts

SLANTED = {"label": "arrow", "points": [[0, 0], [4, 0], [40, 40], [36, 40]], "score": 0.9}


@pytest.fixture(scope="module")
def copies(roads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies")
    for form in ("labelme", "coco", "mask", "cvat", "voc", "yolo"):
        convert_dataset(load_dataset(roads), form, folder / form)
    return folder


@pytest.mark.parametrize(
    "path",
    [
        *("coco/test", "coco/test/annotations.json", "cvat/test/annotations.xml", "mask/test/mask_annotations"),
        *("yolo/test/labels", "yolo/test"),
    ],
)
def test_any_format_is_truth_or_predictions(roads, copies, path):
    own = roads / "test/polygon_annotations"
    whole = evaluate(own, own).overall
    assert evaluate(copies / path, own).overall == evaluate(own, copies / path).overall == whole


def test_the_split_is_found_or_asked_for(roads, copies):
    assert len(evaluate(copies / "yolo/data.yaml", roads / "test/polygon_annotations").images) == 11
    with pytest.raises(RoadmarkError, match="choose one with --split"):
        evaluate(copies / "voc", copies / "coco")
    assert len(evaluate(copies / "voc", copies / "coco", split="train").images) == 33


def test_ultralytics_predictions_have_no_names_and_no_file_for_an_empty_image(copies, tmp_path):
    kept, *lost = sorted((copies / "yolo/test/labels").iterdir())
    (found := tmp_path / "runs/predict/labels").mkdir(parents=True)
    (found / kept.name).write_text(kept.read_text().replace("\n", " 0.8\n"))
    counts = [len(path.read_text().splitlines()) for path in (kept, *lost)]
    assert evaluate(copies / "yolo/test", found).overall == Counts(
        matched=counts[0], true=sum(counts), predicted=counts[0]
    )


def test_outlines_meet_a_truth_of_boxes_as_boxes(tmp_path):
    write_sample(tmp_path / "found", "a", SLANTED)
    convert_dataset(load_dataset(tmp_path / "found"), "voc", tmp_path / "truth")
    assert evaluate(tmp_path / "truth", tmp_path / "found").overall.f1 == 1
    assert evaluate(tmp_path / "truth", tmp_path / "found", boxes=False).overall.f1 == 0


def test_a_bad_file_gives_no_score(copies, tmp_path):
    truth = shutil.copytree(copies / "yolo", tmp_path / "yolo")
    next((truth / "test/labels").iterdir()).write_text("0 5 5 5 5")
    with pytest.raises(RoadmarkError, match="line 1"):
        evaluate(truth / "test", copies / "coco/test")


def test_a_videos_results_against_its_tracks(tmp_path):
    box = '<box frame="1" xtl="10" ytl="10" xbr="30" ybr="20"/>'
    meta = "<meta><task><stop_frame>1</stop_frame></task></meta>"
    (tmp_path / "truth.xml").write_text(f'<annotations>{meta}<track label="zebra">{box}</track></annotations>')
    (tmp_path / "drive.jsonl").write_text(f"{json.dumps({'shapes': [shape('zebra')]})}\n" * 2)
    assert evaluate(tmp_path / "truth.xml", tmp_path / "drive.jsonl").overall == Counts(matched=1, true=1, predicted=2)


def random_coco(seed, as_runs):
    """With crowds, all three sizes, equal scores, and ids in no order."""
    rng, size = np.random.default_rng(seed), (300, 400)

    def entry(polygon, as_runs, **fields):
        outline = [polygon.round(2).ravel().tolist()]
        runs = coco_masks.merge(coco_masks.frPyObjects(outline, *size))
        segmentation = runs | {"counts": runs["counts"].decode()} if as_runs else outline
        return {"segmentation": segmentation, "bbox": coco_masks.toBbox(runs).tolist(), **fields}, coco_masks.area(runs)

    ids, truth, found = rng.permutation(50)[:12].tolist(), [], []
    for number in range(1, 60):
        angles, keys = np.sort(rng.uniform(0, 6.28, 7)), {"image_id": ids[rng.integers(10)]}
        polygon = rng.uniform(90, 210, 2) + np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(8, 85)
        keys["category_id"], is_crowd = int(rng.choice([3, 7])), int(rng.random() < 0.1)
        true, area = entry(polygon, is_crowd, id=number, iscrowd=is_crowd, **keys)
        truth.append(true | {"area": float(area)})
        for _ in range(rng.integers(4)):
            found.append(entry(polygon + rng.normal(0, 3, 2), as_runs, score=round(rng.random(), 1), **keys)[0])
    images = [{"id": each, "file_name": f"{each}.jpg", "height": size[0], "width": size[1]} for each in ids]
    categories = [{"id": number, "name": name} for number, name in [(7, "zebra"), (3, "stop"), (9, "unused")]]
    return {"info": {}, "images": images, "annotations": truth, "categories": categories}, found


def pycocotools_scores(truth_file, results, kind):
    index = COCO(truth_file)
    evaluation = COCOeval(index, index.loadRes(results), kind)
    evaluation.evaluate(), evaluation.accumulate(), evaluation.summarize()
    return evaluation.stats


@pytest.mark.parametrize("seed", range(6))
def test_coco_scores_equal_pycocotools(tmp_path, seed):
    truth, found = random_coco(seed, as_runs=seed % 2)
    found = [{key: each[key] for key in each if key != "bbox"} for each in found] if seed == 5 else found
    files = write_json(tmp_path / "truth.json", truth), write_json(tmp_path / "found.json", found)
    scores = evaluate(*files, coco=True).coco
    for name, kind in [("box", "bbox"), ("mask", "segm")]:
        expected = pycocotools_scores(files[0], str(files[1]), kind)
        assert 0.05 < expected[0] < 0.95
        assert list(scores[name].overall.values()) == pytest.approx(expected, abs=1e-9)


def test_coco_scores_of_boxes_and_of_nothing(tmp_path):
    truth, found = random_coco(0, as_runs=False)
    boxes = [{key: each[key] for key in each if key != "segmentation"} for each in found]
    write_json(tmp_path / "truth.json", truth)
    assert list(evaluate(tmp_path / "truth.json", write_json(tmp_path / "a.json", boxes), coco=True).coco) == ["box"]
    assert (
        evaluate(tmp_path / "truth.json", write_json(tmp_path / "b.json", []), coco=True).coco["box"].overall["AP"] == 0
    )


def test_the_command_adds_coco_before_the_closing_lines(roads, copies, cli, tmp_path):
    folders = ["--gt_dir", copies / "yolo/test", "--pred_dir", roads / "test/polygon_annotations"]
    error, printed = cli("eval", *folders, "--coco", "--json", tmp_path / "s.json", "--report", tmp_path / "r.html")
    assert error is None and printed.index("AP50") < printed.index("Overall Precision")
    assert read_json(tmp_path / "s.json")["coco"]["mask"]["AP50"] == pytest.approx(1)


def test_a_cvat_files_subsets_are_splits(tmp_path):
    box = '<box label="zebra" xtl="10" ytl="10" xbr="30" ybr="20"/>'
    images = "".join(f'<image name="{name}.jpg" subset="{name}">{box}</image>' for name in ("Train", "Validation"))
    (tmp_path / "all.xml").write_text(f"<annotations>{images}</annotations>")
    write_json(tmp_path / "found/Validation.json", {"shapes": [shape("zebra")]})
    assert evaluate(tmp_path / "all.xml", tmp_path / "found", split="valid").overall == Counts(1, 1, 1)
    with pytest.raises(RoadmarkError, match="none is test"):
        evaluate(tmp_path / "all.xml", tmp_path / "found", split="test")


def test_a_background_image_counts_where_only_the_labels_are_named(roads, copies, tmp_path):
    truth, own = shutil.copytree(copies / "yolo", tmp_path / "yolo") / "test/labels", roads / "test/polygon_annotations"
    false = len((path := truth / "1.txt").read_text().splitlines())
    path.unlink()
    counts = evaluate(truth, own).overall
    assert counts.predicted - counts.matched == false > 0


def test_numbers_need_names_and_an_empty_folder_found_nothing(roads, copies, tmp_path):
    (found := tmp_path / "run/labels").mkdir(parents=True)
    assert evaluate(copies / "coco/test", found).overall.predicted == 0
    shutil.copy(copies / "yolo/test/labels/1.txt", found)
    with pytest.raises(RoadmarkError, match="by number; name them with --label_map"):
        evaluate(copies / "coco/test", found)

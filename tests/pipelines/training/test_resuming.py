"""`train` again, in a folder that holds a run, with something changed."""

import shutil
from dataclasses import replace

import pytest
from helpers import read_json, visible_files, write_json

import roadmark
from roadmark import RoadmarkError
from roadmark.pipelines.training.checkpoints import Checkpoint
from roadmark.pipelines.training.weight_loading import find_checkpoint


@pytest.fixture(scope="module")
def finished(tiny_config, roads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    shutil.copytree(roads / "train", folder / "data/train")
    shutil.copytree(roads / "test", folder / "data/val")
    roadmark.train(tiny_config, folder / "run", folder / "data", steps=1, fine_tune_checkpoint="bundled")
    return folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path, dirs_exist_ok=True) / "run"


@pytest.fixture
def again(run, tiny_config):
    def train(**changes):
        options = {"steps": 1, "fine_tune_checkpoint": "bundled"} | changes
        return roadmark.train(tiny_config, run, run.parent / "data", **options)

    return train


def contents(folder):
    return {name: (folder / name).read_bytes() for name in visible_files(folder)}


def move_image(data, source, target):
    for name in ("images/{}.jpg", "polygon_annotations/{}.json"):
        (data / source / name.format(1)).rename(data / target / name.format(99))


def test_changed_images_and_labels_are_named_and_the_run_stays(run, again):
    before, data = contents(run), run.parent / "data"
    move_image(data, "val", "train")
    document = read_json(path := data / "train/polygon_annotations/2.json")
    write_json(path, document | {"shapes": document["shapes"][1:]})
    changes = "training images: 1 added, 1 with other labels; validation images: 1 removed"
    with pytest.raises(RoadmarkError, match=f"nothing was trained.*{changes}.*raise --num_train_steps"):
        again()
    assert contents(run) == before


def test_a_changed_config_is_named(again):
    with pytest.raises(RoadmarkError, match=r"train_config\.batch_size was 2 and is 4\. To go on"):
        again(override="train_config { batch_size: 4 }")


@pytest.mark.parametrize("steps", [1, 2], ids=["finished", "unfinished"])
def test_other_starting_weights_need_another_folder(again, steps):
    with pytest.raises(RoadmarkError, match=r"started from bundled, not from none\. Choose another --model_dir"):
        again(steps=steps, fine_tune_checkpoint="none")


def test_the_same_start_by_another_name_or_the_runs_own_folder_is_no_change(run, again, caplog):
    caplog.set_level("INFO", "roadmark")
    for start in (shutil.copy(find_checkpoint("bundled"), run.parent), run):
        assert again(fine_tune_checkpoint=start).step == 1
    assert caplog.text.count("training already finished, at step 1") == 2


def test_a_run_goes_on_with_new_data_but_never_validates_on_what_it_trained_on(run, again, caplog):
    move_image(run.parent / "data", "train", "val")
    (run.parent / "data/train/images/2.jpg").unlink()
    (run.parent / "data/train/polygon_annotations/2.json").unlink()
    assert again(steps=2).step == 2 and "going on, with what has changed" in caplog.text
    images = Checkpoint.read(run / "last.safetensors").recipe.images
    assert (len(images["training"]), len(images["validation"])) == (32, 11)
    assert again(steps=2).step == 2


def test_a_run_without_a_recipe_is_compared_with_its_records(run, again):
    replace(Checkpoint.read(path := run / "last.safetensors"), recipe=None).write(path)
    assert again().step == 1
    move_image(run.parent / "data", "val", "train")
    with pytest.raises(RoadmarkError, match="training images: 1 added"):
        again()


def test_a_failed_run_or_export_keeps_the_earlier_results(run, again, tiny_config, exported):
    folder = shutil.copytree(exported, run.parent / "export")
    before, export = contents(run), contents(folder)
    with pytest.raises(RoadmarkError, match="matches no trainable variable"):
        again(steps=2, override="train_config { freeze_variables: 'nothing' }")
    (run.parent / "data/train/images/2.jpg").write_bytes(b"")
    with pytest.raises(RoadmarkError, match=r"2\.jpg: the file is empty"):
        again(steps=2)
    with pytest.raises(RoadmarkError, match=r"2\.jpg: the file is empty"):
        roadmark.export(tiny_config, run, folder, data=run.parent / "data")
    assert contents(run) == before and contents(folder) == export

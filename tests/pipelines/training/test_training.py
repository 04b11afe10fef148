import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from helpers import TINY_PAINT_NET, shape, write_sample
from reduced import write_reduced_config
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import roadmark
from roadmark import RoadmarkError
from roadmark.core.taxonomy import CEYMO, Taxonomy
from roadmark.datasets.copies import scene_of
from roadmark.engine.loop import Plan
from roadmark.engine.resuming import Position
from roadmark.engine.step import TrainStep
from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.data.dataset_or_records import DataSource
from roadmark.pipelines.training.checkpoints import Checkpoint
from roadmark.pipelines.training.weight_loading import find_checkpoint

AVERAGED = "train_config { optimizer { moving_average_decay: 0.5 } } eval_config { use_moving_averages: true }"


@pytest.fixture(scope="module")
def trained(tiny_config, records, tmp_path_factory):
    return roadmark.train(tiny_config, tmp_path_factory.mktemp("trained"), records, override=AVERAGED).checkpoint.parent


def last(folder):
    return Checkpoint.read(folder / "last.safetensors")


def test_fine_tuning_learns_and_logs(tuned):
    best = Checkpoint.read(tuned / "best.safetensors")
    events = EventAccumulator(str(tuned / "tensorboard")).Reload()
    assert best.progress["f1"] > 0.7
    assert best.progress["f1"] == pytest.approx(max(event.value for event in events.Scalars("validation/f1")))
    assert events.Scalars("loss/total")[-1].value < events.Scalars("loss/total")[0].value
    assert not list((tuned / "records").glob("test.record*"))


def test_ctrl_c_saves_and_the_same_command_resumes_exactly(trained, tiny_config, records, tmp_path, monkeypatch):
    step, calls = TrainStep.run, []

    def interrupted_step(*arguments):
        if len(calls) == 2:
            signal.raise_signal(signal.SIGINT)
        calls.append(None)
        return step(*arguments)

    monkeypatch.setattr(TrainStep, "run", interrupted_step)
    with pytest.raises(KeyboardInterrupt):
        roadmark.train(tiny_config, tmp_path, records, override=AVERAGED)
    assert last(tmp_path).progress["step"] == 3
    assert roadmark.train(tiny_config, tmp_path, records, override=AVERAGED).step == len(calls) == 6
    for part in ("weights", "optimizer_state"):
        straight, resumed = getattr(last(trained), part), getattr(last(tmp_path), part)
        assert all(np.array_equal(straight[name], resumed[name]) for name in straight)


@pytest.mark.parametrize("name", ["paint_net", "ssd_mobilenet_v1"])
def test_statistics_freeze_part_of_the_way_and_all_else_goes_on(name, tiny_config, records, tmp_path, monkeypatch):
    config = tiny_config if name == "paint_net" else write_reduced_config(name, tmp_path / "reduced.config")
    step, states = TrainStep.run, []

    def watched_step(self, *arguments):
        losses = step(self, *arguments)
        states.append(self.state()[0])
        return losses

    monkeypatch.setattr(TrainStep, "run", watched_step)
    roadmark.train(config, tmp_path / "run", records, steps=4, override="train_config { freeze_statistics_after: 0.5 }")
    moved = [{key.split("/")[-1] for key in old if (old[key] != new[key]).any()} for old, new in pairwise(states)]
    assert {"moving_mean", "moving_variance", "gamma"} < moved[0]
    assert moved[1] == moved[2] == moved[0] - {"moving_mean", "moving_variance"}
    with pytest.raises(RoadmarkError, match="freeze_statistics_after is a share"):
        roadmark.train(config, tmp_path, records, steps=4, override="train_config { freeze_statistics_after: 2 }")


@pytest.mark.slow
def test_a_killed_run_resumes(tiny_config, records, tmp_path):
    command = [sys.executable, "-m", "roadmark.pipelines.model_main", f"--pipeline_config_path={tiny_config}"]
    command += [
        f"--model_dir={tmp_path}",
        f"--data={records}",
        "--num_train_steps=200",
        "--checkpoint_every_n=2",
        "--alsologtostderr",
    ]
    with subprocess.Popen(command) as process:
        while not (tmp_path / "last.safetensors").exists() and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    assert (step := last(tmp_path).progress["step"]) < 200
    messages = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert f"Resuming from step {step}" in messages and last(tmp_path).progress["step"] == 200
    assert "tensorflow" not in messages.lower()


def test_a_finished_run_and_another_model_say_so(cli, trained, tiny_config, records, tmp_path):
    command = ["train", "--model_dir", trained, "--pipeline_config_path"]
    error, printed = cli(*command, tiny_config, "--data", records, "--config_override", AVERAGED)
    assert error is None and "already finished, at step 6" in printed
    assert "another model: its height is 64, not 192" in cli(*command, "paint_net", "--data", records)[0]
    write_sample(tmp_path, "a", shape("cat"))
    assert "another model: its classes are SA, LA" in cli(*command, tiny_config, "--data", tmp_path)[0]


def test_a_checkpoint_can_be_scored_apart_from_training(cli, tuned, tmp_path):
    error, printed = cli(
        *("train", "--pipeline_config_path", "paint_net_finetune", "--checkpoint_dir", tuned, "--run_once=True"),
        *("--model_dir", tmp_path, "--config_override", "eval_config { metrics_set: 'coco_mask_metrics' }"),
    )
    events = EventAccumulator(str(tmp_path / "tensorboard/eval")).Reload()
    assert error is None and "step 120" in printed
    assert events.Scalars("validation/f1")[0].value > 0.6
    assert events.Scalars("DetectionMasks_Precision/mAP@.50IOU")[0].value > 0.4


def test_a_loss_of_nan_stops_and_keeps_the_last_good_checkpoint(trained, records, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "model")
    config = tmp_path / "wild.config"
    config.write_text(TINY_PAINT_NET.replace("total_steps: 6", "total_steps: 99 learning_rate_base: 1e38"))
    with pytest.raises(RoadmarkError, match=r"became (nan|NaN|inf).*last good checkpoint is kept"):
        roadmark.train(config, folder, records, steps=12)
    assert last(folder).progress["step"] == 6


def test_other_classes_fine_tune_from_the_bundled_model(tiny_config, roads, tmp_path):
    renames = dict.fromkeys(("SA", "LA", "RA", "SLA", "SRA"), "стрелка") | dict.fromkeys(["JB", "SL", "BL", "CL"], "")
    frozen = "train_config { update_trainable_variables: 'head/paint' }"
    roadmark.train(
        tiny_config,
        tmp_path,
        roads,
        steps=1,
        fine_tune_checkpoint="bundled",
        renames=renames | {"PC": "зебра", "DM": "diamond"},
        override=frozen,
    )
    tuned, bundled = last(tmp_path), Checkpoint.read(find_checkpoint("bundled"))
    assert tuned.info.classes == ("diamond", "зебра", "стрелка")
    assert np.array_equal(tuned.weights["backbone/stem/conv/kernel"], bundled.weights["backbone/stem/conv/kernel"])
    assert np.array_equal(tuned.weights["head/classes/kernel"][..., 0], bundled.weights["head/classes/kernel"][..., 5])
    assert not np.array_equal(tuned.weights["head/paint/bias"], bundled.weights["head/paint/bias"])


def test_a_failed_download_says_what_to_do(tiny_config, records, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    with pytest.raises(RoadmarkError, match=r"could not be downloaded.*--fine_tune_checkpoint none"):
        roadmark.train(tiny_config, tmp_path, records, fine_tune_checkpoint="imagenet")


def test_bad_data_is_refused_before_the_first_step(tiny_config, roads, records, split, tmp_path):
    (split / "images/2.jpg").write_bytes(b"")
    reader = f"train_input_reader {{ label_map_path: '{records}/label_map.pbtxt' "
    reader += "tf_record_input_reader { input_path: '%s' } }"
    for arguments, cause in [
        ({"data": split}, r"2\.jpg: the file is empty"),
        ({"data": roads / "test"}, "has no training split"),
        (
            {"data": records, "override": "model { paint_net { num_classes: 3 } }"},
            "num_classes is 3, but the data has 11",
        ),
        ({"data": records, "view": "ipt"}, "records carry their own view"),
        ({"override": reader % "gs://bucket/train.record"}, "remote paths are not read"),
        ({"override": reader % "gone/train.record"}, "no such records"),
        ({}, "no data"),
    ]:
        with pytest.raises(RoadmarkError, match=cause):
            roadmark.train(tiny_config, tmp_path / "model", **arguments)
    assert not list((tmp_path / "model").glob("*.safetensors"))


def test_a_time_limit_compresses_the_schedule():
    plan = Plan(steps=1000, learning_rate=lambda step: step, minutes=1)
    assert plan.rate_at(Position(step=10, seconds=30)) == 500
    assert plan.share_done(Position(step=10, seconds=61)) == plan.share_done(Position(step=1000, seconds=1)) == 1


def test_a_refused_resume_leaves_the_runs_records(tiny_config, roads, tmp_path):
    roadmark.train(tiny_config, tmp_path, roads, steps=1, view="ipt")
    shard = tmp_path / "records/train.record-00000-of-00001"
    before = shard.read_bytes()
    with pytest.raises(RoadmarkError, match="trained in another view"):
        roadmark.train(tiny_config, tmp_path, roads)
    assert shard.read_bytes() == before
    assert len(last(tmp_path).info.birds_eye) == 1 and "view: IPT" in (tmp_path / "pipeline.config").read_text()


def test_the_best_checkpoint_is_scored_again_when_validation_data_changes(trained, tiny_config, records, tmp_path):
    path = shutil.copytree(trained, tmp_path / "model") / "best.safetensors"
    best = Checkpoint.read(path)
    path.write_bytes(replace(best, progress=best.progress | {"f1": 0.99}).encode())
    override = "eval_input_reader { sample_1_of_n_examples: 2 }"
    assert roadmark.train(tiny_config, path.parent, records, steps=7, override=override).f1 < 0.5


def test_mirrored_copies_change_no_validation_scene_and_never_leak_one(tiny_config, roads, records, tmp_path):
    roadmark.write_records(roadmark.load_dataset(roads), tmp_path, mirror=True)
    plain, mirrored = (
        DataSource(load_config(tiny_config), folder).records.read(True) for folder in (records, tmp_path)
    )
    assert plain.validation_fingerprint() == mirrored.validation_fingerprint()
    trained_on, held = (
        {scene_of(r.annotation.image_path) for r in side} for side in (mirrored.training, mirrored.validation)
    )
    assert len(mirrored.training) > len(plain.training) and not trained_on & held


def test_the_datas_taxonomy_reaches_the_checkpoint_and_the_export(tiny_config, roads, tmp_path):
    twelve = Taxonomy.declared([*CEYMO.names, "hatching"]).changed("hatching", kind="area", mirror_image="hatching")
    roadmark.write_records(roadmark.load_dataset(roads, twelve), tmp_path / "records")
    run = roadmark.train(tiny_config, tmp_path / "run", tmp_path / "records", steps=1)
    shutil.rmtree(tmp_path / "records")
    detector = roadmark.Detector.load(roadmark.export(tiny_config, run.checkpoint, tmp_path / "export").folder)
    assert detector.taxonomy == last(tmp_path / "run").info.taxonomy == twelve
    assert detector.info.decoder.area_classes == ("PC", "JB", "hatching")


def test_a_run_that_loses_its_validation_goes_on_and_its_last_weights_count(trained, tiny_config, records, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "model")
    result = roadmark.train(tiny_config, folder, records, steps=7, override="eval_config { validation_share: 0 }")
    assert (result.checkpoint.name, result.step, result.f1) == ("last.safetensors", 7, None)
    assert (folder / "best_before_step_7.safetensors").read_bytes() == (trained / "best.safetensors").read_bytes()


def test_lane_lines_alone_train_a_model_that_learns_lines_and_no_other(tiny_config, tmp_path):
    line = {"label": "lane_line", "shape_type": "linestrip", "points": [[20, 55], [30, 35]]}
    write_sample(tmp_path / "data", "1", line)
    with pytest.raises(RoadmarkError, match="nothing to learn"):
        roadmark.train(tiny_config, tmp_path / "plain", tmp_path / "data", steps=1)
    override = "model { paint_net { all_paint: true } }"
    roadmark.train(tiny_config, tmp_path / "run", tmp_path / "data", steps=1, override=override)
    assert last(tmp_path / "run").info.decoder.abilities.lane_lines


def test_ssd_refuses_to_train_on_a_window_of_its_input(records, tmp_path):
    window = "train_config { data_augmentation_options { random_window { height: 64 } } }"
    config = write_reduced_config("ssd_mobilenet_v1", tmp_path / "ssd.config", window)
    with pytest.raises(RoadmarkError, match=r"ssd\.config: random_window changes .* use random_strips"):
        roadmark.train(config, tmp_path / "model", records, steps=1)

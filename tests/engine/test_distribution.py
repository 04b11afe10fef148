"""Several devices in one process, and several workers on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest
from helpers import TINY_PAINT_NET
from reduced import write_reduced_config

import roadmark
from roadmark import RoadmarkError
from roadmark.pipelines.training.checkpoints import Checkpoint

# Plain descent, because Adam makes a full step out of any rounding error in a gradient near zero.
SAME_STEPS = """
train_config { use_bfloat16: false gradient_clipping_by_norm: 1 optimizer { use_moving_average: false
  momentum_optimizer { learning_rate { constant_learning_rate { learning_rate: 0.01 } } }
} }
"""
FROZEN_NORMS = {
    "paint_net": "model { paint_net { freeze_batchnorm: true verifier: true } }"
    "train_config { fine_tune_checkpoint: 'bundled' }",
    "ssd_mobilenet_v1": "model { ssd { freeze_batchnorm: true } }",
    "ssd_inception_v2": "model { ssd { freeze_batchnorm: true } }",
    "mask_rcnn_inception_v2": "model { faster_rcnn { feature_extractor { batch_norm_trainable: false } } }",
    "mask_rcnn_resnet50": "model { faster_rcnn { feature_extractor { batch_norm_trainable: false } } }",
}
TWO_DEVICES = (
    "from roadmark.nets.tensorflow import tf; from roadmark.cli.main import main; "
    "tf.config.set_logical_device_configuration("
    "tf.config.list_physical_devices('CPU')[0], [tf.config.LogicalDeviceConfiguration()] * 2); main()"
)


def arguments(config, folder, data, steps, override=""):
    options = {"pipeline_config_path": config, "model_dir": folder, "data": data, "num_train_steps": steps}
    return ["train", *(f"--{name}={value}" for name, value in options.items()), "--config_override", override]


def start_workers(stack, command):
    """The cluster also lists an evaluator, which never starts, and which nobody may wait for."""
    with ExitStack() as sockets:
        ports = [sockets.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(3)]
    *addresses, evaluator = (f"127.0.0.1:{port}" for port in ports)
    cluster = {"worker": addresses, "evaluator": [evaluator]}
    workers = []
    for index in range(2):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        environment = os.environ | {"TF_CONFIG": config, "no_grpc_proxy": "127.0.0.1"}
        launch = [sys.executable, "-m", "roadmark", *command, "--num_workers=2"]
        workers.append(
            stack.enter_context(subprocess.Popen(launch, env=environment, stderr=subprocess.PIPE, text=True))
        )
        stack.callback(workers[-1].kill)
    return workers


def run_workers(command):
    with ExitStack() as stack:
        workers = start_workers(stack, command)
        messages = [worker.communicate(timeout=400)[1] for worker in workers]
    assert [worker.returncode for worker in workers] == [0, 0], messages
    return messages[0]


def last(folder):
    return Checkpoint.read(folder / "last.safetensors")


def all_weights(folder):
    return np.concatenate([array.ravel() for _, array in sorted(last(folder).weights.items())])


def assert_matches_one_device(name, records, tmp_path, run):
    config, override = tmp_path / "model.config", SAME_STEPS + FROZEN_NORMS[name]
    config.write_text(TINY_PAINT_NET) if name == "paint_net" else write_reduced_config(name, config)
    roadmark.train(config, tmp_path / "one", records, steps=1, override=override)
    start = all_weights(tmp_path / "one")
    roadmark.train(config, tmp_path / "one", records, steps=4, override=override)
    assert "on 2 devices" in run(arguments(config, tmp_path / "two", records, 4, override))
    one, two = all_weights(tmp_path / "one"), all_weights(tmp_path / "two")
    assert np.linalg.norm(one - two) < 0.01 * np.linalg.norm(one - start)


@pytest.mark.parametrize("name", [pytest.param(name, marks=pytest.mark.slow) for name in FROZEN_NORMS])
def test_two_workers_learn_what_one_does(name, records, tmp_path):
    assert_matches_one_device(name, records, tmp_path, run_workers)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["paint_net", "ssd_mobilenet_v1"])
def test_two_local_devices_learn_what_one_does(name, records, tmp_path):
    def run(command):
        done = subprocess.run([sys.executable, "-c", TWO_DEVICES, *command], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stderr

    assert_matches_one_device(name, records, tmp_path, run)


@pytest.mark.slow
def test_training_resumes_after_a_worker_is_killed(tiny_config, roads, tmp_path):
    command = [*arguments(tiny_config, tmp_path, roads, 40), "--checkpoint_every_n=2"]
    with ExitStack() as stack:
        chief, other = start_workers(stack, command)
        while not (tmp_path / "last.safetensors").exists() and chief.poll() is None:
            time.sleep(0.02)
        other.kill()
        message = chief.communicate(timeout=200)[1]
    assert chief.returncode == 1 and "lost contact" in message and "Traceback" not in message
    assert (step := last(tmp_path).progress["step"]) < 40
    assert f"Resuming from step {step}" in run_workers(command) and last(tmp_path).progress["step"] == 40


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("{'cluster': 1}", "Expecting property name"),
        ('{"cluster": {"worker": ["127.0.0.1:1"], "ps": ["127.0.0.1:2"]}}', "the role 'ps' is not implemented"),
        ('{"task": {"type": "ps", "index": 0}}', "the role 'ps' is not implemented"),
        ('{"cluster": {"chief": ["127.0.0.1:1"]}, "task": {"type": "worker", "index": 0}}', "not in its cluster"),
        ('{"cluster": {"worker": ["127.0.0.1:1", "127.0.0.1:2"]}}', "it has no task"),
    ],
)
def test_a_bad_cluster_is_refused(config, cause, tiny_config, records, tmp_path, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", config)
    with pytest.raises(RoadmarkError, match=f"TF_CONFIG.*{cause}"):
        roadmark.train(tiny_config, tmp_path, records)


@pytest.mark.parametrize("roles", [["chief"], ["chief", "worker", "evaluator"], []])
def test_an_evaluator_scores_checkpoints_until_training_ends_and_never_trains(
    roles, cli, tiny_config, records, tmp_path, monkeypatch
):
    roadmark.train(tiny_config, tmp_path, records, steps=1)
    before = (tmp_path / "last.safetensors").read_bytes()
    cluster = {role: [f"127.0.0.1:{port}"] for port, role in enumerate(roles, 1)}
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": cluster, "task": {"type": "evaluator", "index": 0}}))
    # With one step, it stops because training has ended; with five, because no more checkpoints come.
    steps, timeout = (5, 0) if len(roles) == 1 else (1, 3600)
    error, printed = cli(*arguments(tiny_config, tmp_path, records, steps), f"--eval_timeout={timeout}")
    assert error is None and "step 1: validation F1" in printed
    assert (tmp_path / "last.safetensors").read_bytes() == before and list(tmp_path.glob("tensorboard/eval/events*"))

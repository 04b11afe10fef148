"""Each command that writes is killed in the middle of its writing, has its writes fail, and is given odd names."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import visible_files

import roadmark
from roadmark.io.outputs import UNFINISHED
from roadmark.nets.weights import read_arrays
from roadmark.simulation.drive import Drive
from roadmark.survey.simulated import write_drive

COMMANDS = {
    "detect": "detect {roads}/test/images --out {out} --overlay",
    "eval": "eval --gt_dir {truth} --pred_dir {truth} --json {out}/scores.json --report {out}/report.html",
    "check": "check {roads} --out {out}",
    "convert": "convert {roads} --to coco --out {out}",
    "calibrate": "calibrate {roads}/test/images --out {out}/camera.json",
    "records": "records {roads} --out {out}",
    "export": "export --pipeline_config_path {config} --trained_checkpoint_dir {run} --output_directory {out}",
    "retro simulate": "retro simulate --out {out} --train 6 --val 0 --format npy",
    "retro previews": "retro previews {drive} --out {out} --count 4",
    "retro estimate": "retro estimate {drive} --model pretrained --out {out} --overlay",
    "retro eval": "retro eval {drive} --model pretrained --json {out}/scores.json",
    "retro calibrate": "retro calibrate {pairs} --out {out}/calibration.json",
    "survey": "survey --gps {track} --video {video} --out {out}",
}
TRAINING = {
    "train": "train --pipeline_config_path {config} --data {roads} --model_dir {out} --checkpoint_every_n 1 "
    "--num_train_steps {steps}",
    "retro train": "retro train {drive} --model_dir {out} --steps {steps}",
}
ODD_NAME = os.fsdecode(b"caf\xe9\n\x1b [1]*%d")
# Prints each rename in the output folder. It dies just before a given one, or once a file has grown to a given size.
KILLED = """
import json, os, resource, signal, sys
from roadmark.cli.main import main

out, fatal = sys.argv[1], json.loads(sys.argv[2])
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # Python ignores it; by default it kills with no cleaning up

def watch(event, arguments):
    if event not in ("open", "os.rename") or not str(arguments[0]).startswith(out):
        return
    if event == "os.rename":
        print("renames", json.dumps(names := [str(path) for path in arguments[:2]]), flush=True)
        if names == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
    elif isinstance(fatal, int) and arguments[2] & os.O_WRONLY:
        resource.setrlimit(resource.RLIMIT_FSIZE, (fatal, fatal))

sys.addaudithook(watch)
main(sys.argv[3:])
"""


@pytest.fixture(scope="module")
def inputs(roads, records, tiny_config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "pairs.csv").write_text("ratio,rl\n" + "".join(f"{1 + n / 10},{100 + 20 * n}\n" for n in range(9)))
    filmed = write_drive(folder / "filmed", Drive(60, (0, 0)), None, (480, 270), 8)
    return {
        "roads": roads,
        "truth": roads / "test/polygon_annotations",
        "config": tiny_config,
        "run": roadmark.train(tiny_config, folder / "run", records, steps=1).checkpoint,
        "drive": roadmark.simulate_drives(folder / "drive", {"train": 16}, seed=2, usable_share=0.6, file_format="npy"),
        "pairs": folder / "pairs.csv",
        "track": filmed.track,
        "video": filmed.video,
    }


def run(arguments, out, fatal=None):
    command = [sys.executable, "-B", "-c", KILLED, out, json.dumps(fatal), *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def renames_of(arguments, out):
    """Runs a command to its end."""
    done = run(arguments, out)
    assert done.returncode == 0, done.stderr
    return [json.loads(line[8:]) for line in done.stdout.splitlines() if line.startswith("renames ")]


def kill_before(rename, arguments, out):
    assert run(arguments, out, rename).returncode == -signal.SIGKILL
    assert Path(rename[0]).exists()


def kill_within_a_file(size, arguments, out):
    def cut_off():
        return {path for path in out.rglob("*") if path.is_file() and path.stat().st_size == size}

    before = cut_off()
    assert run(arguments, out, size).returncode == -signal.SIGXFSZ
    assert cut_off() - before


def assert_fails_cleanly_on_a_full_disk(arguments):
    limited = ["bash", "-c", 'ulimit -f 0; exec "$@"', "-", sys.executable, "-B", "-m", "roadmark", *arguments]
    done = subprocess.run(limited, capture_output=True, text=True)
    assert done.returncode == 1 and "Error: " in done.stderr and "Traceback" not in done.stderr, done.stderr


def results(folder):
    """A SavedModel differs from run to run in its generated names."""
    return {name: "saved_model" in name or (folder / name).read_bytes() for name in visible_files(folder)}


@pytest.mark.parametrize(
    "name", [name if name == "detect" else pytest.param(name, marks=pytest.mark.slow) for name in COMMANDS]
)
def test_no_fault_damages_a_result_and_a_rerun_finishes(name, inputs, tmp_path):
    out = tmp_path / "out"
    arguments = [word.format(**inputs, out=out) for word in COMMANDS[name].split()]
    renames, whole = renames_of(arguments, out), results(out)
    assert_fails_cleanly_on_a_full_disk(arguments)
    assert whole and results(out) == whole

    kill_within_a_file(max((out / file).stat().st_size for file in whole) // 2, arguments, out)
    assert results(out) == whole

    *_, last = (rename for rename in renames if Path(rename[1]).relative_to(out).as_posix() in whole)
    kill_before(last, arguments, out)
    if Path(last[0]).parent == out:  # a single file, which replaces the earlier one in one step
        assert results(out) == whole
    else:
        left = results(out)
        assert left.pop(UNFINISHED) == b"" and left.items() < whole.items()

    renames_of(arguments, out)
    assert results(out) == whole


@pytest.mark.slow
@pytest.mark.parametrize("name", TRAINING)
def test_no_fault_damages_a_checkpoint_and_a_rerun_finishes(name, inputs, tmp_path):
    def arguments(out, steps):
        return [word.format(**inputs, out=out, steps=steps) for word in TRAINING[name].split()]

    def checkpoints(folder):
        arrays = {path.relative_to(folder): read_arrays(path)[0] for path in folder.rglob("[!.]*.safetensors")}
        return {(path, key): array.tobytes() for path in arrays for key, array in arrays[path].items()}

    out, calm = tmp_path / "out", tmp_path / "calm"
    renames_of(arguments(out, 2), out)
    before = checkpoints(shutil.copytree(out, calm))
    renames = renames_of(arguments(calm, 5), calm)
    assert_fails_cleanly_on_a_full_disk(arguments(out, 5))
    assert before and checkpoints(out) == before

    kill_within_a_file(min(path.stat().st_size for path in out.rglob("*.safetensors")) // 2, arguments(out, 5), out)
    assert checkpoints(out) == before

    first = next(rename for rename in renames if rename[1].endswith(".safetensors"))
    kill_before([str(out / Path(path).relative_to(calm)) for path in first], arguments(out, 5), out)
    assert checkpoints(out) == before

    renames_of(arguments(out, 5), out)
    assert checkpoints(out) == checkpoints(calm) != before


@pytest.fixture(scope="module")
def oddly_named(inputs, tmp_path_factory):
    """Copies of the inputs, in a folder and with names that are not UTF-8, hold control codes, or are very long."""
    folder = tmp_path_factory.mktemp("odd") / ODD_NAME
    folder.mkdir()
    copies = {key: folder / f"{key} {ODD_NAME}{path.suffix}" for key, path in inputs.items()}
    copies |= {"video": folder / f"{inputs['video'].stem} {ODD_NAME}.mp4", "run": folder / "run" / inputs["run"].name}
    for key, path in (inputs | {"run": inputs["run"].parent}).items():
        (shutil.copytree if path.is_dir() else shutil.copy)(path, copies[key].parent if key == "run" else copies[key])
    for path in [*copies["roads"].glob("*/*/[12].*"), *copies["truth"].glob("[12].*")]:
        path.rename(path.with_stem({"1": ODD_NAME, "2": "é" * 125}[path.stem]))
    return copies


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=pytest.mark.slow) for name in ("export", "retro train")]
    + [name for name in COMMANDS if name != "export"],
)
def test_no_name_of_a_file_or_folder_stops_a_command(name, oddly_named, cli, tmp_path):
    arguments = [
        word.format(**oddly_named, out=tmp_path / ODD_NAME, steps=2) for word in (COMMANDS | TRAINING)[name].split()
    ]
    for _ in range(2):  # the second run must know the first one's files
        assert cli(*arguments)[0] is None
    assert visible_files(tmp_path / ODD_NAME)


@pytest.mark.slow
def test_a_path_that_a_config_cannot_hold_is_named(oddly_named, cli, tmp_path):
    words = TRAINING["train"].split()
    error, _ = cli(*(word.format(**oddly_named, out=tmp_path / ODD_NAME, steps=2) for word in words))
    assert "caf\\xe9" in error and "utf-8" in error.lower()

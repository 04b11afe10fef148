"""Each command that writes is killed at random moments, and has its writes fail."""

import random
import shutil
import signal
import subprocess
import sys
import time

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
# Kills the process just before its nth change to a file, so that short, dangerous moments are hit too.
KILLED = """
import itertools, os, signal, sys
from roadmark.cli.main import main

out, fatal, changes = sys.argv[1], int(sys.argv[2]), itertools.count()

def count(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event in ("os.rename", "os.remove")) and str(arguments[0]).startswith(out) and next(changes) == fatal:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(count)
try:
    main(sys.argv[3:])
finally:
    print(next(changes))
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


def run(arguments, out, killed_at=-1):
    return subprocess.run(
        [sys.executable, "-c", KILLED, out, str(killed_at), *arguments], capture_output=True, text=True
    )


def changes_of(arguments, out):
    done = run(arguments, out)
    assert done.returncode == 0, done.stderr
    return int(done.stdout.split()[-1])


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
    out, rng = tmp_path / "out", random.Random(name)
    arguments = [word.format(**inputs, out=out) for word in COMMANDS[name].split()]
    changes_of(arguments, out)
    started, changes, whole = time.monotonic(), changes_of(arguments, out), results(out)
    seconds = time.monotonic() - started
    assert_fails_cleanly_on_a_full_disk(arguments)
    assert whole and results(out) == whole
    for moment in rng.sample(range(changes), min(changes, 2 if name in ("export", "records") else 4)):
        assert run(arguments, out, moment).returncode in (0, -signal.SIGKILL)
        left = results(out)
        assert left == whole or (left.pop(UNFINISHED, None) == b"" and left.items() <= whole.items())
    with subprocess.Popen([sys.executable, "-m", "roadmark", *arguments], stdout=subprocess.DEVNULL) as process:
        time.sleep(seconds * rng.uniform(0.3, 0.9))
        process.kill()
    changes_of(arguments, out)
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
    changes_of(arguments(out, 2), out)
    before = checkpoints(shutil.copytree(out, calm))
    changes = changes_of(arguments(calm, 5), calm)
    assert_fails_cleanly_on_a_full_disk(arguments(out, 5))
    assert before and checkpoints(out) == before
    for moment in sorted(random.Random(name).sample(range(changes * 2 // 3), 2)):
        assert run(arguments(out, 5), out, moment).returncode in (0, -signal.SIGKILL)
        assert checkpoints(out)
    changes_of(arguments(out, 5), out)
    assert checkpoints(out) == checkpoints(calm)

"""The package as users get it: installed outside the checkout."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from helpers import read_json

import roadmark
from roadmark.simulation.drive import Drive
from roadmark.survey.simulated import write_drive

CHECKOUT = Path(__file__).parents[2]


def runner_in(folder):
    def run(*command):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_every_public_name_exists():
    assert all(callable(getattr(roadmark, name)) for name in roadmark.__all__)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_demo_and_detect_run_from_an_installation(source, tmp_path):
    """Installs the last commit. Building it needs the package index; the dependencies are this environment's."""
    run = runner_in(tmp_path)
    run(sys.executable, "-m", "venv", "env")
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/roadmark"
    requirement = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", requirement)
        (requirement,) = tmp_path.glob("roadmark-*-py3-none-any.whl")
    run(python, "-m", "pip", "install", "--no-deps", requirement)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert not {"eval", "ipt", "pipelines", "tests"} & {path.name for path in packages.iterdir()}
    assert run(python, "-c", "import roadmark.eval; print(roadmark.eval.__file__)").startswith(str(packages))

    printed = run(command, "demo", "--out", "demo", "--minutes", 0.4)
    assert float(printed.split("Overall F1-Score  : ")[1].split()[0]) > 0.6
    assert "Road marking evaluation" in (tmp_path / "demo/report/report.html").read_text()
    (worn,) = read_json(tmp_path / "demo/survey/repaint.geojson")["features"]
    assert [worn["properties"][end] for end in ("start_m", "end_m")] == pytest.approx([200, 400], abs=100)
    run(command, "detect", "demo/data/test/images", "--out", "found")
    assert any(read_json(path)["shapes"] for path in (tmp_path / "found").glob("*.json"))


@pytest.mark.slow
def test_the_slim_install_detects_estimates_and_surveys_in_500_mb(roads, tmp_path):
    """By the commands in docs/installing.md. It needs the package index."""
    run = runner_in(tmp_path)
    run(sys.executable, "-m", "venv", "env")
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/roadmark"
    run(python, "-m", "pip", "install", "--no-compile", "-r", CHECKOUT / "requirements-slim.txt")
    run(python, "-m", "pip", "install", "--no-deps", f"git+{CHECKOUT.as_uri()}")
    drive = write_drive(tmp_path / "drive", Drive(120, (0, 0)), 2, (800, 450), 12)
    text_frames = roadmark.simulate_drives(tmp_path / "text", {"val": 2}, seed=2, usable_share=1)
    assert "in 11 images" in run(command, "detect", roads / "test/images", "--out", "found", "--overlay")
    assert "2 readings" in run(command, "retro", "estimate", text_frames, "--model", "pretrained", "--out", "text out")
    run(command, "retro", "estimate", drive.frames, "--model", "pretrained", "--out", "readings")
    inputs = "--gps", drive.track, "--video", drive.video, "--readings", "readings/readings.csv"
    run(command, "survey", *inputs, "--out", "survey")
    assert all(read_json(tmp_path / f"survey/{name}.geojson")["features"] for name in ("markings", "segments"))
    megabytes = int(run("du", "-sk", "env").split()[0]) * 1024 / 10**6
    print(f"{megabytes:.0f} MB")
    assert megabytes < 500 and not list(tmp_path.glob("env/lib/*/site-packages/tensorflow*"))
    refused = subprocess.run([command, "records", roads, "--out", tmp_path / "records"], capture_output=True, text=True)
    assert "install roadmark in full" in refused.stderr.lower() and "Traceback" not in refused.stderr

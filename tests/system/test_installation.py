"""The package as users get it: installed outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from helpers import read_json, visible_files, write_json
from PIL import Image
from surveying import read_csv

import roadmark
from roadmark.simulation.drive import Drive
from roadmark.survey.simulated import write_drive

CHECKOUT = Path(__file__).parents[2]


def runner_in(folder):
    def run(*command):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def environment_in(folder, *requirement):
    """A virtual environment with roadmark installed, and this one's dependencies. Returns its packages' folder."""
    run = runner_in(folder)
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/python", "-m", "pip", "install", "--no-deps", *requirement)
    (packages,) = folder.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return packages


@pytest.fixture(scope="module")
def distributions(tmp_path_factory):
    """The source distribution, and the wheel that is built from it. Building needs the package index."""
    folder = tmp_path_factory.mktemp("build")
    litter = shutil.ignore_patterns(".git", ".venv", "build", "dist", "runs", "*.egg-info")
    shutil.copytree(CHECKOUT, folder / "source", symlinks=True, ignore=litter)
    runner_in(folder)(sys.executable, "-m", "build", "--outdir", ".", "source")
    return {"sdist": next(folder.glob("*.tar.gz")), "wheel": next(folder.glob("*-py3-none-any.whl"))}


def test_every_public_name_exists():
    assert all(callable(getattr(roadmark, name)) for name in roadmark.__all__)


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["-e"]], ids=["installed", "editable"])
def test_the_tests_pass_from_the_source_distribution(distributions, options, tmp_path):
    """All are collected, and those run that read the manual, the stored files and the package's own folder."""
    runner_in(tmp_path)("tar", "-xzf", distributions["sdist"])
    (source,) = tmp_path.glob("roadmark-*")
    for folder in ("tests", "docs", "benchmarks", "roadmark", "pipelines", "retroreflection"):
        needed = {name for name in visible_files(CHECKOUT / folder) if "__pycache__" not in name}
        assert needed <= set(visible_files(source / folder))
    environment_in(tmp_path, *options, source)
    chosen = "test_docs or test_stored_formats or test_limits or are_quiet"
    assert " passed" in runner_in(source)(tmp_path / "env/bin/python", "-m", "pytest", "-q", "-k", chosen)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_demo_and_detect_run_from_an_installation(source, distributions, tmp_path):
    if source == "git" and not (CHECKOUT / ".git").exists():
        pytest.skip("this is no git checkout")
    packages = environment_in(tmp_path, distributions.get(source, f"git+{CHECKOUT.as_uri()}"))
    run, python, command = runner_in(tmp_path), tmp_path / "env/bin/python", tmp_path / "env/bin/roadmark"
    assert not {"eval", "ipt", "pipelines", "tests"} & {path.name for path in packages.iterdir()}
    assert run(python, "-c", "import roadmark.eval; print(roadmark.eval.__file__)").startswith(str(packages))

    printed = run(command, "demo", "--out", "demo", "--minutes", 0.4)
    assert float(printed.split("Overall F1-Score  : ")[1].split()[0]) > 0.6
    assert "Road marking evaluation" in (tmp_path / "demo/report/report.html").read_text()
    assert {"worse", "same"} <= {row["change"] for row in read_csv(tmp_path / "demo/register/lines.csv")}
    repaint = read_json(tmp_path / "demo/survey/repaint.geojson")["features"]
    (worn,) = [each for each in repaint if each["properties"]["reason"] == "readings"]
    assert [worn["properties"][end] for end in ("start_m", "end_m")] == pytest.approx([200, 400], abs=100)
    run(command, "detect", "demo/data/test/images", "--out", "found")
    assert any(read_json(path)["shapes"] for path in (tmp_path / "found").glob("*.json"))


def write_awkward_inputs(roads, folder):
    """Those for which the full install has libraries that the slim one lacks, or that OpenCV's versions differ on."""
    shutil.copytree(roads / "test/images", folder / "images")
    exif = Image.Exif()
    exif[0x0112] = 6
    for suffix in ("jpg", "png", "webp", "tiff"):
        with Image.open(roads / "test/images/1.jpg") as image:
            image.transpose(Image.Transpose.ROTATE_90).save(folder / f"images/turned.{suffix}", exif=exif)

    frame = next(roadmark.simulate_drives(folder / "text", {"val": 2}, seed=2, usable_share=1).glob("val/*/ok/*.csv"))
    rows = frame.read_text().splitlines()
    rows[3] = rows[3].rpartition(",")[0] + ",N/A"
    frame.write_text("\n".join(rows))

    (folder / "coco").mkdir()
    Image.fromarray(np.zeros((40, 40, 3), np.uint8)).save(folder / "coco/a.jpg")
    runs = {"size": [40, 40], "counts": [410, *[20, 20] * 9, 20, 810]}
    document = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 40, "height": 40}],
        "categories": [{"id": 1, "name": "SA"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "segmentation": runs}],
    }
    write_json(folder / "coco/annotations.json", document)


@pytest.mark.slow
def test_the_slim_install_gives_the_full_ones_results_in_600_mb(distributions, roads, cli, tmp_path, monkeypatch):
    """By the commands in docs/installing.md. It needs the package index."""
    run, pip = runner_in(tmp_path), ("env/bin/python", "-m", "pip")
    run(sys.executable, "-m", "venv", "env")
    run(*pip, "install", "--no-compile", "-r", CHECKOUT / "requirements-slim.txt")
    run(*pip, "install", "--no-compile", "--no-deps", distributions["wheel"])
    run(*pip, "uninstall", "-y", "pip", "setuptools")
    megabytes = int(run("du", "-sk", "env").split()[0]) * 1024 / 10**6
    print(f"{megabytes:.0f} MB")
    assert megabytes < 600 and not list(tmp_path.glob("env/lib/*/site-packages/tensorflow*"))

    drive = write_drive(tmp_path / "drive", Drive(120, (0, 0)), 2, (800, 450), 12)
    write_awkward_inputs(roads, tmp_path)
    truth, command = roads / "test/polygon_annotations", tmp_path / "env/bin/roadmark"
    survey = "survey", "--gps", drive.track, "--video", drive.video, "--readings", "readings/readings.csv"
    (slim := tmp_path / "slim").mkdir()
    (full := tmp_path / "full").mkdir()
    monkeypatch.chdir(full)
    for arguments in (
        ("detect", tmp_path / "images", drive.video, "--out", "found", "--overlay"),
        ("detect", roads / "test/images", "--out", "scored"),
        ("eval", "--gt_dir", truth, "--pred_dir", "scored", "--json", "scores.json", "--report", "scores.html"),
        ("check", roads, "--out", "check"),
        ("convert", tmp_path / "coco", "--to", "labelme", "--out", "converted"),
        ("calibrate", drive.video, "--out", "camera.json"),
        ("retro", "estimate", tmp_path / "text", "--model", "pretrained", "--out", "text", "--overlay"),
        ("retro", "estimate", drive.frames, "--model", "pretrained", "--out", "readings"),
        (*survey, "--out", "survey"),
    ):
        runner_in(slim)(command, *arguments)
        assert cli(*arguments)[0] is None
    assert all(read_json(slim / f"survey/{name}.geojson")["features"] for name in ("markings", "segments"))
    assert read_json(slim / "found/turned.webp.json")["imageWidth"] == 640
    results, expected = ([name for name in visible_files(each) if "/." not in name] for each in (slim, full))
    assert results == expected
    assert [name for name in results if (slim / name).read_bytes() != (full / name).read_bytes()] == []

    export = "export", "--trained_checkpoint_dir", "bundled", "--output_directory", tmp_path / "export"
    refused = subprocess.run([command, *export], capture_output=True, text=True)
    assert "install roadmark in full" in refused.stderr.lower() and "Traceback" not in refused.stderr

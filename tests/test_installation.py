"""The package as users get it: installed outside the checkout."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from helpers import read_json

import roadmark

CHECKOUT = Path(__file__).parent.parent


def test_every_public_name_exists():
    assert all(callable(getattr(roadmark, name)) for name in roadmark.__all__)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_demo_and_detect_run_from_an_installation(source, tmp_path):
    """Installs the last commit. Building it needs the package index; the dependencies are this environment's."""

    def run(*command):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(list(map(str, command)), cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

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

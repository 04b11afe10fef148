import os

os.environ["HF_HUB_OFFLINE"] = "1"  # no test may download anything
os.environ["NO_GCE_CHECK"] = "true"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import errno
import shutil
from functools import partial

import pytest
from browsing import run_in_page
from helpers import TINY_PAINT_NET
from hypothesis import settings

import roadmark
from roadmark.cli.main import main
from roadmark.simulation.dataset import render_dataset

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture run in one process: those of one file, and all that need `tuned`."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("tuned" if "tuned" in item.fixturenames else item.path.stem))


@pytest.fixture(scope="session")
def roads(tmp_path_factory):
    """A rendered dataset in CeyMo's layout. Tests must not change it."""
    return render_dataset(tmp_path_factory.mktemp("roads"), {"train": 33, "test": 11}, size=(640, 360))


@pytest.fixture
def split(roads, tmp_path):
    """A copy of the test split, to damage."""
    return shutil.copytree(roads / "test", tmp_path / "split")


@pytest.fixture(scope="session")
def records(roads, tmp_path_factory):
    return roadmark.write_records(roadmark.load_dataset(roads), tmp_path_factory.mktemp("records")).folder


@pytest.fixture(scope="session")
def tiny_config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "tiny.config"
    path.write_text(TINY_PAINT_NET)
    return path


@pytest.fixture(scope="session")
def tuned(roads, tmp_path_factory):
    """The bundled model, fine-tuned on the rendered roads: its model folder."""
    folder = tmp_path_factory.mktemp("tuned")
    override = "train_config { batch_size: 4 } eval_config { num_validations: 2 }"
    roadmark.train("paint_net_finetune", folder, roads, steps=120, override=override)
    return folder


@pytest.fixture(scope="session")
def exported(tuned, tmp_path_factory):
    return roadmark.export("paint_net_finetune", tuned, tmp_path_factory.mktemp("exported")).folder


@pytest.fixture
def browse(tmp_path):
    return partial(run_in_page, tmp_path)


@pytest.fixture
def forbid(monkeypatch):
    """Makes a folder unreadable, which permissions cannot do when the tests run as root."""
    scandir, forbidden = os.scandir, set()

    def guarded(path="."):
        if str(path) in forbidden:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    return lambda folder: forbidden.add(str(folder))


@pytest.fixture
def cli(capsys):
    """Runs a command in this process. Returns its error message, or None, and what it printed."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return stopped.value.code or None, printed.out + printed.err

    return run

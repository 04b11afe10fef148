"""The commands that reproduce the papers' tables, on generated data and with tiny budgets."""

import subprocess
import sys
from pathlib import Path

import pytest
from reduced import write_reduced_config

import roadmark
from roadmark.core.markings import CEYMO_SCENARIOS
from roadmark.core.taxonomy import CEYMO

pytestmark = pytest.mark.slow
BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
BAND = "model { faster_rcnn { band { top: 0.4 } second_stage_jittered_boxes: 2 } }"


def table_of(script, *arguments):
    """The cells of each printed row, by its first. No tiny run reaches the papers' scores."""
    done = subprocess.run([sys.executable, BENCHMARKS / script, *map(str, arguments)], capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("Missed: "), done.stderr
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in done.stdout.splitlines() if "|" in line]
    return {row[0]: row[1:] for row in rows}


def written_times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_ceymos_table_has_classes_and_scenarios_and_runs_no_model_twice(roads, tmp_path):
    rcnn = write_reduced_config("mask_rcnn_resnet50", tmp_path / "rcnn.config", BAND)
    ssd = write_reduced_config("ssd_inception_v2", tmp_path / "ssd.config")
    command = ["ceymo_table.py", roads, work := tmp_path / "work", "--steps", 2, "--models", rcnn]
    first, finished = table_of(*command), written_times(work)
    table = table_of(*command, ssd, "paint_net_finetune")
    assert finished.items() < written_times(work).items()
    assert {title: row[:2] for title, row in table.items()} == first
    assert {"F1", "Macro F1", "Images a second", *CEYMO.names, *CEYMO_SCENARIOS} < set(table)
    assert (table["Steps"][::2], table["F1"][1::2]) == (["2", "2", "2"], ["90.62", "85.16", ""])
    assert (table["night"][1::2], table["CL"][1::2]) == (["91.51", "84.85", ""], ["92.31", "89.47", ""])
    detector = roadmark.Detector.load(work / "paint_net_finetune_2_steps/export")
    roadmark.detect_files(roads / "test/images", tmp_path / "found", detector)
    f1 = roadmark.evaluate(roads / "test/polygon_annotations", tmp_path / "found").overall.f1
    assert f1 > 0 and table["F1"][4] == f"{100 * f1:.2f}"


def test_the_retroreflection_table_goes_on_to_a_further_round(tmp_path):
    command = ["retro_table.py", tmp_path, "--frames", 30, "--models", "alexnet", "--steps", 2]
    assert table_of(*command)["alexnet"][:2] == ["Scratch", "2"]
    finished, table = written_times(tmp_path), table_of(*command, 3)
    assert finished.items() < written_times(tmp_path).items()
    assert table["Validation, %"] == ["2 steps", "3 steps"] and table["alexnet"][3] == "95.08"

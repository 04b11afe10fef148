"""The manual's commands and Python run as written, page by page, on small stand-ins for the files they name."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely
from helpers import write_json
from painting import Road, written
from surveying import place

import roadmark
from roadmark.cli.main import cli as commands
from roadmark.core.masks import trace
from roadmark.pipelines.config.loading import shipped_configs
from roadmark.retroreflection.scene import Status
from roadmark.retroreflection.simulation.drives import START
from roadmark.simulation.drive import Drive
from roadmark.survey.simulated import write_card, write_drive

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
# Their commands need the original API's files or CeyMo, so only their options are checked.
NOT_RUN = ("object_detection_api.md", "model_card.md", "results.md")


def blocks_of(page):
    return re.findall(r"```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands_in(text):
    lines = (shlex.split(line, comments=True) for line in text.replace("\\\n", " ").splitlines())
    return [words for words in lines if words[:1] in (["roadmark"], ["labelme"])]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], target


def test_every_command_in_the_manual_and_the_configs_has_valid_options():
    texts = [text for page in PAGES for language, text in blocks_of(page) if language == "sh"]
    texts += [re.search("Command: (.*)", path.read_text())[1] for path in shipped_configs().values()]
    found = [words[1:] for text in texts for words in commands_in(text) if words[0] == "roadmark"]
    for words in found:
        command = commands
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("roadmark", words)
    assert len(found) > 25


def test_every_public_name_is_documented():
    listed = (CHECKOUT / "docs/python.md").read_text()
    assert [name for name in roadmark.__all__ if f"`{name}`" not in listed or not getattr(roadmark, name).__doc__] == []


@pytest.fixture(scope="module")
def users_files(roads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    drive = write_drive(folder / "filmed", Drive(100, (0, 0)), 2, (640, 360), 10)
    copies = {"DATASET": roads, "my_dataset": roads, "test": roads / "test", "frames": roads / "test/images"}
    copies |= {"drive": drive.frames, "luminance_frames": drive.frames}
    for name, source in copies.items():
        shutil.copytree(source, folder / name)
    (folder / "dashcam").mkdir()
    files = {f"dashcam/{START:%Y%m%d_%H%M%S}.mp4": drive.video, "drive.mp4": drive.video, "track.gpx": drive.track}
    for name, source in (files | {"frame.jpg": roads / "test/images/1.jpg"}).items():
        shutil.copy(source, folder / name)
    for name, day in (("may", 365), ("last_year", 0)):
        written(folder / name, Road(wear={(2, 0, day): 0.8}), day=day)
    course = np.array([shapely.LineString([place(0), place(900)]).wkb], object)
    ids = [np.array(["A1"], object)]
    pyogrio.raw.write(folder / "network.gpkg", course, ids, ["id"], geometry_type="LineString", crs="EPSG:4326")
    (folder / "rates.csv").write_text("kind,unit,rate\nline,m,2\n")
    write_card(folder / "card", Drive(60, (0, 0)), START, (640, 360), 10)
    second = roadmark.simulate_drives(folder / "labelled_second_drive", {"val": 6}, seed=2, usable_share=0.5)
    shutil.copy(next(second.glob("val/*/ok/*.csv")), folder / "drive/frame1.csv")
    shutil.copytree(CHECKOUT / "retroreflection/pretrained", folder / "my_rig")
    (folder / "pairs.csv").write_text(
        "ratio,rl,colour\n" + "".join(f"{1 + n / 9},{99 + 20 * n},white\n" for n in range(9))
    )
    return folder


def label_as_a_user_would(folder):
    estimator = roadmark.Estimator.load("pretrained")
    for frame in sorted((folder / "frames").iterdir())[:20]:
        found, shapes = estimator.segment(roadmark.read_luminance(frame)), []
        for label, mask in {"plate": found.plate, "marking": found.line}.items() if found.status == Status.OK else ():
            shapes += [{"label": label, "points": outline.tolist()} for outline in trace(mask)]
        write_json(folder / f"{frame.stem}.json", {"shapes": shapes})


def is_runnable(page):
    return page.name not in NOT_RUN and any(kind == "python" or commands_in(text) for kind, text in blocks_of(page))


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(is_runnable, PAGES)), ids=lambda page: page.name)
def test_a_pages_commands_run(page, users_files, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(users_files, tmp_path / "user"))
    if page.name == "scoring.md":
        roadmark.detect_files("frames", "found")
    if page.name == "yolo_to_onnx.md":
        roadmark.convert_dataset(roadmark.load_dataset("DATASET"), "yolo", "roads")
    if page.name in ("README.md", "surveys.md"):
        shutil.rmtree("may")
    if page.name == "surveys.md":
        roadmark.estimate_files("luminance_frames", "readings", roadmark.Estimator.load("my_rig"))
    for language, text in blocks_of(page):
        text = re.sub(r"minutes([ =])\d+", r"minutes\g<1>0.05", text).replace(
            "retro train", "retro train --minutes 0.05"
        )
        if language == "python":
            exec(text, {})
        for program, *words in commands_in(text) if language == "sh" else ():
            if program == "labelme":
                label_as_a_user_would(Path(words[0]))
            else:
                assert cli(*words)[0] is None, words

import os
import signal
from pathlib import Path

import pytest
from helpers import visible_files
from hypothesis import given
from hypothesis import strategies as st

from roadmark import RoadmarkError
from roadmark.io.files import unique_names
from roadmark.io.outputs import UNFINISHED, OutputFolder, without_own_results


def publish(folder, **files):
    with OutputFolder(folder, "test").replacing(files) as output:
        for name, content in files.items():
            output.write(name, content)


def test_a_run_replaces_the_last_as_a_set_and_leaves_the_users_files(tmp_path):
    publish(tmp_path, a=b"1", b=b"1", edited=b"1")
    (tmp_path / "mine").write_bytes(b"x")
    (tmp_path / "edited").write_bytes(b"2")
    publish(tmp_path, a=b"new")
    assert visible_files(tmp_path) == ["a", "edited", "mine"]
    assert (tmp_path / "a").read_bytes() == b"new"
    for name in ("mine", "edited"):
        with pytest.raises(RoadmarkError, match=f"holds {name}.*Nothing was overwritten"):
            publish(tmp_path, **{name: b"3"})


def test_an_interrupted_run_leaves_the_last_one_whole(tmp_path):
    publish(tmp_path, a=b"old")
    with pytest.raises(KeyboardInterrupt), OutputFolder(tmp_path, "test").replacing(["a", "b"]) as output:
        output.write("a", b"new")
        output.write("b", b"new")
        raise KeyboardInterrupt
    assert (visible_files(tmp_path), (tmp_path / "a").read_bytes()) == (["a"], b"old")


def test_a_rerun_finishes_a_swap_that_was_cut_short(tmp_path, monkeypatch):
    publish(tmp_path, a=b"old", b=b"old")
    replace = os.replace
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(os, "replace", lambda path, target: 1 / 0 if Path(path).name == "b" else replace(path, target))
        publish(tmp_path, a=b"new", b=b"new")
    assert UNFINISHED in visible_files(tmp_path)
    assert b"old" not in [(tmp_path / name).read_bytes() for name in visible_files(tmp_path)]
    publish(tmp_path, a=b"again", b=b"again")
    assert visible_files(tmp_path) == ["a", "b"]


def test_ctrl_c_waits_until_the_swap_is_over(tmp_path, monkeypatch):
    publish(tmp_path, a=b"old", b=b"old")
    replace = os.replace

    def interrupted(path, target):
        if Path(path).name == "b":
            signal.raise_signal(signal.SIGINT)
        return replace(path, target)

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(tmp_path, a=b"new", b=b"new")
    assert [(tmp_path / name).read_bytes() for name in visible_files(tmp_path)] == [b"new", b"new"]


def test_a_list_that_names_files_outside_the_folder_deletes_none(tmp_path):
    publish(tmp_path / "out", a=b"1")
    (tmp_path / "a").write_bytes(b"1")
    listed = tmp_path / "out/.roadmark-test"
    listed.write_text(listed.read_text().replace('"a"', '"../a"'))
    publish(tmp_path / "out", b=b"2")
    assert (tmp_path / "a").exists()


def test_two_runs_cannot_share_a_folder(tmp_path):
    with OutputFolder(tmp_path, "test").replacing([]), pytest.raises(RoadmarkError, match="another roadmark command"):
        publish(tmp_path, a=b"1")


def test_names_stay_plain_unless_they_clash():
    paths = map(Path, ["x/a.jpg", "x/a.png", "x/b.jpg", "y/b.jpg", "y/c.jpg"])
    assert unique_names(list(paths)) == ["x/a.jpg", "x/a.png", "x/b", "y/b", "c"]


@given(st.lists(st.from_regex(r"([xy]/){0,2}[aA](\.jpg|-1)?\.(jpg|JPG|png)", fullmatch=True), unique=True))
def test_names_never_clash(paths):
    assert len({name.casefold() for name in unique_names(list(map(Path, paths)))}) == len(paths)


def test_unedited_results_are_no_input_but_generated_data_is(tmp_path):
    written = {
        "detect": ["overlays/a/1.jpg", "overlays/a/edited.jpg"],
        "retro-previews": ["2.jpg", "frames/2.npy"],
        "render": ["train/3.jpg"],
        "convert-voc": ["test/4.jpg"],
    }
    for command, names in written.items():
        with OutputFolder(tmp_path / "out", command).replacing(names) as output:
            for name in names:
                output.write(name, b"1")
    (tmp_path / "out/overlays/a/edited.jpg").write_bytes(b"2")
    (tmp_path / "out/overlays/mine.jpg").write_bytes(b"1")
    (tmp_path / "link.jpg").symlink_to(tmp_path / "out/overlays/a/1.jpg")
    paths = list(tmp_path.rglob("[!.]*.*"))
    kept = {"edited.jpg", "mine.jpg", "2.npy", "3.jpg"}
    assert {path.name for path in without_own_results(paths)} == kept | {"4.jpg"}
    assert {path.name for path in without_own_results(paths, keep_converted=False)} == kept

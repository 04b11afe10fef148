import itertools
import json
import os
import signal
import sys
import zlib
from pathlib import Path

import pytest
from helpers import visible_files

from roadmark import RoadmarkError
from roadmark.io.outputs import UNFINISHED, OutputFolder, without_own_results

LARGE = bytes(5_000_000)


def publish(folder, command="test", problems=(), **files):
    with OutputFolder(folder, command).replacing([], problems) as output:
        for name, content in files.items():
            output.write(name, content)


def contents(folder):
    return {name: (folder / name).read_bytes() for name in visible_files(folder)}


def write_as_the_first_release(folder, command, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    listed = [[name, f"{len(content)}:{zlib.crc32(content[: 1 << 22]):08x}"] for name, content in files.items()]
    (folder / f".roadmark-{command}").write_text(json.dumps(listed))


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


def exit_status_if_killed(moment, work):
    """Does the work in a child that is killed just before its nth change to the disk."""
    if not (child := os.fork()):
        changes = itertools.count()

        def count(event, arguments):
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if (writes or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")) and next(changes) == moment:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(count)
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_a_kill_at_any_moment_loses_nothing_even_if_the_next_run_fails(tmp_path):
    old, new, cut_short = {"a": b"old", "d/b": b"old", "gone": b"old"}, {"a": b"new", "d/b": b"new", "c": b"new"}, 0
    for moment in itertools.count():
        publish(out := tmp_path / str(moment), **old)
        if (status := exit_status_if_killed(moment, lambda out=out: publish(out, **new))) == 0:
            break
        assert status == -signal.SIGKILL
        if (left := contents(out)) not in (old, new):
            assert left.pop(UNFINISHED) == b"" and len(set(left.values())) <= 1
            cut_short += 1
        with pytest.raises(ZeroDivisionError), OutputFolder(out, "test").replacing(new):
            raise ZeroDivisionError
        assert contents(out) in (old, new, new | {UNFINISHED: b""})
        publish(out, **new)
        assert contents(out) == new
    assert cut_short >= len(old) + len(new)


def test_a_swap_that_fails_is_undone(tmp_path):
    publish(tmp_path, a=b"old")
    (tmp_path / "overlays").write_bytes(b"mine")
    with pytest.raises(RoadmarkError, match="overlays: cannot be written"):
        publish(tmp_path, **{"a": b"new", "overlays/a": b"new"})
    assert contents(tmp_path) == {"a": b"old", "overlays": b"mine"}


@pytest.mark.parametrize("release", ["first", "this"])
def test_an_edit_far_into_a_large_result_is_never_overwritten(tmp_path, release):
    files = {"edited": LARGE, "plain": LARGE}
    write_as_the_first_release(tmp_path, "test", files) if release == "first" else publish(tmp_path, **files)
    (tmp_path / "edited").write_bytes(LARGE[:-1] + b"!")
    if release == "first":
        os.utime(tmp_path / "edited", (later := (tmp_path / ".roadmark-test").stat().st_mtime + 1, later))
    with pytest.raises(RoadmarkError, match="holds edited, which"):
        publish(tmp_path, edited=b"new", plain=b"new")
    publish(tmp_path, plain=b"new")
    assert contents(tmp_path) == {"edited": LARGE[:-1] + b"!", "plain": b"new"}


def test_the_users_links_and_pipes_are_in_the_way_too(tmp_path):
    publish(tmp_path, pipe=b"")
    (tmp_path / "pipe").unlink()
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("unmounted")
    with pytest.raises(RoadmarkError, match="holds link, pipe"):
        publish(tmp_path, link=b"1", pipe=b"1")


@pytest.mark.parametrize("release", ["first", "this"])
def test_images_stay_while_another_format_needs_them(tmp_path, release):
    image, other = {"test/images/a.jpg": b"A"}, {"test/images/b.jpg": b"B"}
    if release == "first":
        write_as_the_first_release(tmp_path, "convert-coco", image | {"coco": b"A"})
        write_as_the_first_release(tmp_path, "convert-voc", {"voc": b"A"})
    else:
        publish(tmp_path, "convert-coco", coco=b"A", **image)
        publish(tmp_path, "convert-voc", voc=b"A", **image)
    with pytest.raises(RoadmarkError, match=r"a\.jpg, which another command's results need"):
        publish(tmp_path, "convert-coco", coco=b"B", **dict.fromkeys(image, b"B"))
    publish(tmp_path, "convert-coco", coco=b"B", **other)
    assert contents(tmp_path) == image | other | {"coco": b"B", "voc": b"A"}
    publish(tmp_path, "convert-voc", voc=b"B", **other)
    assert ("test/images/a.jpg" in contents(tmp_path)) == (release == "first")


def test_only_a_new_problem_sets_the_earlier_results_aside(tmp_path):
    publish(tmp_path, table=b"whole")
    for table, problems in ((b"no x", ["x"]), (b"no x again", ["x"]), (b"no x or y", ["x", "y"])):
        publish(tmp_path, problems=problems, table=table)
    assert [path.read_bytes() for path in sorted(tmp_path.glob(".earlier*/table"))] == [b"whole", b"no x again"]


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
    (tmp_path / "out/.roadmark-journal").write_text("a survey's, and no list")
    (tmp_path / "link.jpg").symlink_to(tmp_path / "out/overlays/a/1.jpg")
    paths = list(tmp_path.rglob("[!.]*.*"))
    kept = {"edited.jpg", "mine.jpg", "2.npy", "3.jpg"}
    assert {path.name for path in without_own_results(paths)} == kept | {"4.jpg"}
    assert {path.name for path in without_own_results(paths, keep_converted=False)} == kept

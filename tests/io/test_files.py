import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadmark import RoadmarkError
from roadmark.io.files import list_files, local_path, read_bytes, replace_own_file, unique_names


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def names_in(folder, problems=None):
    return [path.relative_to(folder).as_posix() for path in list_files(folder, problems)]


def test_files_come_in_natural_order_without_litter(tmp_path):
    touch(tmp_path, "10.jpg", "2.jpg", "a/1.jpg", "._2.jpg", "__MACOSX/3.jpg", "$RECYCLE.BIN/4.mp4", ".git/5.jpg")
    assert names_in(tmp_path) == ["2.jpg", "10.jpg", "a/1.jpg"]


def test_links_are_followed_but_not_in_circles(tmp_path):
    touch(tmp_path, "root/all/images/1.jpg", "root/train/2.jpg", "outside/3.jpg")
    for link, target in {
        "train/images": "../all/images",
        "train/up": "..",
        "all/over": "../..",
        "x.jpg": "x.jpg",
    }.items():
        (tmp_path / "root" / link).symlink_to(target)
    assert names_in(tmp_path / "root") == ["all/images/1.jpg", "train/2.jpg", "train/images/1.jpg", "x.jpg"]


def test_unreadable_folders_and_broken_links_are_named(tmp_path, forbid):
    touch(tmp_path, "1.jpg", "locked/2.jpg")
    for name in ("2024.05.17", "gone.jpg"):
        (tmp_path / name).symlink_to("unmounted")
    forbid(tmp_path / "locked")
    assert names_in(tmp_path, problems := []) == ["1.jpg", "gone.jpg"]
    assert problems == [
        f"{tmp_path}/2024.05.17: a link to unmounted, which is missing or out of reach",
        f"{tmp_path}/locked: the folder cannot be read (Permission denied)",
    ]
    with pytest.raises(RoadmarkError, match="locked: the folder cannot be read"):
        list_files(tmp_path)
    with pytest.raises(RoadmarkError, match=r"gone\.jpg: a link to unmounted"):
        read_bytes(tmp_path / "gone.jpg")


def test_a_name_may_begin_with_a_tilde():
    assert local_path("~draft 1.jpg") == Path("~draft 1.jpg") and local_path("~/a") == Path.home() / "a"


def test_names_stay_plain_unless_they_clash():
    paths = map(Path, ["x/a.jpg", "x/a.png", "x/b.jpg", "y/b.jpg", "y/c.jpg"])
    assert unique_names(list(paths)) == ["x/a.jpg", "x/a.png", "x/b", "y/b", "c"]


@given(st.lists(st.from_regex(r"([xy]/){0,2}(é{124})?[aA](\.jpg|-1)?\.(jpg|JPG|png)", fullmatch=True), unique=True))
def test_names_never_clash_and_always_fit(paths):
    names = unique_names(list(map(Path, paths)))
    assert len({name.casefold() for name in names}) == len(paths)
    assert all(len(os.fsencode(Path(f"{name}.json").name)) <= 255 for name in names)


@pytest.mark.parametrize("name", ["scores.json", "s" * 250 + ".json"])
def test_a_single_result_replaces_only_its_unedited_self(tmp_path, name):
    (path := tmp_path / name).write_bytes(b"mark, from a release without checksums")
    for content in (b"mark 1", b"mark 2"):
        replace_own_file(path, content, b"mark")
        assert path.read_bytes() == content
    for mine, cause in ((b"mark 2, edited", "changed since"), (b"notes", "not an earlier result")):
        path.write_bytes(mine)
        with pytest.raises(RoadmarkError, match=cause):
            replace_own_file(path, b"mark 3", b"mark")
        assert path.read_bytes() == mine


def test_a_partial_result_sets_the_earlier_one_aside(tmp_path):
    replace_own_file(tmp_path / "a", b"mark, whole", b"mark")
    for _ in range(2):
        replace_own_file(tmp_path / "a", b"mark, part", b"mark", is_partial=True)
    assert [path.read_bytes() for path in tmp_path.glob(".earlier-results-*/a")] == [b"mark, whole"]

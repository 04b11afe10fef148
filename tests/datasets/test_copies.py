import cv2
import numpy as np
import pytest
from pictures import fingerprint, landscape, video

from roadmark.datasets import copies
from roadmark.datasets.copies import find_copies, group_scenes, scene_of
from roadmark.io.images import decode_frame, encode_jpeg

ROADS = [fingerprint(f"{seed}.jpg", landscape(seed)) for seed in range(40)]


@pytest.mark.parametrize(
    "change",
    [
        lambda pixels: pixels,
        lambda pixels: decode_frame(encode_jpeg(pixels, 30)).pixels,
        lambda pixels: cv2.resize(pixels, (640, 640)),
        lambda pixels: cv2.flip(pixels, 1),
        lambda pixels: cv2.convertScaleAbs(pixels, alpha=0.7, beta=20),
        lambda pixels: pixels[6:-3, 8:-4],
        lambda pixels: cv2.warpAffine(pixels, cv2.getRotationMatrix2D((80, 60), 4, 1.1), (160, 120)),
        lambda pixels: cv2.copyMakeBorder(pixels, 20, 20, 0, 0, cv2.BORDER_CONSTANT),
    ],
)
def test_a_copy_is_found_under_any_name(change):
    found = find_copies([fingerprint("x.png", landscape(99)), fingerprint("y.png", change(landscape(7)))], ROADS)
    assert {index: copy.of for index, copy in found.items()} == {1: 7}


def test_other_roads_are_no_copies_though_they_have_the_same_names():
    assert not find_copies([fingerprint(f"{seed}.jpg", landscape(100 + seed)) for seed in range(40)], ROADS)
    assert len(group_scenes(ROADS)) == 40


def test_roboflows_variants_go_by_their_source():
    turned = [fingerprint(f"{n}_jpg.rf.05f{n}.jpg", cv2.rotate(landscape(n), cv2.ROTATE_180)) for n in (3, 77)]
    assert find_copies(turned, ROADS) == {0: (3, "made from the same source as")}
    assert {scene_of(name) for name in ["141.jpg", "141a.jpg", "141b_jpg.rf.05f3.jpg"]} == {"141"}
    assert scene_of("road.jpg") != scene_of("roam.jpg")


def test_neighbouring_frames_are_found_by_their_look_or_by_their_name():
    slow = [fingerprint(name, frame) for name, frame in zip("qwertzuiop", video(0, 10), strict=True)]
    assert sorted(find_copies(slow[::2], slow[1::2])) == [0, 1, 2, 3, 4] and len(group_scenes(slow)) == 1
    fast = [fingerprint(f"drive_frame{30 * n}.jpg", landscape(n)) for n in range(8)]
    assert find_copies(fast[5:], fast[:5]) == {0: (4, "the frame next to")} and len(group_scenes(fast)) == 1
    assert not find_copies(fast[7:], fast[:5])  # a gap was left
    counted_apart = [fingerprint(f"drive_frame{30 * n}.jpg", landscape(50 + n)) for n in range(3)]
    assert not find_copies(counted_apart, fast)


@pytest.mark.parametrize("noise", [0, 20])
def test_plain_pictures_are_copies_only_if_all_of_them_is_the_same(noise):
    def drawn(name, left):
        pixels = np.random.default_rng(0).integers(90, 91 + noise, (48, 64, 3), np.uint8)
        return fingerprint(name, cv2.rectangle(pixels, (left, 20), (left + 12, 30), (230,) * 3, -1))

    training = [drawn("a", 10), drawn("b", 30), drawn("c", 30)]
    assert find_copies([drawn("x", 12), drawn("y", 10)], training) == {1: (0, "a copy of")}
    # One that a split holds twice is a placeholder.
    assert find_copies([drawn("x", 30), drawn("c", 30)], training) == {1: (2, "a copy of")}


def test_large_sets_are_compared_in_small_groups_and_copies_still_meet(monkeypatch):
    monkeypatch.setattr(copies, "_GROUP", 32)
    many = [fingerprint("", landscape(seed)) for seed in range(400)]
    near = [fingerprint("", landscape(seed)[1:, 1:]) for seed in range(0, 400, 10)]
    assert [copy.of for copy in find_copies(near, many).values()] == list(range(0, 400, 10))

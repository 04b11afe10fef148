"""The parts of an export that stands alone, each against what `detect` uses."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadmark.ipt.view import View
from roadmark.nets.tensorflow import tf
from roadmark.pipelines.models.paint_net.in_graph.pieces import Pieces, label_pieces
from roadmark.pipelines.models.resampling import sample, window


def blotches(seed, shape=(96, 320)):
    noise = np.random.default_rng(seed).standard_normal((12, 40))
    return (cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC) > 0.3).astype(np.float32)


@given(st.integers(0, 1000))
def test_pieces_are_opencvs_connected_components(seed):
    count, expected = cv2.connectedComponents((mask := blotches(seed)).astype(np.uint8))
    labels = label_pieces(tf.constant(mask)).numpy()
    assert len(set(labels)) == len(set(zip(labels, expected.flat, strict=True))) == count


def test_what_is_known_of_each_piece():
    mask = np.zeros((16, 32), np.float32)
    mask[2:6, 20:30] = 1
    mask[range(8, 14), range(1, 7)] = 1
    pieces = Pieces.of(tf.constant(mask), tf.constant(mask), 3, 4)
    assert pieces.cells.numpy().tolist() == [40, 6, 0]
    assert np.hstack([pieces.low, pieces.high])[:2].tolist() == [[20, 2, 30, 6], [1, 8, 7, 14]]
    assert pieces.middle[:2].numpy() == pytest.approx(np.array([[25, 4], [4, 11]]))
    assert pieces.spread[:2].numpy() == pytest.approx(np.array([[8.25, 1.25, 0], [35 / 12] * 3]), abs=1e-4)
    assert pieces.votes[0, 5:8].numpy() == pytest.approx([0.2, 0.2, 0.1])


@pytest.mark.parametrize("size", [(640, 360), (1920, 1080), (300, 500)])
def test_a_window_is_the_views_warp(size):
    noise = np.random.default_rng(0).integers(255, size=(9, 16, 3), dtype=np.uint8)
    frame = cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)
    found = window(tf.constant(frame), tf.constant([0, size[1] * 0.6]), tf.constant(size, tf.float32), (640, 192))
    assert np.abs(found - View.band(0.6, 1, (640, 192)).warp_image(frame)).mean() < 0.6


def test_a_thin_line_survives_shrinking_and_the_outside_is_black():
    frame = np.zeros((8, 64, 3), np.uint8)
    frame[:, 0::4] = 200
    found = window(tf.constant(frame), tf.constant([-32.0, 0]), tf.constant([64.0, 8]), (24, 2))[0, :, 0].numpy()
    assert found[:8].max() == 0 and found[8:].min() > 20


def test_sampling_goes_by_the_corners_of_pixels():
    image = tf.constant([[[0.0], [10]], [[20], [30]]])
    assert sample(image, tf.constant([0.5, 1, 9]), tf.constant([0.5, 1, -9])).numpy().ravel().tolist() == [0, 15, 10]

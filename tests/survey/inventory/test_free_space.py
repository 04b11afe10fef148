"""Bare road is told from a vehicle, and pictures show only road."""

import base64

import numpy as np
import pytest
import shapely

from roadmark.io.images import decode_frame
from roadmark.ipt.camera import Camera
from roadmark.ipt.ground import Mounting
from roadmark.simulation.road_scene import Canvas, draw_vehicle
from roadmark.survey.inventory import pictures
from roadmark.survey.inventory.free_space import OFFSETS, FreeSpace, near_road

CAMERA = Camera.mounted(Mounting(0, 0, 16 / 9))
AHEAD = near_road(CAMERA, 1)


def street(vehicle=None, shadow=1.0, bonnet=0):
    canvas = Canvas((960, 540), CAMERA.mounting, 0, 1)
    canvas.pixels[:] = 100
    canvas.paint(shapely.box(-9, 5, 9, 7), np.full(3, 100 * shadow))
    canvas.paint(shapely.box(-1.75, 1, -1.65, 90), (220, 220, 220))
    if vehicle:
        draw_vehicle(canvas, 1.8, 6, np.array(vehicle))
    canvas.pixels[540 - bonnet :] = (120, 20, 20)
    return canvas.pixels


def reach(pixels, offset):
    return FreeSpace.of(pixels, CAMERA, 1).spans[list(OFFSETS).index(offset)][1]


@pytest.mark.parametrize("body", [(200, 30, 30), (100, 100, 100), (240, 240, 240)])
def test_a_vehicle_of_any_colour_hides_the_road_behind_it(body):
    assert reach(street(body), 1.5) <= 7 and reach(street(body), -1.5) > AHEAD[1]


def test_a_shadow_a_line_and_the_bonnet_hide_nothing_beyond_them():
    assert all(reach(street(shadow=0.55, bonnet=50), offset) > AHEAD[1] for offset in (-1.5, 0, 1.5))


def test_a_lines_picture_shows_its_paint_and_no_vehicle():
    pixels = street((200, 30, 30))
    encoded = (pictures.of_line(pixels, CAMERA, x, AHEAD, FreeSpace.of(pixels, CAMERA, 1)) for x in (-1.7, 1.7))
    left, right = (decode_frame(base64.b64decode(each)).pixels.astype(int) for each in encoded)
    assert left[:, 118:122].mean() > 180 and (right[..., 0] - right[..., 1]).max() < 30


def test_a_crossings_picture_is_large_enough_to_judge():
    outline = np.array([[-4.5, 20], [4.5, 20], [4.5, 23], [-4.5, 23]])
    width, height = decode_frame(base64.b64decode(pictures.of_marking(street(), CAMERA, outline))).size
    assert width == 400 and height >= 150

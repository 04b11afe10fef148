"""From sightings to markings that are each listed once."""

import numpy as np
import pytest

from roadmark.core.taxonomy import CEYMO, KNOWN
from roadmark.survey.inventory.markings import SurveyedMarking, without_far_twins, without_parts_of_areas
from roadmark.survey.inventory.sightings import Sighting
from roadmark.survey.inventory.tracking import Viewpoint, follow


def seen(label, near, middle=0.0, width=0.8, length=4.0, score=0.9):
    return Sighting(label, score, near, near + length, middle - width / 2, middle + width / 2, True, True, "")


def followed(sightings_at, step=1.25, speed_error=1, has_scale=True):
    places = np.arange(0, 80, step)
    looks = ((Viewpoint(metres, speed_error * metres, step, has_scale), sightings_at(metres)) for metres in places)
    return [trail for trail in follow(looks, {each.name: each.kind for each in KNOWN}) if trail.is_marking()]


def painted(*markings):
    return lambda metres: [seen(label, at - metres, *rest) for label, at, *rest in markings if 4 < at - metres < 22]


def test_neighbours_stay_apart_and_each_is_listed_once():
    markings = ("SA", 30, 0, 3), ("SA", 30, 3.3, 3), ("SA", 38), ("JB", 56, 0, 9, 8), ("RA", 58)
    assert sorted(trail.label for trail in followed(painted(*markings))) == ["JB", "RA", "SA", "SA", "SA"]


def test_the_class_is_voted_on_and_a_few_missed_frames_do_not_split_a_marking():
    def sightings(metres):
        return [] if 15 < metres < 20 else painted(("SLA" if metres < 11 else "SA", 30))(metres)

    (trail,) = followed(sightings)
    assert trail.label == "SA"
    assert 0.5 < trail.confidence < 0.8


def test_a_marking_that_is_hard_to_name_is_still_listed():
    labels = iter(["SL", "BL", "SL", "CL"])
    (trail,) = followed(lambda metres: [seen(next(labels), 30 - metres, score=0.6)] if 20 <= metres < 25 else [])
    assert trail.label == "SL"


def test_a_stop_line_beside_a_crossing_is_listed_and_a_far_crossing_that_looks_like_one_is_not():
    both = painted(("stop_line", 29, 0, 7, 0.4), ("PC", 30, 0, 7, 3))
    assert sorted(trail.label for trail in followed(both)) == ["PC", "stop_line"]
    (trail,) = followed(lambda metres: painted(("stop_line" if metres < 14 else "PC", 30, 0, 7, 3))(metres))
    assert trail.label == "PC"


def test_a_crossing_in_pieces_is_one_marking():
    assert (
        len(followed(lambda m: painted(*[("PC", 30, 0, 9)] if m < 14 else [("PC", 30, -3, 3), ("PC", 30, 3, 3)])(m)))
        == 1
    )


def test_flicker_and_what_travels_with_the_vehicle_are_dropped():
    assert not followed(lambda metres: painted(("SA", 30))(metres) if metres % 5 == 0 else [])
    assert not followed(lambda _: [seen("SA", 6)])


@pytest.mark.parametrize("step", [1.25, 4])
@pytest.mark.parametrize("speed_error", [2 / 3, 4 / 3])
def test_a_speed_that_is_wrong_by_a_third_loses_no_marking(step, speed_error):
    trails = followed(painted(("SA", 30), ("SA", 30, 3.3), ("SA", 40), ("DM", 60, 0, 1, 2)), step, speed_error)
    assert sorted(trail.label for trail in trails) == ["DM", "SA", "SA", "SA"]


def test_frames_far_apart_need_fewer_sightings():
    assert [trail.distance for trail in followed(painted(("SA", 30)), step=13)] == [32]


@pytest.mark.parametrize("shrunk", [0.4, 1, 1.6])
def test_without_the_cameras_scale_a_markings_own_approach_places_it(shrunk):
    def sightings(metres):
        return [seen("SA", shrunk * (30 - metres), length=shrunk * 4)] if 8 < metres < 24 else []

    assert [trail.distance for trail in followed(sightings, has_scale=False)] == [pytest.approx(32)]


def test_a_glimpse_from_afar_does_not_lose_a_marking():
    assert len(followed(lambda metres: painted(("SA", 30))(metres) if metres == 5 or 21 < metres < 26 else [])) == 1


def test_hatching_inside_a_junction_box_is_part_of_it_but_an_arrow_and_a_stop_line_before_it_are_not():
    places = {"JB": 50, "hatching": 51, "SA": 50, "stop_line": 45}
    markings = [
        SurveyedMarking(label, 0, 0, at, 0, "across", 0.9, 5, 8, None, "", width=9, length=6)
        for label, at in places.items()
    ]
    assert [each.label for each in without_parts_of_areas(markings, CEYMO)] == ["JB", "SA", "stop_line"]


@pytest.mark.parametrize(("nearest", "count"), [(26, 1), (5, 2)])
def test_a_second_crossing_counts_only_if_it_came_near_too(nearest, count):
    markings = [
        SurveyedMarking("PC", 0, 0, at, 0, "across", 0.9, 5, 8, None, "", width=9, nearest=metres)
        for at, metres in ((100, 4), (110, nearest))
    ]
    assert len(without_far_twins(markings)) == count

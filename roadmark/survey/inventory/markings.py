"""The markings along a drive, each listed once."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from roadmark.core.errors import RoadmarkError, WriteError, naming
from roadmark.core.progress import progress
from roadmark.pipelines.inference.detector import Detector
from roadmark.survey.footage.coverage import Recording, TimedClip, speed_at
from roadmark.survey.footage.measuring import Measurement, measure_recording
from roadmark.survey.gps.route import Route
from roadmark.survey.inventory.journal import Journal
from roadmark.survey.inventory.sightings import Sighting, Spotter
from roadmark.survey.inventory.tracking import Trail, Viewpoint, follow
from roadmark.survey.inventory.trail_check import TrailCheck

GPS_ACCURACY = 4.0  # metres, of a consumer receiver under open sky
_RANGE_ERROR = {True: 0.15, False: 0.5}  # of a distance ahead, by whether the camera's scale was measured
_SIDEWAYS_ERROR = 0.3  # of a distance to the side, which goes with the camera's height
_INTERPOLATION_ERROR = 0.1  # of the distance between two fixes
_HALF_LANE = 1.7


@dataclass(frozen=True)
class SurveyedMarking:
    label: str
    longitude: float
    latitude: float
    distance: float  # metres along the route
    offset: float  # metres to the right of the camera
    side: str  # left, right, own lane or across
    confidence: float
    accuracy: float  # metres
    sightings: int
    time: datetime  # of its best picture, on the track's clock
    picture: str  # a JPEG in base64


@dataclass
class Inventory:
    markings: list[SurveyedMarking] = field(default_factory=list)
    clips: list[TimedClip] = field(default_factory=list)  # those that were surveyed
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def take_inventory(
    recordings: Sequence[Recording], route: Route, detector: Detector, journal_folder: Path, may_shift: bool
) -> Inventory:
    """A recording that contradicts the track is a problem, and an error if no other is left.

    Args:
        may_shift: Put a wrong clock right. Otherwise it is such a contradiction.
    """
    with naming(recordings[0][0].video.path):
        surveyor = _Surveyor(route, detector, journal_folder)
    inventory, measured = surveyor.inventory, []
    for recording in progress(recordings, "Measuring the camera", unit=" recordings"):
        with _collecting(inventory.problems):
            measured.append((recording, surveyor.measure(recording)))
    errors = {recording[0].start: own.clock_error for recording, own in measured if own.clock_error}
    measured, unshifted = [], measured
    for recording, own in unshifted:
        with _collecting(inventory.problems):
            measured.append(surveyor.on_right_clock(recording, own, errors if may_shift else {}))
    seconds = round(sum(clip.video.seconds for recording, _ in measured for clip in recording))
    with progress(None, "Surveying", total=seconds, unit=" s of video") as bar:
        for recording, own in measured:
            # One that shows too little of its camera was most likely made with that of the nearest in time.
            alike = [pair for pair in measured if pair[1].scale and pair[1].aspect == own.aspect]
            nearest = min(alike, key=lambda pair: abs(pair[0][0].start - recording[0].start), default=(recording, own))
            with _collecting(inventory.problems):
                surveyor.survey(recording, nearest[1], own, bar)
    if not inventory.clips:
        raise RoadmarkError("\n  ".join(inventory.problems))
    inventory.markings.sort(key=lambda marking: marking.distance)
    return inventory


class _Surveyor:
    def __init__(self, route: Route, detector: Detector, journal_folder: Path) -> None:
        self.inventory, self._route, self._detector = Inventory(), route, detector
        # The view that a model was trained in says nothing of the camera in use.
        self._given = None if (camera := detector.camera_for()) in detector.info.birds_eye else camera
        course = hashlib.sha256(route.times.tobytes() + route.distances.tobytes() + route.gaps.tobytes()).hexdigest()
        self._journal = Journal(journal_folder, repr((detector.identity, detector.info.threshold, self._given, course)))

    def measure(self, recording: Recording) -> Measurement:
        with naming(_name_of(recording)):
            return self._journal.measurement(recording, partial(measure_recording, recording, self._route, self._given))

    def on_right_clock(
        self, recording: Recording, own: Measurement, errors: dict[float, float]
    ) -> tuple[Recording, Measurement]:
        """One at a steady speed shows nothing of its clock, and takes the error of the nearest, by `errors`' times."""
        if errors:
            error = errors[min(errors, key=lambda start: abs(start - recording[0].start))]
            shifted = [replace(clip, start=clip.start + error) for clip in recording]
            if not (again := self.measure(shifted)).clock_error:
                how = "by where it brakes and speeds up" if own.clock_error else "like that of another recording"
                self.inventory.notes.append(
                    f"The clock of {recording[0].video.path.name} is {abs(error):g} s "
                    f"{'behind' if error > 0 else 'ahead of'} the track's, {how}. That was put right."
                )
                return shifted, again
        if error_left := own.clock_error:
            raise RoadmarkError(
                f"{_name_of(recording)}: it brakes and speeds up {abs(error_left):g} s "
                f"{'before' if error_left > 0 else 'after'} the track does, so a clock is wrong. "
                f"It would fit with --offset {error_left:g}, added to any that you gave"
            )
        return recording, own

    def survey(self, recording: Recording, measurement: Measurement, own: Measurement, bar: tqdm) -> None:
        """`measurement` may be another recording's."""
        name, info = _name_of(recording), self._detector.info
        with naming(name):
            camera = measurement.camera(self._given)
        # A model of the bird's-eye view needs its training camera's mounting to be matched to another.
        can_match = all(trained.mounting for trained in info.birds_eye[:1])
        spotter = Spotter(self._detector, camera, self._route, bool(measurement.vanishing_point) and can_match)
        markings, check = [], TrailCheck(recording, info.taxonomy)
        looks = self._looks(recording, spotter, bool(measurement.scale), bar)
        for trail in follow(looks, info.taxonomy.names_of_kind("area")):
            check.add(trail)
            if trail.is_marking():
                markings.append(_placed(trail, self._route))
        with naming(name):
            check.require_real_time(measurement, own)
        self.inventory.markings += markings
        self.inventory.clips += recording
        if measurement.scale is None and (markings or measurement.vanishing_point):
            self.inventory.notes.append(
                f"{name} shows too little of the road's motion to measure the camera, so accuracy_m is larger. "
                "Check --start and --offset."
            )
        elif not own.is_steady:
            self.inventory.notes.append(
                f"{name} does not speed up and slow down with the track. Check --start and --offset."
            )

    def _looks(
        self, recording: Recording, spotter: Spotter, has_scale: bool, bar: tqdm
    ) -> Iterator[tuple[Viewpoint, list[Sighting]]]:
        latest = -math.inf
        for clip in recording:
            done = bar.n
            with _collecting(self.inventory.problems):
                for look in self._journal.looks(clip, spotter.camera, partial(spotter.looks, clip)):
                    if (time := clip.start + look.seconds) > latest:  # some cameras' clips overlap
                        latest, travelled = time, float(self._route.distance_at(time))
                        speed = speed_at(self._route, np.array(time)) if look.sightings else 0
                        step = float(np.nan_to_num(speed) * clip.video.interval_at(look.seconds))
                        yield Viewpoint(time, travelled, step, has_scale), look.sightings
                    bar.update(done + int(look.seconds) - bar.n)
            bar.update(done + int(clip.video.seconds) - bar.n)


@contextmanager
def _collecting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except WriteError:
        raise
    except RoadmarkError as error:
        problems.append(str(error))


def _name_of(recording: Recording) -> str:
    return str(recording[0].video.path) + f" to {recording[-1].video.path.name}" * (len(recording) > 1)


def _placed(trail: Trail, route: Route) -> SurveyedMarking:
    seen = trail.best[trail.label]
    left, right, distance = seen.sighting.left, seen.sighting.right, trail.distance
    ahead, offset = distance - seen.at.travelled, (left + right) / 2
    if left < -_HALF_LANE and right > _HALF_LANE:
        side = "across"
    else:
        side = "own lane" if abs(offset) < _HALF_LANE else "left" if offset < 0 else "right"
    errors = (
        GPS_ACCURACY,
        _RANGE_ERROR[seen.at.has_scale] * ahead,
        _SIDEWAYS_ERROR * offset,
        _INTERPOLATION_ERROR * route.fix_spacing_at(seen.at.time),
    )
    return SurveyedMarking(
        trail.label,
        *route.place_seen_from(seen.at.travelled, offset, ahead),
        distance=distance,
        offset=offset,
        side=side,
        confidence=trail.confidence,
        accuracy=math.hypot(*errors),
        sightings=trail.looks,
        time=datetime.fromtimestamp(seen.at.time, UTC),
        picture=seen.sighting.picture,
    )

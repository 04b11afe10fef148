"""The markings along a drive, each listed once."""

import hashlib
import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from roadmark.core.errors import RoadmarkError, WriteError, naming
from roadmark.core.progress import progress
from roadmark.core.sampling import even_sample
from roadmark.io.video.reading import Video
from roadmark.ipt.calibration import estimate_camera
from roadmark.ipt.camera import Camera
from roadmark.ipt.ground import Mounting
from roadmark.pipelines.inference.detector import Detector
from roadmark.survey.footage.timeline import Clip
from roadmark.survey.gps.route import Route
from roadmark.survey.inventory.journal import Journal
from roadmark.survey.inventory.sightings import Look, Sighting, Spotter
from roadmark.survey.inventory.tracking import Trail, follow

log = logging.getLogger(__name__)

GPS_ACCURACY = 4.0  # metres, of a consumer receiver under open sky
_RANGE_ERROR = {True: 0.1, False: 0.35}  # of a distance from the camera, with a camera file and without
_INTERPOLATION_ERROR = 0.1  # of the distance between two fixes
_HALF_LANE = 1.7
_HORIZON_SLACK = 0.08  # of the frame's height
_FRAMES_FOR_THE_HORIZON = 12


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


def take_inventory(
    clips: Sequence[tuple[Clip, float]], route: Route, detector: Detector, journal_folder: Path, problems: list[str]
) -> list[SurveyedMarking]:
    """Each clip comes with its start on the route's clock."""
    with naming(clips[0][0].path):
        given = detector.camera_for()
    is_measured = bool(given and given.mounting and given not in detector.info.birds_eye)
    camera = given if given and is_measured else _estimated_camera([clip for clip, _ in clips], detector, given)
    spotter = Spotter(detector, camera, camera if is_measured or _differs(camera, detector) else given, route)
    course = hashlib.sha256(route.times.tobytes() + route.distances.tobytes() + route.gaps.tobytes()).hexdigest()
    journal = Journal(journal_folder, repr((detector.identity, detector.info.threshold, given, camera, course)))

    def looks() -> Iterator[tuple[float, float, list[Sighting]]]:
        latest = -math.inf
        with progress(
            None, "Surveying", total=round(sum(clip.seconds for clip, _ in clips)), unit=" s of video"
        ) as bar:
            for clip, start in clips:
                done = bar.n
                for look in _looks_in(clip, start, spotter, journal, problems):
                    if (time := start + look.seconds) > latest:  # some cameras' clips overlap
                        yield (latest := time), float(route.distance_at(time)), look.sightings
                    bar.update(done + int(look.seconds) - bar.n)
                bar.update(done + int(clip.seconds) - bar.n)

    trails = follow(looks(), detector.info.decoding.get("area_classes", ("PC", "JB")))
    markings = [_placed(trail, route, _RANGE_ERROR[is_measured]) for trail in trails]
    return sorted(markings, key=lambda marking: marking.distance)


def _looks_in(clip: Clip, start: float, spotter: Spotter, journal: Journal, problems: list[str]) -> Iterator[Look]:
    def look_after(seconds: float) -> Iterator[Look]:
        yield from spotter.looks(video := Video(clip.path), start, seconds)
        video.require_whole()

    if start <= spotter.route.times[-1] and start + clip.seconds >= spotter.route.times[0]:
        try:
            yield from journal.looks(clip.path, start, look_after)
        except WriteError:
            raise
        except RoadmarkError as error:
            problems.append(str(error))


def _estimated_camera(clips: list[Clip], detector: Detector, given: Camera | None) -> Camera:
    """From the road's vanishing point, or else the model's training camera."""
    chosen, frames = even_sample(clips, _FRAMES_FOR_THE_HORIZON), []
    for clip in chosen:
        with suppress(RoadmarkError):  # a damaged clip is reported when its turn comes
            pictures = Video(clip.path).sample(-(-_FRAMES_FOR_THE_HORIZON // len(chosen)))
            frames += [each.read((640, 360)) for each in pictures]
    if frames and (estimated := estimate_camera(frames)):
        return estimated
    assumed = given if given and given.mounting else detector.info.raw_camera
    if not (assumed and assumed.mounting):
        raise RoadmarkError(
            f"{clips[0].path}: no horizon was found in it; pass a --camera file from `roadmark calibrate`"
        )
    log.warning("%s: no horizon was found, so it is taken to lie where it did in the model's training", clips[0].path)
    width, height = frames[0].size if frames else (16, 9)
    return replace(assumed, mounting=Mounting.from_vanishing_point(assumed.mounting.vanishing_point(), width / height))


def _differs(camera: Camera, detector: Detector) -> bool:
    """Whether the horizon lies so far from the training camera's that the detector would miss part of the road."""
    trained = detector.info.birds_eye[0] if detector.info.birds_eye else detector.info.raw_camera
    if not (camera.mounting and trained and trained.mounting):
        return False
    return bool(abs(camera.mounting.vanishing_point()[1] - trained.mounting.vanishing_point()[1]) > _HORIZON_SLACK)


def _placed(trail: Trail, route: Route, range_error: float) -> SurveyedMarking:
    seen = trail.best[trail.label]
    near, far, left, right = seen.sighting.near, seen.sighting.far, seen.sighting.left, seen.sighting.right
    ahead, offset = (near + far) / 2, (left + right) / 2
    if left < -_HALF_LANE and right > _HALF_LANE:
        side = "across"
    else:
        side = "own lane" if abs(offset) < _HALF_LANE else "left" if offset < 0 else "right"
    errors = (
        GPS_ACCURACY,
        range_error * math.hypot(ahead, offset),
        _INTERPOLATION_ERROR * route.fix_spacing_at(seen.time),
    )
    return SurveyedMarking(
        trail.label,
        *route.place_seen_from(seen.travelled, offset, ahead),
        distance=seen.travelled + ahead,
        offset=offset,
        side=side,
        confidence=trail.confidence,
        accuracy=math.hypot(*errors),
        sightings=trail.looks,
        time=datetime.fromtimestamp(seen.time, UTC),
        picture=seen.sighting.picture,
    )

"""Goes through a drive's recordings: measures each one's camera, and follows its markings and lines."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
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
from roadmark.survey.inventory.lanes import Cells, LaneFollower
from roadmark.survey.inventory.markings import SurveyedMarking, without_far_twins, without_parts_of_areas
from roadmark.survey.inventory.pictures import Source
from roadmark.survey.inventory.sightings import Look, Sighting, Spotter
from roadmark.survey.inventory.tracking import Viewpoint, follow
from roadmark.survey.inventory.trail_check import TrailCheck


@dataclass
class Inventory:
    markings: list[SurveyedMarking] = field(default_factory=list)
    clips: list[TimedClip] = field(default_factory=list)  # those that were surveyed
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    cells: list[Cells] = field(default_factory=list)  # of each recording
    replays: list[tuple[TimedClip, Callable[[], Iterator[Look]]]] = field(default_factory=list)

    def looks(self) -> Iterator[tuple[TimedClip, Look]]:
        """Again, from the journal."""
        return ((clip, look) for clip, replay in self.replays for look in replay())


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
        self._journal = Journal(
            journal_folder,
            repr((detector.identity, detector.info.threshold, detector.info.decoder, self._given, course)),
        )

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
                how = "by where it turns, brakes and speeds up" if own.clock_error else "like that of another recording"
                self.inventory.notes.append(
                    f"The clock of {recording[0].video.path.name} is {abs(error):g} s "
                    f"{'behind' if error > 0 else 'ahead of'} the track's, {how}. That was put right."
                )
                return shifted, again
        if error_left := own.clock_error:
            raise RoadmarkError(
                f"{_name_of(recording)}: it turns, brakes and speeds up {abs(error_left):g} s "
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
        markings, check, lanes = [], TrailCheck(recording, info.whole_taxonomy), LaneFollower(self._route)
        looks = self._looks(recording, spotter, bool(measurement.scale), lanes, bar)
        for trail in follow(looks, {each.name: each.kind for each in info.whole_taxonomy}):
            check.add(trail)
            if trail.is_marking():
                markings.append(SurveyedMarking.of(trail, self._route))
        with naming(name):
            check.require_real_time(measurement, own)
        self.inventory.markings += without_parts_of_areas(without_far_twins(markings), info.taxonomy)
        self.inventory.cells.append(lanes.cells())
        self.inventory.clips += recording
        self.inventory.replays += [(clip, partial(self._journal.kept, clip, camera)) for clip in recording]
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
        self, recording: Recording, spotter: Spotter, has_scale: bool, lanes: LaneFollower, bar: tqdm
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
                        lanes.add(travelled, look)
                        source = Source(*clip.video.locate(look.seconds))
                        yield Viewpoint(time, travelled, step, has_scale, source, lanes.lane), look.sightings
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

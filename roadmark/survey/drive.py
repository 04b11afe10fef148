"""Surveys one drive."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.core.taxonomy import CEYMO, Taxonomy
from roadmark.io.files import PathLike, local_path, local_paths
from roadmark.io.outputs import exclusive_use
from roadmark.pipelines.inference.detector import Detector
from roadmark.retroreflection.calibration import Fit
from roadmark.survey.condition.corrections import Correction, correct_lines, notes_on_unmatched, read_corrections
from roadmark.survey.condition.lines import LineStretch, bad_stretches, settled, stretches_of
from roadmark.survey.condition.paint import corrected_markings, with_pictures
from roadmark.survey.condition.placing import place_readings
from roadmark.survey.condition.segments import (
    Criteria,
    PlacedReadings,
    Result,
    Segment,
    Stretch,
    segment_readings,
    stretches_to_repaint,
    suggest_interval,
)
from roadmark.survey.footage.coverage import WIDEST_STEP, Recording, thinly_filmed, unfilmed
from roadmark.survey.footage.sources import Footage
from roadmark.survey.gps.chainage import Chainage, parse_length
from roadmark.survey.gps.clocks import Clock
from roadmark.survey.gps.route import USUAL_MAX_GAP, Route
from roadmark.survey.gps.timed_track import TimedTrack
from roadmark.survey.inventory.lanes import CELL, Cells
from roadmark.survey.inventory.markings import SurveyedMarking
from roadmark.survey.inventory.surveyor import Inventory, take_inventory

log = logging.getLogger(__name__)

_JOURNAL = ".roadmark-journal"


@dataclass
class Survey:
    route: Route
    chainage: Chainage
    criteria: Criteria
    sources: dict[str, list[str]]  # the names of the track, video and readings
    segments: list[Segment] = field(default_factory=list)  # by side, then along the route
    repaint: list[Stretch] = field(default_factory=list)
    markings: list[SurveyedMarking] = field(default_factory=list)
    lines: list[LineStretch] = field(default_factory=list)  # by side, then along the route
    cells: Cells | None = None  # what the camera saw of each bit of road
    corrections: list[Correction] = field(default_factory=list)
    taxonomy: Taxonomy = CEYMO  # of the markings
    notes: list[str] = field(default_factory=list)  # what the reader of the results should know
    problems: list[str] = field(default_factory=list)  # clips that could not be read, with the cause


def survey_drive(
    gps: PathLike | None = None,
    out: PathLike = "survey",
    *,
    video: PathLike | None = None,
    start: datetime | str | None = None,
    detector: Detector | None = None,
    readings: PathLike | Sequence[PathLike] = (),
    sides: Sequence[str] = (),
    interval: str | float = 100,
    chainage: str | float = 0,
    decreasing: bool = False,
    min_ratio: float | None = None,
    min_rl: float | None = None,
    fit: Fit | None = None,
    uncertainty: float | None = None,
    min_readings: int | None = None,
    timezone: str | None = None,
    track_timezone: str | None = None,
    date_order: str | None = None,
    offset: float | None = None,
    max_gap: float = USUAL_MAX_GAP,
    corrections: PathLike | Sequence[PathLike] = (),
) -> Survey:
    """Places a drive's markings, lines and readings on its GPS track. `write_survey` then writes the results.

    Args:
        gps: By default, the track that `video` brings along.
        video: A file, a dashcam's card, or a folder of photos.
        out: The results' folder. What was seen in the video is kept in it, so that the same call resumes.
        start: The time of the video's first frame. By default, from its GPS or the first clip's name.
        sides: `left` or `right` for each file of `readings`.
        interval: The segments' length, in metres or as in `0.1mi`.
        chainage: At the track's first point; it falls from there if `decreasing`.
        min_ratio: The minimum to judge segments by, or `min_rl`, which needs a `fit` or readings with RL.
        uncertainty: Of the measurement, as a share, beside the scatter of a segment's readings.
        min_readings: The places with a reading that a segment needs: by default 3, or 1 for another instrument's RL.
        timezone: Of times that name none.
        track_timezone: Of the track's times, if they name none; by default `timezone`.
        date_order: `dmy`, `mdy` or `ymd`, for dates such as 05/06/2024.
        offset: Seconds to add to the recordings' times, to match the track's. By default, what the video shows.
        max_gap: The most seconds between two fixes that are bridged.
        corrections: Files that a report has saved, beside a `corrections.json` in `out`.
    """
    clock, problems, notes = Clock.parse(timezone, offset, track_timezone, date_order), list[str](), list[str]()
    tables = local_paths(readings)
    (step, step_in_miles), (first, first_in_miles) = parse_length(interval), parse_length(chainage)
    if decreasing and not first:
        raise RoadmarkError("--decreasing needs the --chainage that it falls from")
    numbering = Chainage(first, decreasing, step, step_in_miles or first_in_miles)
    sources = {kind: [local_path(path)] if path else [] for kind, path in (("track", gps), ("video", video))}
    sources["readings"] = tables
    placer = TimedTrack(local_path(gps), clock, max_gap) if gps else None
    footage = Footage(local_path(video), clock, problems, notes) if video else None
    if (placer := placer or (footage.track(max_gap) if footage else None)) is None:
        raise RoadmarkError("a survey needs --video with GPS of its own, or a --gps track")
    survey = Survey(
        placer.route,
        numbering,
        Criteria(min_ratio, min_rl, fit, uncertainty),
        {kind: [path.absolute().name for path in paths] for kind, paths in sources.items()},
        corrections=read_corrections(local_paths(corrections), [local_path(out)]),
        notes=notes,
        problems=problems,
    )
    if gaps := int(survey.route.gaps.sum()):
        unknown = survey.route.length - sum(end - start for start, end in survey.route.known_stretches)
        survey.notes.append(
            f"The track has {gaps} gap{'s' * (gaps > 1)}, where it leaps or has no fix for {max_gap:g} s. "
            f"Nothing is placed in a gap, and "
            f"chainage counts its straight length ({numbering.text(unknown)} in all)."
        )
    if legs := survey.route.leg_starts:
        event = "Another drive begins" if legs[0] in survey.route.restarts else "The vehicle turns back"
        survey.notes.append(
            f"{event} after {numbering.text(legs[0])}. From there, chainage is the "
            "distance driven and not the road's own, so find places by their coordinates."
        )
    if not tables and (min_ratio or min_rl):
        raise RoadmarkError("a minimum needs --readings to judge")
    if video is None and (local_path(out) / _JOURNAL).exists():
        log.warning("%s: this run has no --video, so its inventory is empty. Add it again; it is not read twice", out)
    _add_segments(survey, place_readings(placer, tables, sides, survey.criteria, survey.notes), min_readings)
    if footage:
        _add_inventory(survey, footage.recordings(placer, start), detector, local_path(out), offset is None)
    return survey


def _add_inventory(
    survey: Survey, recordings: Sequence[Recording], detector: Detector | None, out: Path, may_shift: bool
) -> None:
    """Says where there is no inventory, since such a road would pass for one without markings."""

    def listed(stretches: Sequence[tuple[float, float]]) -> str:
        spans = (" to ".join(survey.chainage.text(survey.chainage.at(end)) for end in ends) for ends in stretches)
        return first_few(list(spans), limit=10)

    detector = detector or Detector.load()
    with exclusive_use(out):
        inventory = take_inventory(recordings, survey.route, detector, out / _JOURNAL, may_shift)
        add_paint(survey, inventory)
    survey.taxonomy = detector.info.whole_taxonomy
    if not detector.info.decoder.abilities.lane_lines:
        survey.notes.append("This model knows no lane lines, so none are listed. The bundled one does.")
    survey.notes += inventory.notes
    survey.problems += inventory.problems
    if stretches := unfilmed(inventory.clips, survey.route):
        survey.notes.append(f"There is no video, and so no inventory, from {listed(stretches)}.")
    for clip in inventory.clips:
        if stretches := thinly_filmed(clip, survey.route):
            survey.problems.append(
                f"{clip.video.path}: its frames are too far apart, more than {WIDEST_STEP:g} m, from "
                f"{listed(stretches)}, so markings there may be missing. Record more frames a second"
            )


def add_paint(survey: Survey, inventory: Inventory) -> None:
    route = survey.route
    survey.markings = corrected_markings(inventory.markings, survey.corrections)
    survey.cells = cells = settled(Cells.joined(inventory.cells), route)
    correct_lines(survey.corrections, cells)
    survey.notes += notes_on_unmatched(survey.corrections, inventory.markings, cells)
    survey.lines = with_pictures(stretches_of(cells, route), inventory, route)
    survey.repaint = with_pictures(survey.repaint, inventory, route) + [
        Stretch(line.start, line.end, line.side, 0, None, None, line, line.picture, line.source)
        for line in bad_stretches(survey.lines)
    ]
    if blinded := float(cells.is_blinded.sum()) * CELL:
        survey.notes.append(f"Night, rain or glare leave the wear of {survey.chainage.text(blinded)} of road unknown.")


def _add_segments(survey: Survey, lines: list[PlacedReadings], min_readings: int | None) -> None:
    # A retroreflectometer's row is often a mean over a whole segment already.
    has_ratios = not any((line.is_read & np.isnan(line.ratios)).any() for line in lines)
    least = min_readings if min_readings is not None else 3 if has_ratios else 1
    survey.criteria = replace(survey.criteria, has_ratios=has_ratios, min_readings=least)
    criteria, chainage = survey.criteria, survey.chainage
    if criteria.uses_rl_column and not any(np.isfinite(line.rls).any() for line in lines):
        raise RoadmarkError("the readings have no RL, so --min_rl needs a --calibration; or judge by --min_ratio")
    for line in lines or [PlacedReadings("", *np.empty((3, 0)))]:
        survey.segments += segment_readings(line, survey.route, chainage, criteria)
    survey.repaint = stretches_to_repaint(survey.segments)
    if doubtful := [each for each in survey.segments if each.result == Result.INCONCLUSIVE and criteria.is_below(each)]:
        starts = first_few([chainage.text(chainage.at(each.start)) for each in doubtful], limit=10)
        survey.notes.append(f"Also measure the inconclusive segments whose mean is below the minimum, from {starts}.")
    if criteria.uses_rl_column and any((np.isnan(line.rls) & np.isfinite(line.ratios)).any() for line in lines):
        survey.notes.append(
            "Some readings have no RL and may be the worst. Pass --calibration to judge their segments."
        )
    if lines and all(segment.result == Result.NO_DATA for segment in survey.segments):
        usable, frames = sum(line.is_read.sum() for line in lines), sum(len(line.ratios) for line in lines)
        survey.notes.append(f"No segment has enough readings: {usable:,} of {frames:,} frames are ok and have a ratio.")
    if longer := suggest_interval(lines, chainage, criteria.min_readings):
        option = chainage.text(longer).replace(" ", "").replace(",", "").removesuffix("m")
        survey.notes.append(
            f"Readings are too sparse for segments of {chainage.text(chainage.interval)}. Try --interval {option}."
        )

"""From what the user gave to a track, and the recordings on its clock."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from roadmark.core.errors import RoadmarkError, naming
from roadmark.io.times import parse_time
from roadmark.survey.footage import photos
from roadmark.survey.footage.coverage import Recording, on_route
from roadmark.survey.footage.names import time_readings
from roadmark.survey.footage.own_track import OwnTrack
from roadmark.survey.footage.timeline import Card, Clip, by_camera_clock, in_recordings
from roadmark.survey.gps.clocks import Clock
from roadmark.survey.gps.formats.log import Log
from roadmark.survey.gps.timed_track import TimedTrack
from roadmark.survey.gps.tracks import usable


class Footage:
    """A video, a card or a folder of photos."""

    def __init__(self, source: Path, clock: Clock, problems: list[str], notes: list[str]) -> None:
        self._source, self._clock, self._problems, self._notes = source, clock, problems, notes
        self._photos = photos.read_photos(source, problems) if photos.holds_photos(source) else []
        self._card = None if self._photos else Card.find(source, problems, notes)
        self._own: OwnTrack | None = None
        self._gave_track = False

    def track(self, max_gap: float) -> TimedTrack:
        """The one in its own files."""
        self._gave_track = True
        if self._card is None:
            with naming(self._source):
                log = usable(photos.track_of(self._photos, self._clock.zone, self._problems), self._source)
            return TimedTrack(self._source, self._clock, max_gap, log)
        self._own = OwnTrack.of(self._card, self._problems, self._notes)
        if not self._own.logs:
            advice = f"{self._source}: no clip has a track of its own, so give one with --gps"
            raise RoadmarkError("\n  ".join([advice, *self._problems[:3]]))
        return TimedTrack(self._source, self._clock, max_gap, Log.joined(list(self._own.logs.values())))

    def recordings(self, track: TimedTrack, start: datetime | str | None) -> list[Recording]:
        with naming("--start"):
            begins = parse_time(start, track.date_hints) if isinstance(start, str) else start
        if self._card is None:
            with naming(self._source):
                clips = [Clip(*each) for each in photos.in_series(self._photos, self._clock.zone, self._problems)]
            clips = [replace(clip, start=begins + (clip.start - clips[0].start)) for clip in clips] if begins else clips
            is_on_track = self._gave_track and not begins
            return on_route([[clip] for clip in clips], track, self._source, is_on_track)
        if not begins and (clips := self._by_satellites(self._card)):
            return on_route(in_recordings(clips), track, self._source, self._gave_track)
        clips = by_camera_clock(self._card, begins, self._problems, self._notes)
        placed = [clip for clip in clips if self._own is None or clip.path in self._own.logs]
        return on_route(in_recordings(placed or clips), track, self._source)

    def _by_satellites(self, card: Card) -> list[Clip]:
        """Beside a separate track they serve only where the names hold no times, as a GoPro's do not."""
        if self._own:
            return self._own.clips
        if any(time_readings(card.paths)):
            return []
        problems, notes = list[str](), list[str]()
        if clips := OwnTrack.of(card, problems, notes).clips:
            self._problems += problems
            self._notes += notes
        return clips

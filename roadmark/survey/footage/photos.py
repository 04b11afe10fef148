"""Photos that a phone or a camera took along a drive, which stand in for video, and their track."""

import math
import struct
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from roadmark.core.errors import RoadmarkError, first_few, naming
from roadmark.core.markings import Size
from roadmark.core.progress import map_collecting
from roadmark.io.files import list_files
from roadmark.io.images import IMAGE_SUFFIXES, UNREAD_IMAGE_SUFFIXES, Frame, Needed, read_frame
from roadmark.io.jobs import find_inputs
from roadmark.io.outputs import without_own_results
from roadmark.io.video import UNREAD_VIDEOS, VIDEO_SUFFIXES
from roadmark.io.video.reading import Wanted
from roadmark.survey.gps.clocks import clock_seconds, from_local
from roadmark.survey.gps.formats.log import Log, is_diluted, is_inaccurate

_LONGEST_PAUSE = 120.0  # seconds within a series. A camera that fires by distance waits out a red light
_ZONE_STEP, _WIDEST_ZONE = 900, 15 * 3600  # seconds
_TURNED = range(5, 9)  # the EXIF orientations that swap width and height


@dataclass(frozen=True)
class Photo:
    path: Path
    time: datetime
    size: Size
    place: tuple[float, float]  # latitude and longitude, or NaN
    errors: tuple[float, float]  # in metres and as a dilution, or NaN


@dataclass(frozen=True)
class PhotoFrame:
    seconds: float
    _path: Path
    _damaged: dict[Path, None]

    def read(self, at_least: Needed = None) -> Frame:
        """A damaged photo is noted and comes back blank, so that the rest of its series is still surveyed."""
        try:
            return read_frame(self._path, at_least)
        except RoadmarkError:
            self._damaged[self._path] = None
            return Frame(np.zeros((270, 480, 3), np.uint8), (480, 270))


class PhotoSeries:
    """Photos without a break. It has what a survey needs of a `Video`."""

    def __init__(self, photos: Sequence[Photo], times: Sequence[float]) -> None:
        self.path, self.stored_size, self.files = photos[0].path, photos[0].size, [photo.path for photo in photos]
        self.frame_rate = 1 / float(np.median(np.diff(times)))
        self._moments = [time - times[0] for time in times]
        self.seconds = self._moments[-1] + 1 / self.frame_rate
        self._damaged: dict[Path, None] = {}

    def locate(self, seconds: float) -> tuple[str, float]:
        return self.files[bisect_left(self._moments, seconds - 1e-4)].name, 0

    def interval_at(self, seconds: Any) -> Any:
        after = np.searchsorted(self._moments, seconds, "right").clip(1, len(self._moments) - 1)
        return np.diff(self._moments)[after - 1]

    def frames(self, wanted: Wanted | None = None, start: float = 0.0) -> Iterator[PhotoFrame]:
        for path, (begin, end) in zip(self.files, pairwise([*self._moments, self.seconds]), strict=True):
            if begin >= start and (wanted is None or wanted(begin, end)):
                yield PhotoFrame(begin, path, self._damaged)

    def bursts(self, moments: Sequence[float], seconds: float) -> Iterator[list[PhotoFrame]]:
        for moment in moments:
            if indices := range(bisect_left(self._moments, moment), bisect_left(self._moments, moment + seconds)):
                burst = [PhotoFrame(self._moments[index], self.files[index], self._damaged) for index in indices]
                if all(frame.read((1, 1)).size == self.stored_size for frame in burst):
                    yield burst

    def require_whole(self) -> None:
        if self._damaged:
            raise RoadmarkError(f"{first_few(list(self._damaged))}: cut off or damaged; the other photos were used")


def holds_photos(source: Path) -> bool:
    """A dashcam's card has snapshots too, so video comes first."""
    suffixes = {path.suffix.lower() for path in without_own_results(list_files(source, []))}
    return bool(suffixes & (IMAGE_SUFFIXES | UNREAD_IMAGE_SUFFIXES)) and not suffixes & {
        *VIDEO_SUFFIXES,
        *UNREAD_VIDEOS,
    }


def read_photos(source: Path, problems: list[str]) -> list[Photo]:
    """In the order in which they were taken."""
    unread = dict.fromkeys(UNREAD_IMAGE_SUFFIXES, "export it as JPEG, with its location")
    paths = find_inputs(source, "photos", IMAGE_SUFFIXES, unread, problems)
    photos = list(map_collecting(_read_photo, paths, "Reading photos", problems))
    if len(photos) < 2:
        raise RoadmarkError("\n  ".join([f"{source}: a survey needs a series of photos with times", *problems[:3]]))
    # A photo that was taken before the first fix lacks the zone that the satellites gave the others.
    zone = next((photo.time.tzinfo for photo in photos if photo.time.tzinfo), None)
    zoned = (replace(photo, time=photo.time.replace(tzinfo=photo.time.tzinfo or zone)) for photo in photos)
    return sorted(zoned, key=lambda photo: photo.time)


def times_of(photos: Sequence[Photo], zone: tzinfo | None = None) -> np.ndarray:
    """In Unix seconds. Photos that share a time, as whole seconds make them, are spread over that second."""
    times = from_local(clock_seconds([photo.time for photo in photos]), None if photos[0].time.tzinfo else zone)
    distinct, first, group, counts = np.unique(times, return_index=True, return_inverse=True, return_counts=True)
    room = np.minimum(1, np.diff(distinct, append=np.inf))
    return np.asarray(times + (np.arange(len(times)) - first[group]) * (room / counts)[group])


def track_of(photos: Sequence[Photo], zone: tzinfo | None, problems: list[str]) -> Log:
    (latitudes, longitudes), (metres, dilutions) = np.transpose([(p.place, p.errors) for p in photos], (1, 2, 0))
    if len(unplaced := np.flatnonzero(np.isnan(latitudes)).tolist()) > len(photos) - 2:
        raise RoadmarkError(f"{photos[0].path.parent}: its photos hold no positions, so give a track with --gps")
    poor = is_inaccurate(metres) | is_diluted(dilutions)
    times = times_of(photos, zone)
    if outside := [photos[index].path for index in unplaced if not _lies_among(times[index], times[latitudes < 91])]:
        problems.append(f"{first_few(outside)}: no position, and none to be had from photos before and after")
    return Log(times, latitudes, longitudes, poor)


def in_series(photos: Sequence[Photo], zone: tzinfo | None, problems: list[str]) -> list[tuple[PhotoSeries, datetime]]:
    """Each with its start. That has no zone if the photos name none and no `zone` is given."""
    times, series = times_of(photos, zone).tolist(), []
    breaks = [
        index
        for index in range(1, len(photos))
        if times[index] - times[index - 1] > _LONGEST_PAUSE or photos[index].size != photos[index - 1].size
    ]
    for first, end in pairwise([0, *breaks, len(photos)]):
        if end - first == 1:
            problems.append(f"{photos[first].path}: belongs to no series, by its time or its size")
            continue
        start = datetime.fromtimestamp(times[first], UTC)
        is_bare = not (photos[0].time.tzinfo or zone)
        series.append(
            (PhotoSeries(photos[first:end], times[first:end]), start.replace(tzinfo=None) if is_bare else start)
        )
    if not series:
        raise RoadmarkError("\n  ".join(problems))
    return series


def _lies_among(time: float, others: np.ndarray) -> bool:
    return bool(others[0] < time < others[-1])


def _read_photo(path: Path) -> Photo:
    with naming(path):
        try:
            with Image.open(path) as image:
                exif, size = image.getexif(), image.size
                camera, gps = exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)
        except (OSError, SyntaxError, struct.error, Image.DecompressionBombError) as error:
            raise ValueError("damaged, or not an image") from error
        errors = _number(gps.get(GPS.GPSHPositioningError)), _number(gps.get(GPS.GPSDOP))
        size = size[::-1] if exif.get(Base.Orientation) in _TURNED else size
        return Photo(path, _time_of(camera, gps), size, _place_of(gps), errors)


def _time_of(camera: dict[int, Any], gps: dict[int, Any]) -> datetime:
    """The camera's clock times the photo. The satellites' is that of the last fix, and so gives only the zone."""
    by_satellites = None
    with suppress(KeyError, ValueError, TypeError):
        day = datetime.strptime(gps[GPS.GPSDateStamp], "%Y:%m:%d").replace(tzinfo=UTC)
        by_satellites = day + timedelta(seconds=3600 * _sexagesimal(gps[GPS.GPSTimeStamp]))
    text, fraction, zone = (
        str(camera.get(tag, "")).strip("\0 :")
        for tag in (Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal)
    )
    try:
        time = datetime.fromisoformat(f"{text.replace(':', '-', 2)}.{fraction or 0}{zone}")
    except ValueError:
        if by_satellites is None:
            raise ValueError("its EXIF does not say when it was taken") from None
        return by_satellites
    if time.tzinfo or by_satellites is None:
        return time
    ahead = round((time.replace(tzinfo=UTC) - by_satellites).total_seconds() / _ZONE_STEP) * _ZONE_STEP
    return time.replace(tzinfo=timezone(timedelta(seconds=ahead))) if abs(ahead) < _WIDEST_ZONE else by_satellites


def _place_of(gps: dict[int, Any]) -> tuple[float, float]:
    with suppress(KeyError, ValueError, TypeError):
        latitude = _sexagesimal(gps[GPS.GPSLatitude]) * {"N": 1, "S": -1}[gps[GPS.GPSLatitudeRef]]
        longitude = _sexagesimal(gps[GPS.GPSLongitude]) * {"E": 1, "W": -1}[gps[GPS.GPSLongitudeRef]]
        if abs(latitude) + abs(longitude) > 0 and gps.get(GPS.GPSStatus) != "V":
            return latitude, longitude
    return math.nan, math.nan


def _sexagesimal(parts: Sequence[Any]) -> float:
    return sum(float(part) / 60**index for index, part in enumerate(parts))


def _number(value: Any) -> float:
    with suppress(TypeError, ValueError):
        return float(value)
    return math.nan

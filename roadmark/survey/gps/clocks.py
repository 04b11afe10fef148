"""What the user has said about the clocks, and times on those clocks as Unix seconds."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

import numpy as np

from roadmark.core.errors import RoadmarkError, naming
from roadmark.io.times import DATE_ORDERS, parse_zone
from roadmark.survey.gps.fixes import Values

_EPOCH = datetime(1970, 1, 1)
_QUARTER = 900  # seconds; clocks change only on the quarter hour


@dataclass(frozen=True)
class Clock:
    zone: tzinfo | None = None  # of the times that name none
    offset: float | None = None  # seconds to add to the recording's times
    track_zone: tzinfo | None = None  # of the track's times, if they name none and are not in `zone`
    date_order: str | None = None

    @classmethod
    def parse(
        cls, zone: str | None, offset: float | None, track_zone: str | None = None, date_order: str | None = None
    ) -> "Clock":
        if date_order not in (None, *DATE_ORDERS):
            raise RoadmarkError(f"--date_order: {date_order!r} is not one of {', '.join(DATE_ORDERS)}")
        return cls(_zone("--timezone", zone), offset, _zone("--track_timezone", track_zone), date_order)


def clock_seconds(times: Sequence[datetime | None]) -> Values:
    """Unix seconds, as though a time that names no zone were UTC. NaN for none."""
    return np.array(
        [np.nan if not time else time.timestamp() if time.tzinfo else (time - _EPOCH).total_seconds() for time in times]
    )


def from_local(seconds: Values, zone: tzinfo | None) -> Values:
    """`clock_seconds` of that zone as true Unix seconds. In the hour that autumn repeats, their order decides."""
    if zone is None or not seconds.size:
        return seconds
    quarters, quarter_of = np.unique(seconds // _QUARTER, return_inverse=True)
    clocks = [_EPOCH + timedelta(seconds=quarter * _QUARTER) for quarter in quarters.tolist()]
    summer, winter = (clock_seconds([clock.replace(tzinfo=zone, fold=fold) for clock in clocks]) for fold in (0, 1))
    is_repeated = (winter > summer)[quarter_of]
    has_gone_back = np.cumsum((np.diff(seconds, prepend=seconds[0]) < -_QUARTER) & is_repeated) > 0
    if is_repeated.all() and not has_gone_back.any():
        raise ValueError(f"its times lie in the hour that {zone} has twice that night; give the zone as in +02:00")
    is_second = is_repeated & (has_gone_back if has_gone_back.any() else is_repeated[0])
    return np.asarray(np.where(is_second, winter[quarter_of], summer[quarter_of]) + seconds % _QUARTER)


def _zone(option: str, text: str | None) -> tzinfo | None:
    with naming(option):
        return None if text is None else parse_zone(text)

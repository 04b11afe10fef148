"""What every format is read into, and what counts as a poor fix in all of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from roadmark.survey.gps.fixes import Values

_POOR_WORDS = re.compile(
    r"network|nlp|cell.*|wi-?fi|wlan|lbs|none|no[ _]?fix|invalid|void|v|false|estimated.*|dead[ _]?reckoning|dr|manual"
)
# A fix is poor if it is this many times worse than the log's usual one, but always or never beyond these bounds.
_WORSE, _METRES, _HDOP = 4, (20, 50), (5, 20)


@dataclass(frozen=True, eq=False)
class Log:
    """Points in the file's order. A value that the file lacks is NaN."""

    times: Values  # Unix seconds; unless it `names_zone`, as though its clock showed UTC
    latitudes: Values
    longitudes: Values
    poor: Values  # whether the fix says so
    names_zone: bool = True
    dropped_times: Values = field(default_factory=lambda: np.empty(0))  # of poor fixes that were left out

    @classmethod
    def joined(cls, logs: Sequence["Log"]) -> "Log":
        columns = zip(*((log.times, log.latitudes, log.longitudes, log.poor) for log in logs), strict=True)
        times, latitudes, longitudes, poor = map(np.concatenate, columns)
        dropped = np.concatenate([log.dropped_times for log in logs])
        return cls(times, latitudes, longitudes, poor, all(log.names_zone for log in logs), dropped)

    def only(self, points: Values) -> "Log":
        return Log(
            self.times[points], self.latitudes[points], self.longitudes[points], self.poor[points], self.names_zone
        )


def says_poor(words: Sequence[str]) -> Values:
    """From a fix's source or kind, such as `network` or `No fix`."""
    poor = {word for word in set(words) if _POOR_WORDS.fullmatch(word.strip().lower())}
    return np.array([word in poor for word in words], bool) if poor else np.zeros(len(words), bool)


def is_inaccurate(metres: Values) -> Values:
    return _stands_out(metres, _METRES) | (metres < 0) & (metres > 0).any()  # so an iPhone says that it has no fix


def is_diluted(hdops: Values) -> Values:
    """OsmAnd and Locus write metres as HDOP. A true one is seldom as much as 3 throughout."""
    return hdops > _HDOP[1] if _usual(hdops) >= 3 else _stands_out(hdops, _HDOP)


def _stands_out(errors: Values, bounds: tuple[int, int]) -> Values:
    return np.asarray(errors > np.clip(_WORSE * _usual(errors), *bounds))


def _usual(errors: Values) -> float:
    stated = errors[errors > 0]
    return float(np.percentile(stated, 25)) if stated.size else 0

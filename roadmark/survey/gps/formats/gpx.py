"""GPX, and Garmin's TCX, which holds the same under other names."""

import logging
import re
from array import array
from pathlib import Path
from typing import Any

import numpy as np
from lxml import etree

from roadmark.io.cells import CellError
from roadmark.io.numbers import parse_numbers
from roadmark.io.times import parse_times
from roadmark.survey.gps.clocks import clock_seconds
from roadmark.survey.gps.formats.log import Log, is_diluted, is_inaccurate, says_poor

log = logging.getLogger(__name__)


def _tags(*names: str) -> list[str]:
    return [f"{{*}}{name}" for name in names]


_POINTS, _PARENTS = _tags("trkpt", "Trackpoint", "rtept"), _tags("trkseg", "Track", "rte")
_FIELDS = {
    "time": _tags("time", "Time"),
    "lat": _tags("LatitudeDegrees"),
    "lon": _tags("LongitudeDegrees"),
    "accuracy": _tags("accuracy", "accuracy_horizontal", "horizontalAccuracy", "hAcc", "hacc"),
    **{name: _tags(name) for name in ("hdop", "src", "fix")},
}
_BYTES_AT_ONCE = 200_000


def recognises(path: Path, content: bytes) -> bool:
    head = content[:4000].replace(b"\0", b"")
    return path.suffix.lower() in (".gpx", ".tcx") or bool(re.search(rb"<(\w+:)?(gpx|TrainingCenterDatabase)\b", head))


def read(path: Path) -> Log:
    """The track's points, or the route's if there are none. A piece at a time, since a whole tree takes gigabytes."""
    parser = etree.XMLPullParser(
        ["start"],
        tag=_tags("gpx", "TrainingCenterDatabase"),
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
    )
    points, root = _Points(), None
    with path.open("rb") as file:
        piece = re.sub(rb"^(\xef\xbb\xbf)?\s+(?=<)", b"", file.read(_BYTES_AT_ONCE))
        is_utf16 = b"\0" in piece[:4]
        try:
            while piece:
                parser.feed(piece if is_utf16 else piece.replace(b"\0", b""))  # a power cut leaves zeros on a card
                root = next((element for _, element in parser.read_events()), root)
                if root is not None:
                    if root.getroottree().docinfo.doctype:
                        raise ValueError("it has a DTD, which GPX never needs and which is not read")
                    points.take_from(root, is_whole=False)
                piece = file.read(_BYTES_AT_ONCE)
        except etree.XMLSyntaxError as error:
            raise ValueError(f"not valid GPX ({error})") from error
        file.seek(max(0, file.tell() - 100))
        is_closed = re.search(rb"</(gpx|TrainingCenterDatabase)>", file.read())
    try:
        points.take_from(parser.close(), is_whole=True)
    except etree.XMLSyntaxError as error:
        if root is not None and error.code == etree.ErrorTypes.NS_ERR_UNDEFINED_NAMESPACE and is_closed:
            points.take_from(root, is_whole=True)  # some apps do not declare their extensions
        elif points.is_route and not is_closed:
            log.warning("%s: cut off after %d points, as when a logger loses power", path, len(points.is_route))
        else:
            raise ValueError(f"cut off, or not valid GPX ({error})") from error
    return points.as_log()


class _Points:
    def __init__(self) -> None:
        self.is_route, self._said_poor = array("b"), array("b")
        self._numbers = {name: array("d") for name in ("time", "lat", "lon", "accuracy", "hdop")}

    def take_from(self, root: Any, is_whole: bool) -> None:
        """Empties the tree of the points that the parser has finished."""
        for waypoint in root.findall("{*}wpt")[:-1]:
            root.remove(waypoint)
        parents = list(root.iter(*_PARENTS))
        for parent in parents:
            is_open = parent is parents[-1] and not is_whole
            self._take(parent, len(parent) - is_open)
            del parent[: len(parent) - is_open]
            if not is_open:
                parent.getparent().remove(parent)

    def _take(self, parent: Any, count: int) -> None:
        """Of its first `count` children."""
        unfinished = parent[max(count, 0) :]
        points = [point for point in parent.iterchildren(*_POINTS) if point not in unfinished]

        def field(name: str) -> list[str]:
            tags = _FIELDS[name]
            if name in ("lat", "lon") and not parent.tag.endswith("Track"):
                return [point.get(name, "") for point in points]
            texts = [(element.text or "").strip() for element in parent.iter(*tags)]
            found = len(texts) - sum(1 for point in unfinished for _ in point.iter(*tags))
            if found in (0, len(points)):  # which is much faster than asking each point
                return texts[:found] or [""] * len(points)
            return [next((each.text or "" for each in point.iter(*tags)), "").strip() for point in points]

        for name, numbers in self._numbers.items():
            cells = field(name)
            try:
                values = clock_seconds(parse_times(cells)) if name == "time" else parse_numbers(cells, ".,")
            except CellError as error:
                line = points[error.index].sourceline
                raise ValueError(f"line {line}: {name} is {cells[error.index][:60]!r}, {error}") from error
            numbers.frombytes(values.tobytes())
        self._said_poor.frombytes((says_poor(field("src")) | says_poor(field("fix"))).tobytes())
        self.is_route.extend([parent.tag.endswith("rte")] * len(points))

    def as_log(self) -> Log:
        times, latitudes, longitudes, accuracies, hdops = map(np.array, self._numbers.values())
        poor = np.array(self._said_poor, bool) | is_inaccurate(accuracies) | is_diluted(hdops)
        is_route = np.array(self.is_route, bool)
        return Log(times, latitudes, longitudes, poor).only(is_route == is_route.all())  # GPX is in UTC

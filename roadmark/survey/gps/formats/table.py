"""A logger's CSV file, or a spreadsheet's."""

import re
from pathlib import Path

import numpy as np

from roadmark.io.cells import CellError, Titles
from roadmark.io.numbers import parse_numbers
from roadmark.io.tables import TIME_TITLES, Table
from roadmark.io.times import DateHints
from roadmark.survey.gps.clocks import clock_seconds
from roadmark.survey.gps.coordinates import COORDINATE_TITLES, read_coordinates
from roadmark.survey.gps.fixes import Values
from roadmark.survey.gps.formats.log import Log, is_diluted, is_inaccurate, says_poor

_GPS = "(gps_?|gnss_|location_|position_)?"
_QUALITY_TITLES: Titles = {
    "accuracy": [f"{_GPS}((horizontal_?|h_?|hor_)?accuracy|h_?acc|eph|e?hpe)(_m|_meters|_metres|_horizontal)?"],
    "hdop": [f"{_GPS}(h_?dop|horizontal_dilution.*|coordinate_precision)"],
    "source": [f"{_GPS}(provider|source|src|type)"],
    "fix": [f"{_GPS}(fix(_?(type|mode|status|quality))?|quality|valid|validity|is_valid|status|mode)"],
    "tag": ["tag"],
}
_METRES_IN = {"mm": 0.001, "cm": 0.01, "ft": 0.3048, "feet": 0.3048}


def read(path: Path, date_order: str | None) -> Log:
    table = Table(path, ["latitude", "longitude"], {**TIME_TITLES, **COORDINATE_TITLES, **_QUALITY_TITLES})
    latitudes, longitudes = read_coordinates(table)
    if not table.candidates("time"):
        raise ValueError("no column is titled time, and without times a recording cannot be placed on it")
    # Columbus and Visiontac loggers, whose header begins INDEX,TAG, write 240517.
    is_columbus = table.candidates("tag") == [[1]] and "N/S" in "".join(table.titles)
    times = table.times(DateHints("ymd" if is_columbus else date_order))
    names_zone = all(time.tzinfo for time in times if time)
    return Log(clock_seconds(times), latitudes, longitudes, _poor(table), names_zone)


def _poor(table: Table) -> Values:
    poor = np.zeros(len(table), bool)
    for name in ("accuracy", "hdop", "source", "fix"):
        for column in (column for rank in table.candidates(name) for column in rank):
            cells, title = table.cells(column), table.titles[column].lower()
            if name in ("source", "fix"):  # None is how some programs leave a cell empty
                poor |= says_poor(cells if "fix" in title else [cell * (cell != "None") for cell in cells])
            if name == "fix" and re.search("fix|quality|valid", title):
                # 0 is no fix in every numbering, unless the column is not in use. GGA's quality has two more.
                codes = {"0", "0.0", "-1", *(("6", "7") if "quality" in title else ())}
                is_code = np.array([cell in codes for cell in cells], bool)
                poor |= is_code & ~is_code.all()
            elif name in ("accuracy", "hdop"):
                try:
                    errors = parse_numbers(cells, ".,")
                except CellError:  # such as high and low
                    continue
                unit = next((_METRES_IN[word] for word in re.findall("[a-z]+", title) if word in _METRES_IN), 1)
                poor |= is_diluted(errors) if name == "hdop" else is_inaccurate(errors * unit)
    return poor

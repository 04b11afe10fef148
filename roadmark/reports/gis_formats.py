"""Tables of features as GeoJSON and KML."""

import html
import io
from collections.abc import Mapping
from typing import Any

from lxml import etree
from lxml.builder import ElementMaker

from roadmark.io.files import json_bytes
from roadmark.reports.survey_tables import Feature, Position, Table

# Blue and orange stay apart for readers who confuse red and green.
RESULT_COLOURS = {
    "pass": "#1b78b4",
    "fail": "#d7301f",
    "inconclusive": "#f2b01e",
    "measured": "#5e3c99",
    "no data": "#a9b0ba",
}
_KML = "http://www.opengis.net/kml/2.2"
_E = ElementMaker()  # its elements take the namespace from the document that they are written into


def geojson(table: Table) -> bytes:
    features = [
        {"type": "Feature", "geometry": _geometry(each), "properties": each.properties} for each in table.features
    ]
    return json_bytes({"type": "FeatureCollection", "features": features})


def kml(tables: Mapping[str, Table]) -> bytes:
    # Viewers show a balloon as HTML. Only the escaped description goes in it, and not the name.
    styles = [
        _E.Style(
            _E.LineStyle(_E.color(f"ff{colour[5:7]}{colour[3:5]}{colour[1:3]}"), _E.width("5")),
            _E.BalloonStyle(_E.text("$[description]")),
            id=result.replace(" ", "_"),
        )
        for result, colour in RESULT_COLOURS.items()
    ]
    # A placemark at a time, since the whole tree would take ten times the file's size.
    with etree.xmlfile(content := io.BytesIO(), encoding="UTF-8") as file:
        file.write_declaration()
        with file.element("kml", xmlns=_KML), file.element("Document"):
            file.write(_E.name("Road marking survey"), *styles)
            for name, table in tables.items():
                with file.element("Folder"):
                    file.write(_E.name(name))
                    for feature in table.features:
                        file.write(_placemark(feature))
    return content.getvalue()


def _geometry(feature: Feature) -> dict[str, Any] | None:
    if feature.point:
        return {"type": "Point", "coordinates": feature.point}
    if not feature.lines:
        return None
    if len(feature.lines) > 1:
        return {"type": "MultiLineString", "coordinates": feature.lines}
    return {"type": "LineString", "coordinates": feature.lines[0]}


def _placemark(feature: Feature) -> Any:
    def coordinates(positions: list[Position]) -> Any:
        return _E.coordinates(" ".join(f"{longitude:.7f},{latitude:.7f}" for longitude, latitude in positions))

    values = {
        name: "".join(filter(str.isprintable, value)) if isinstance(value, str) else str(value)  # XML has no controls
        for name, value in feature.properties.items()
        if value is not None
    }
    title = values.pop("name", None) or f"{values['start_m']} to {values['end_m']} m"
    shapes = [_E.LineString(_E.tessellate("1"), coordinates(line)) for line in feature.lines or []]
    shapes += [_E.Point(coordinates([feature.point]))] if feature.point else []
    return _E.Placemark(
        _E.name(title),
        _E.description("<br>".join(html.escape(f"{name}: {value}") for name, value in values.items())),
        _E.styleUrl("#" + values.get("result", "measured" if feature.point else "fail").replace(" ", "_")),
        _E.ExtendedData(*(_E.Data(_E.value(value), name=name) for name, value in values.items())),
        *(shapes if len(shapes) < 2 else [_E.MultiGeometry(*shapes)]),
    )

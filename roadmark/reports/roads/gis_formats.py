"""Tables of features as GeoJSON, KML and GeoPackage."""

import html
import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from lxml import etree
from lxml.builder import ElementMaker
from numpy.typing import NDArray

from roadmark.core.errors import WriteError
from roadmark.io.files import json_bytes
from roadmark.reports.roads.features import Feature, Position, Table

# Blue and orange stay apart for readers who confuse red and green.
COLOURS = {
    **dict.fromkeys(["pass", "sound"], "#1b78b4"),
    **dict.fromkeys(["inconclusive", "worn"], "#f2b01e"),
    **dict.fromkeys(["fail", "bad"], "#d7301f"),
    "measured": "#5e3c99",
    **dict.fromkeys(["no data", "unknown"], "#a9b0ba"),
    "gone": "#1d2430",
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
        for result, colour in COLOURS.items()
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


def write_geopackage(path: Path, tables: Mapping[str, Table]) -> None:
    """A layer for each table, of points or of lines."""
    import pyogrio

    for name, table in tables.items():
        has_points = "latitude" in table.columns
        shapes = [
            shapely.Point(each.point) if has_points else shapely.MultiLineString(each.lines) for each in table.features
        ]
        values = [[each.properties[column] for each in table.features] for column in table.columns]
        try:
            pyogrio.raw.write(
                *(
                    path,
                    shapely.to_wkb(np.array(shapes, object)),
                    list(map(_typed, table.columns, values)),
                    table.columns,
                ),
                layer=name,
                driver="GPKG",
                geometry_type="Point" if has_points else "MultiLineString",
                crs="EPSG:4326",
                dataset_options={"VERSION": "1.2"},  # newer ones make older QGIS warn
            )
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise WriteError(f"{path.name}: cannot be written ({error})") from error


def _typed(name: str, values: list[Any]) -> NDArray[Any]:
    """By the column's name where it has no values, so that a layer's fields are the same in every register."""
    if name in ("id", "rank", "passes", "count"):
        return np.array(values, np.int64)
    is_number = re.search(r"(_m|_m2|_s|itude)$|^(wear|confidence|sightings|lane|rate|cost)$", name)
    if is_number and not any(isinstance(value, str | list | dict) for value in values):
        return np.array(values, float)
    return np.array([None if each is None else str(each).encode(errors="replace").decode() for each in values], object)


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
    style = values.get("result") or values.get("condition") or ("fail" if "rank" in values else "unknown")
    shapes = [_E.LineString(_E.tessellate("1"), coordinates(line)) for line in feature.lines or []]
    shapes += [_E.Point(coordinates([feature.point]))] if feature.point else []
    return _E.Placemark(
        _E.name(title),
        _E.description("<br>".join(html.escape(f"{name}: {value}") for name, value in values.items())),
        _E.styleUrl("#" + style.replace(" ", "_")),
        _E.ExtendedData(*(_E.Data(_E.value(value), name=name) for name, value in values.items())),
        *(shapes if len(shapes) < 2 else [_E.MultiGeometry(*shapes)]),
    )

"""Reads a road network's GIS file."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from pyproj import Transformer
from pyproj.exceptions import ProjError

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.survey.gps.fixes import Values

# Each format's first bytes. GDAL goes by content, and some of its other formats name addresses to fetch.
_FORMATS = {".gpkg": b"SQLite format 3", ".shp": b"\0\0\x27\x0a", ".geojson": b"", ".json": b""}


@dataclass(frozen=True)
class Network:
    shapes: Values  # lines, in longitude and latitude
    columns: dict[str, Values]


def read_network(path: Path, layer: str | None) -> Network:
    import pyogrio

    if (suffix := path.suffix.lower()) not in _FORMATS or not path.is_file():
        raise RoadmarkError(f"{path}: the roads must be a GeoPackage, a Shapefile (.shp) or GeoJSON")
    with path.open("rb") as file:
        if not file.read(16).startswith(_FORMATS[suffix]):
            raise RoadmarkError(f"{path}: damaged, or not what its name says")
    source = f"GeoJSON:{path}" if "json" in suffix else str(path)
    try:
        layer = _layer_of_lines(path, pyogrio.list_layers(source), layer)
        about, _, encoded, values = pyogrio.raw.read(source, layer=layer, force_2d=True)
        shapes = shapely.from_wkb(encoded, on_invalid="ignore")
        if about["crs"] is None and np.abs(shapely.total_bounds(shapes)).max() > 180:
            raise RoadmarkError(f"{path}: it names no CRS, and is not in degrees. Is its .prj file missing?")
        to_degrees = Transformer.from_crs(about["crs"] or "EPSG:4326", "EPSG:4326", always_xy=True)
        shapes = shapely.transform(shapes, to_degrees.transform, interleaved=False)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, ProjError, UnicodeError) as error:
        raise RoadmarkError(f"{path}: cannot be read ({error})") from error
    is_line = np.isin(shapely.get_type_id(shapes), (1, 5)) & ~shapely.is_empty(shapes)
    if not is_line.any():
        raise RoadmarkError(f"{path}: holds no lines")
    if not np.abs(shapely.get_coordinates(shapes[is_line])[:, 1]).max() <= 90:
        raise RoadmarkError(f"{path}: its coordinates do not fit its CRS, {about['crs']}")
    columns = {name: column[is_line] for name, column in zip(about["fields"], values, strict=True)}
    return Network(shapes[is_line], columns)


def _layer_of_lines(path: Path, listed: Values, layer: str | None) -> str:
    layers = [str(name) for name, kind in listed if re.search("Line|Curve|Unknown", kind or "")]
    if layer not in layers and (layer or len(layers) != 1):
        choice = f"name one of {first_few(layers, 10)} with --road_layer" if layers else "it has none"
        raise RoadmarkError(f"{path}: which layer of lines is the road network? Here, {choice}")
    return layer or layers[0]

"""The page with a map, charts and lists, which a survey and a register share."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from roadmark.core.errors import RoadmarkError
from roadmark.core.taxonomy import Taxonomy
from roadmark.reports.pages import render_page
from roadmark.reports.roads.features import Table
from roadmark.reports.roads.gis_formats import COLOURS
from roadmark.survey.condition import corrections as corrections_file
from roadmark.survey.condition.corrections import Correction
from roadmark.survey.gps.chainage import MILE

REPORT = "report.html"
_MAX_EMBEDDED_BYTES = 25_000_000  # of pictures. The page links to the rest, so that it still opens at once
_OSM = "tile.openstreetmap.org"


@dataclass(frozen=True)
class BaseMap:
    address: str
    credit: str
    origin: str  # the one from which the page may load pictures

    @classmethod
    def of(cls, address: str | None, credit: str | None) -> "BaseMap | None":
        if not address:
            return None
        origin = re.match(r"(https?://)(\{s\}\.)?([a-z0-9.-]+(:\d+)?)/", address, re.IGNORECASE | re.ASCII)
        if not origin or not set(re.findall(r"\{-?(.*?)\}", address)) - {"s", "r"} == {"x", "y", "z"}:
            raise RoadmarkError(f"--tiles is {address!r}, but must be like https://example.org/{{z}}/{{x}}/{{y}}.png")
        if not credit and not (urlsplit(address).hostname or "").endswith(_OSM):
            raise RoadmarkError("--tiles needs --tiles_credit, the attribution that the service asks for")
        return cls(address, credit or "© OpenStreetMap contributors", origin[1] + "*." * bool(origin[2]) + origin[3])


@dataclass(frozen=True)
class Listing:
    title: str
    intro: str
    table: Table
    shown: list[str]  # the columns in its list. The rest are in an entry's details
    if_empty: str = "None were found."
    is_due: bool = False  # it lists work, and so is numbered on the map and printed with pictures


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    figures: list[tuple[str, str]]  # a value, and what it is
    notes: list[str]
    listings: dict[str, Listing]
    taxonomy: Taxonomy
    corrections: Sequence[Correction]
    in_miles: bool = False
    route: list[Any] = field(default_factory=list)  # lines of positions, drawn below all else
    readings: Mapping[str, Any] | None = None  # what their chart needs
    has_totals: bool = False  # of its work, by kind

    def html(self, picture_named: Callable[[str], str], base_map: BaseMap | None) -> bytes:
        """`picture_named` gives a JPEG in base64."""
        pictures, embedded = {}, 0
        for listing in self.listings.values():
            for name in (each.properties.get("picture") for each in listing.table.features):
                if name and name not in pictures and embedded < _MAX_EMBEDDED_BYTES:
                    pictures[name] = picture_named(name)
                    embedded += len(pictures[name])
        lists = {
            name: {
                "columns": each.table.columns,
                "shown": each.shown,
                "isDue": each.is_due,
                "rows": [list(feature.properties.values()) for feature in each.table.features],
                "shapes": [feature.point or feature.lines for feature in each.table.features],
            }
            for name, each in self.listings.items()
        }
        data = {
            "lists": lists,
            "route": self.route,
            "pictures": pictures,
            "colours": COLOURS,
            "unit": ("mi", MILE) if self.in_miles else ("km", 1000),
            "classes": {each.name: each.description for each in self.taxonomy},
            "readings": self.readings,
            "baseMap": base_map and {"address": base_map.address, "credit": base_map.credit},
            "saved": corrections_file.as_document(self.corrections),
            "savedAs": corrections_file.FILE,
        }
        return render_page("roads.html", page=self, data=data, tile_origin=base_map.origin if base_map else "")

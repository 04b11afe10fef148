"""Makes a register from surveys."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.core.progress import progress
from roadmark.io.files import PathLike, local_path, local_paths
from roadmark.survey.condition.corrections import Correction, correct_lines, notes_on_unmatched, read_corrections
from roadmark.survey.gps.fixes import Values
from roadmark.survey.gps.matching import REACH
from roadmark.survey.inventory.lanes import CELL, NONE
from roadmark.survey.register.lines import RegisteredLine, registered_lines
from roadmark.survey.register.markings import RegisteredMarking, registered_markings
from roadmark.survey.register.overlay import Overlay, overlay_of
from roadmark.survey.register.passes import Pass, has_failed_readings, read_pass
from roadmark.survey.register.rates import Rates
from roadmark.survey.register.road_matching import id_numbers, roads_under
from roadmark.survey.register.roads import Road, read_roads
from roadmark.survey.register.work import Job, work_list


@dataclass(frozen=True)
class Register:
    overlay: Overlay
    lines: list[RegisteredLine]
    markings: list[RegisteredMarking]
    work: list[Job]  # worst first
    roads: list[Road]
    road_of: Values  # for each of the overlay's cells
    corrections: list[Correction]
    has_rates: bool
    notes: list[str]  # what the reader of the results should know

    @property
    def length(self) -> float:
        """Metres of road, however often it was driven."""
        return CELL * len(self.overlay.bases)


def merge_surveys(
    surveys: PathLike | Sequence[PathLike],
    out: PathLike = "register",
    *,
    roads: PathLike | None = None,
    road_id: str | None = None,
    road_layer: str | None = None,
    rates: PathLike | None = None,
    corrections: PathLike | Sequence[PathLike] = (),
) -> Register:
    """Merges surveys, in any order. `write_register` then writes the results.

    Args:
        surveys: The folders that `survey` wrote.
        out: The results' folder. Only a `corrections.json` in it is read.
        roads: The agency's network, as a GeoPackage, Shapefile or GeoJSON in any CRS.
        road_id: Its column with the roads' ids, where the name does not show that.
        road_layer: Its layer, if it has several of lines.
        rates: A table with the columns `kind`, `unit` and `rate`.
        corrections: Files that a report has saved, beside a `corrections.json` in `out` or in a survey.
    """
    folders, notes = local_paths(surveys), list[str]()
    prices = Rates(local_path(rates)) if rates else None
    edits = read_corrections(local_paths(corrections), [*sorted(folders), local_path(out)], applied_in=sorted(folders))
    overlay = overlay_of(_passes(folders, notes))
    network, road_of = [], np.full(len(overlay.cells), NONE)
    if roads:
        network = read_roads(local_path(roads), overlay.plane, road_id, road_layer, notes)
        if ((road_of := roads_under(overlay, network)) == NONE).all():
            raise RoadmarkError(f"{roads}: none of its roads lies within {REACH:g} m of the surveys. Is its CRS right?")
        if off := CELL * (road_of[overlay.bases] == NONE).sum():
            notes.append(f"{off:,.0f} m lie on no road of {Path(roads).name}, and keep their survey's chainage.")
    lines = registered_lines(overlay, correct_lines(edits, overlay.cells), road_of, id_numbers(network))
    markings = registered_markings(overlay, edits)
    sightings = [sighted for each in overlay.passes for sighted, _, _ in each.markings]
    notes += notes_on_unmatched(edits, sightings, overlay.cells)
    work = work_list(lines, markings, prices, notes)
    return Register(overlay, lines, markings, work, network, road_of, edits, prices is not None, notes)


def _passes(folders: list[Path], notes: list[str]) -> list[Pass]:
    """Earliest first, and each once."""
    read = {folder: read_pass(folder) for folder in progress(folders, "Reading", unit=" surveys")}
    if blind := [folder for folder, each in read.items() if each is None]:
        notes.append(f"Nothing was seen in {first_few([each.absolute().name for each in blind])}, as without --video.")
    if failed := [folder.absolute().name for folder in folders if has_failed_readings(folder)]:
        notes.append(
            f"The work goes by visible wear. What failed by its readings is in the repaint list of {first_few(failed)}."
        )
    passes = sorted(filter(None, read.values()), key=lambda each: (each.start, each.folder.absolute()))
    if not passes:
        raise RoadmarkError(f"{first_few(blind)}: a register needs a survey with --video")
    return list({(each.cells.times.tobytes(), each.cells.places.tobytes()): each for each in passes}.values())

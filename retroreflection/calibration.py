"""Fits the camera's ratio to handheld readings of retroreflectivity (RL, in mcd/m²/lx)."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from roadmark.core.errors import RoadmarkError, check_version
from roadmark.core.taxonomy import tidy
from roadmark.io.cells import Titles
from roadmark.io.files import MAX_SETTINGS_BYTES, PathLike, json_bytes, local_path, replace_own_file
from roadmark.io.tables import Table
from roadmark.io.text import read_json

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
MIN_SITES = 8
MIN_EXPLAINED, MAX_RELATIVE_ERROR = 0.7, 0.25  # for sites that the fit has not seen
_MAX_RL = 5000
PLAUSIBLE_RATIOS, PLAUSIBLE_RLS = (0, 100), (10, _MAX_RL)
RL_TITLES: Titles = {
    "rl": ["r_?l", "r_?l_(mcd.*|dry|wet|rain|mean|avg|average)|(dry|wet|mean|avg|average|handheld)_r_?l"]
}
_NUMBER = "_?(id|no|nr|num|number|name|code|ref|label)"
_TITLES: Titles = {
    **RL_TITLES,
    "colour": ["((paint|line|marking)_)?colou?r", "paint|farbe|couleur"],
    "plate": ["plate", f"(reference_)?plate({_NUMBER})?"],
    "site": [
        pattern
        for word in ("site", "location", "station", "place", "spot", "point", "section", "(mess)?stelle|standort|ort")
        for pattern in (word, f"((test|measuring|measurement)_)?({word})({_NUMBER})?")
    ],
}


@dataclass(frozen=True)
class Fit:
    """RL = slope x ratio + intercept, for one paint colour and one plate."""

    colour: str
    plate: str
    slope: float
    intercept: float
    lowest_ratio: float
    highest_ratio: float
    error: float  # the root mean square, in RL, at sites left out of the fit
    explained: float  # the share of RL's variance, at those sites
    sites: int

    @property
    def name(self) -> str:
        return _group_name(self.colour, self.plate)

    def rl(self, ratio: float) -> float | None:
        """None outside the range that was measured."""
        value = self.slope * ratio + self.intercept
        return value if self.lowest_ratio <= ratio <= self.highest_ratio and value > 0 else None

    def text(self) -> str:
        return (
            f"{self.name}: RL = {self.slope:.4g} x ratio {self.intercept:+.4g}, valid for ratios from "
            f"{self.lowest_ratio:.3g} to {self.highest_ratio:.3g}. Cross-validated over {self.sites} sites: "
            f"error {self.error:.1f} mcd/m²/lx, R² {self.explained:.2f}"
        )


@dataclass
class RlCalibration:
    fits: list[Fit] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)  # the groups that gave no fit, with the cause


def calibrate_rl(pairs: PathLike, out: PathLike) -> RlCalibration:
    """Writes fits to a table with the columns `ratio` and `rl`, and optionally `colour`, `plate` and `site`."""
    table, result = local_path(pairs), RlCalibration()
    for (colour, plate), rows in _read_pairs(table).items():
        try:
            result.fits.append(_fit(colour, plate, rows))
        except ValueError as error:
            result.refused.append(f"{table}: {_group_name(colour, plate)}: {error}")
    if not result.fits:
        raise RoadmarkError(
            "\n  ".join(["no calibration was written.", *(result.refused or [f"{table}: has no pairs"])])
        )
    document = {"format_version": FORMAT_VERSION, "rl_fits": [asdict(fit) for fit in result.fits]}
    replace_own_file(out, json_bytes(document, indent=1), b'"rl_fits"', is_partial=bool(result.refused))
    return result


def read_fit(path: PathLike, colour: str | None = None, plate: str | None = None) -> Fit:
    """The fit in a calibration file. A luminance camera sees no colour, so one of several must be named."""
    document = read_json(local_path(path), MAX_SETTINGS_BYTES)
    try:
        entries = document["rl_fits"]
        check_version(path, document.get("format_version"), FORMAT_VERSION)
        fits = [Fit(**entry) for entry in entries]
        np.isfinite([astuple(fit)[2:] for fit in fits])  # raises unless they are numbers
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise RoadmarkError(f"{path}: not a file from `roadmark retro calibrate`, or damaged") from error
    chosen = [fit for fit in fits if _matches(colour, fit.colour) and _matches(plate, fit.plate)]
    if len(chosen) != 1:
        raise RoadmarkError(
            f"{path}: has fits for {'; '.join(fit.name for fit in fits)}. Choose with --colour and --plate"
        )
    log.info("RL is for %s", chosen[0].name)
    return chosen[0]


def _matches(wanted: str | None, stated: str) -> bool:
    return not stated or _key(wanted) in ("", stated)


def _key(text: str | None) -> str:
    return tidy(text or "").casefold()


def _group_name(colour: str, plate: str) -> str:
    return f"{colour or 'any'} paint" + (f" with plate {plate}" if plate else "")


def _read_pairs(path: Path) -> dict[tuple[str, str], list[tuple[str, float, float]]]:
    """Site, ratio and RL, by colour and plate. A site's readings may lie in different rows, with NaN for the other."""
    table, groups = Table(path, ["ratio", "rl"], _TITLES), defaultdict(list)
    ratios, rls = table.numbers("ratio", PLAUSIBLE_RATIOS), table.numbers("rl", PLAUSIBLE_RLS)
    if (wrong := np.flatnonzero((ratios <= 0) | (rls < 0) | (rls > _MAX_RL))).size:
        raise table.error(wrong[0], f"the ratio must be above 0, and RL from 0 to {_MAX_RL} mcd/m²/lx")
    colours, plates, sites = (list(map(_key, table.labels(name))) for name in ("colour", "plate", "site"))
    for row in np.flatnonzero(np.isfinite(ratios) | np.isfinite(rls)).tolist():
        if not sites[row] and any(sites):
            raise table.error(row, "the site is empty, and could be the one above or another. Fill it in")
        pair = float(ratios[row]), float(rls[row])
        groups[colours[row], plates[row]].append((sites[row] or repr(pair), *pair))
    return groups


def _site_means(rows: Sequence[tuple[str, float, float]]) -> NDArray[np.float64]:
    """Ratios and RL. A site counts once: left out one at a time, its repeated readings would vouch for each other."""
    site_of = np.unique([row[0] for row in rows], return_inverse=True)[1]
    columns = np.array([row[1:] for row in rows]).T
    sums, counts = (
        np.array([np.bincount(site_of, each) for each in parts])
        for parts in (np.nan_to_num(columns), np.isfinite(columns))
    )
    if not (has_both := counts.all(axis=0)).all():
        log.warning("Left out %d sites that lack a ratio or RL", np.count_nonzero(~has_both))
    return np.asarray(sums[:, has_both] / counts[:, has_both])


def _fit(colour: str, plate: str, rows: Sequence[tuple[str, float, float]]) -> Fit:
    ratio, rl = _site_means(rows)
    if len(ratio) < MIN_SITES:
        raise ValueError(f"{len(ratio)} sites are too few; measure at least {MIN_SITES}, from worn to new")
    if len(np.unique(ratio)) < 3 or not np.ptp(rl):
        raise ValueError("the readings hardly vary; measure lines from worn to new")
    slope, intercept = np.polyfit(ratio, rl, 1)
    leverage = 1 / len(ratio) + (ratio - ratio.mean()) ** 2 / (len(ratio) * ratio.var())
    error = float(np.sqrt(np.mean(((rl - slope * ratio - intercept) / (1 - leverage)) ** 2)))
    explained = 1 - error**2 / float(rl.var())
    if slope <= 0:
        raise ValueError("RL does not rise with the ratio, so the ratio says nothing about it")
    if explained < MIN_EXPLAINED or error > MAX_RELATIVE_ERROR * rl.mean():
        raise ValueError(
            f"the fit is too poor: cross-validated R² {explained:.2f} (at least {MIN_EXPLAINED} is needed), and an "
            f"error of {error / rl.mean():.0%} of the mean RL (at most {MAX_RELATIVE_ERROR:.0%})"
        )
    bounds = float(ratio.min()), float(ratio.max())
    return Fit(colour, plate, float(slope), float(intercept), *bounds, error, explained, len(ratio))

"""Runs of equal values along a road."""

from itertools import pairwise

import numpy as np

from roadmark.survey.gps.fixes import Values

Run = tuple[int, int]  # the first index, and the one after the last


def runs_of(*columns: Values) -> list[Run]:
    """Over which every column keeps its value."""
    if not (count := len(columns[0])):
        return []
    changes = np.any([(each[1:] != each[:-1]).reshape(count - 1, each[0].size).any(axis=1) for each in columns], axis=0)
    return list(pairwise([0, *(np.flatnonzero(changes) + 1).tolist(), count]))


def without_short_runs(values: Values, least: int) -> Values:
    """Each shorter run takes the value of its longer neighbour, the shortest first."""
    values = values.copy()
    for length in range(1, least):
        runs = runs_of(values)
        sizes = [0, *(end - start for start, end in runs), 0]
        for number, (start, end) in enumerate(runs if len(runs) > 1 else [], 1):
            is_alone = start == 0 or values[start - 1] != values[start]
            if end - start <= length and is_alone:
                values[start:end] = values[start - 1] if sizes[number - 1] >= sizes[number + 1] else values[end]
    return values


def median_filtered(values: Values, reach: int) -> Values:
    """Of those within `reach` that are not NaN. NaN stays."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, reach, constant_values=np.nan), 2 * reach + 1)
    filtered, is_known = values.copy(), np.isfinite(values)
    filtered[is_known] = np.nanmedian(windows[is_known], axis=1)
    return filtered

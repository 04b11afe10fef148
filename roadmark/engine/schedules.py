"""Learning rate schedules. Each gives the rate at a step, which need not be whole."""

import math
from collections.abc import Callable, Sequence

import numpy as np

Schedule = Callable[[float], float]


def cosine_decay(peak: float, end: float, warmup: float, warmup_rate: float, hold: float = 0) -> Schedule:
    """Rises from `warmup_rate` to the peak, holds it, and falls to 0 at the step `end`."""

    def rate(step: float) -> float:
        if step < warmup:
            return warmup_rate + (peak - warmup_rate) * step / warmup
        decayed = (step - warmup - hold) / max(1, end - warmup - hold)
        return peak * (1 + math.cos(math.pi * min(1, max(0, decayed)))) / 2

    return rate


def exponential_decay(
    initial: float,
    factor: float,
    period: float,
    staircase: bool = True,
    burnin: float = 0,
    burnin_rate: float = 0,
    lowest: float = 0,
) -> Schedule:
    def rate(step: float) -> float:
        if step < burnin:
            return max(burnin_rate or initial, lowest)
        periods = (step - burnin) / period
        return max(initial * factor ** (math.floor(periods) if staircase else periods), lowest)

    return rate


def piecewise_constant(initial: float, changes: Sequence[tuple[int, float]] = (), warmup: bool = False) -> Schedule:
    """`changes` are steps, in order, with their rates. With `warmup`, it rises evenly to the first."""

    def rate(step: float) -> float:
        if warmup and changes and step < changes[0][0]:
            return float(np.interp(step, [0, changes[0][0]], [initial, changes[0][1]]))
        return next((value for start, value in reversed(changes) if start <= step), initial)

    return rate

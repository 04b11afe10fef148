"""Takes a receiver's jitter out of its fixes, as every zigzag would count as distance driven."""

import numpy as np

from roadmark.survey.gps.fixes import EARTH, Values, on_plane

_JERK = 1.0  # m/s³: how fast a vehicle's acceleration usually changes
_FEWEST_FIXES, _LONGEST_REACH = 8, 500
_STANDING = 0.5  # m/s


def smoothed(times: Values, places: Values, gaps: Values) -> Values:
    """As strongly as the fixes jitter, so a clean track stays as it is. Nothing is smoothed across a gap."""
    plane, step = on_plane(places), float(np.median(np.diff(times)))
    stiffness = (_jitter(times, plane, step) / (_JERK * step**3)) ** 2
    if stiffness < 0.001:
        return places
    moves = np.zeros_like(plane)
    for run in np.split(np.arange(len(times)), np.flatnonzero(gaps | (np.diff(times) > 20 * max(step, 0.1))) + 1):
        if len(run) >= _FEWEST_FIXES:
            own = times[run]
            even = np.linspace(own[0], own[-1], min(round((own[-1] - own[0]) / step), 20 * len(run)) + 1)
            if len(even) >= _FEWEST_FIXES:
                moves[run] = np.interp(own, even, _low_pass(np.interp(even, own, plane[run]), stiffness)) - plane[run]
    return np.column_stack(EARTH.fwd(places[:, 0], places[:, 1], np.degrees(np.angle(moves)), np.abs(moves))[:2])


def _jitter(times: Values, plane: Values, step: float) -> float:
    """In metres along each axis, from fourth differences, in which the vehicle's own motion hardly shows."""
    if len(times) < _FEWEST_FIXES:
        return 0.0
    is_even = np.convolve(np.abs(np.diff(times) / step - 1) > 0.1, np.ones(4), "valid") == 0
    is_moving = np.abs(plane[4:] - plane[:-4]) > 4 * step * _STANDING  # many receivers hold their fix at a stop
    differences = np.abs(np.diff(plane, 4))[is_even & is_moving]
    if len(differences) < 4:
        return 0.0
    # Their lower quartile leaves out the jolts. Of white noise, they have 70 times the variance.
    return float(np.percentile(differences, 25) / np.sqrt(70 * -2 * np.log(0.75)))


def _low_pass(plane: Values, stiffness: float) -> Values:
    """The Wiener filter for white noise on a path whose jerk is random."""
    reach = min(len(plane), _LONGEST_REACH, 3 + round(3 * stiffness ** (1 / 6)))  # fixes
    ends = [np.polyfit(np.arange(reach), end[:reach], 1 + (reach > 4))[-1] for end in (plane, plane[::-1])]
    half = 4 * reach
    gains = 1 / (1 + stiffness * (2 * np.sin(np.pi * np.fft.fftfreq(2 * half + 1))) ** 6)
    # Mirrored about its ends, the path goes on without a kink.
    padded = np.pad(np.r_[ends[0], plane[1:-1], ends[1]], half, "reflect", reflect_type="odd")
    return np.convolve(padded, np.fft.fftshift(np.fft.ifft(gains).real), "valid")

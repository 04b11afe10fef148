"""Surveys simulated drives at 30 to 70 km/h with stops, through many cameras, and compares with the truth.

python benchmarks/survey_accuracy.py [--model EXPORT] [--metres 400] [--keep FOLDER] SEED...
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from common import finish, report
from pyproj import Geod

import roadmark
from roadmark.simulation.drive import Dashcam, Drive
from roadmark.survey.simulated import TRACK, VIDEO, gpx_of, write_drive

NEAR = 8.0  # metres, within which an entry is taken for a marking
# The camera, its frame's size, and its frames a second.
CAMERAS = {
    "45 degrees": (Dashcam(45, pitch=0), (640, 360), 12),
    "60 degrees, 30 frames a second": (Dashcam(60, pitch=-2), (640, 360), 30),
    "78 degrees": (Dashcam(), (960, 540), 15),
    "100 degrees, 1.1 m high, rough road": (Dashcam(100, 1.1, -8, bumps=0.6), (960, 540), 12),
    "120 degrees": (Dashcam(120), (1280, 720), 15),
    "Portrait": (Dashcam(45, pitch=2), (540, 960), 12),
    "A lorry's, 2.5 m high": (Dashcam(70, 2.5, 8, bumps=0.5), (960, 540), 12),
    "5 frames a second": (Dashcam(), (960, 540), 5),
}


def compare(drive, survey):
    """Pairs the nearest first. A marking with a second entry near it, that no other explains, is listed twice."""
    pairs = [
        (Geod(ellps="WGS84").inv(*drive.place_of(true), found.longitude, found.latitude)[2], true, found)
        for true in drive.markings
        for found in survey.markings
    ]
    near = [pair for pair in pairs if pair[0] <= NEAR]
    matched = {}
    for apart, true, found in sorted(near, key=lambda p: (p[1].label != p[2].label, abs(p[1].offset - p[2].offset))):
        if true not in matched and all(found is not other for other, _ in matched.values()):
            matched[true] = found, apart
    extra = [found for found in survey.markings if all(found is not other for other, _ in matched.values())]
    twice = {true for _, true, found in near if found in extra and abs(true.offset - found.offset) < 1.7}
    once = {true: match for true, match in matched.items() if true not in twice}
    return Counter(
        true=len(drive.markings),
        once=len(once),
        named=sum(found.label == true.label for true, (found, _) in once.items()),
        along=sum(abs(found.distance - true.distance) <= 2 for true, (found, _) in once.items()),
        honest=sum(apart <= found.accuracy for found, apart in once.values()),
        extra=len(extra),
    )


def survey_both_ways(folder, length, seed, camera, detector):
    dashcam, size, rate = camera
    drive = Drive(length, (0, 0), seed, dashcam)
    if not (folder / VIDEO).exists():
        write_drive(folder, drive, None, size, rate)
    # The receiver's noise would hide the camera's share of an error along the road.
    (exact := folder / "exact.gpx").write_bytes(gpx_of(drive, noise=0))
    with tempfile.TemporaryDirectory() as out:
        for track in (folder / TRACK, exact):
            yield compare(drive, roadmark.survey_drive(track, out, video=folder / VIDEO, detector=detector))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--model")
    parser.add_argument("--metres", type=float, default=400)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the drives for the next run")
    options, totals = parser.parse_args(), np.array([Counter(), Counter()])
    model = roadmark.Detector.load(options.model)
    with tempfile.TemporaryDirectory() as scratch:
        for number, (name, setup) in enumerate(CAMERAS.items()):
            counts = np.array([Counter(), Counter()])
            for each in options.seeds:
                place = (options.keep or Path(scratch)) / f"{each}-{number}"
                counts += list(survey_both_ways(place, options.metres, 100 * each + number, setup, model))
            print(f"{name:<40}{dict(counts[0])}; on an exact track, {counts[1]['along']} along", flush=True)
            totals += counts
    noisy, exact = totals
    report(f"Of {noisy['true']} markings, listed once", 100 * noisy["once"] / noisy["true"], "%", at_least=98)
    report("  and with the right class", 100 * noisy["named"] / noisy["true"], "%")
    report("Of those listed, within their accuracy_m", 100 * noisy["honest"] / noisy["once"], "%", at_least=95)
    report("  within 2 m along the road", 100 * noisy["along"] / noisy["once"], "%")
    report("  the same on a track without noise", 100 * exact["along"] / exact["once"], "%", at_least=100)
    report("Entries that match no marking", noisy["extra"])
    finish()

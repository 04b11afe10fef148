"""Surveys simulated drives at 30 to 70 km/h with stops, and compares the inventory with the truth.

python benchmarks/survey_accuracy.py [--model EXPORT] [--metres 1000] SEED...
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from common import finish, report
from pyproj import Geod

import roadmark
from roadmark.simulation.drive import Drive
from roadmark.survey.simulated import write_drive

NEAR = 5.0  # metres


def compare(drive, markings):
    """Pairs the nearest first. A marking with a second entry near it, that no other explains, is listed twice."""
    pairs = [
        (Geod(ellps="WGS84").inv(*drive.place_of(true), found.longitude, found.latitude)[2], true, found)
        for true in drive.markings
        for found in markings
    ]
    near = sorted(
        (p for p in pairs if p[0] <= NEAR), key=lambda p: (p[1].label != p[2].label, abs(p[1].offset - p[2].offset))
    )
    matched = {}
    for _, true, found in near:
        if true not in matched and found not in matched.values():
            matched[true] = found
    extra = [found for found in markings if found not in matched.values()]
    twice = {true for _, true, found in near if found in extra and abs(true.offset - found.offset) < 1.7}
    once = [true for true in matched if true not in twice]
    return Counter(
        true=len(drive.markings),
        once=len(once),
        named=sum(matched[true].label == true.label for true in once),
        extra=len(extra),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--model")
    parser.add_argument("--metres", type=float, default=1000)
    options, totals = parser.parse_args(), Counter()
    for seed in options.seeds:
        with tempfile.TemporaryDirectory() as scratch:
            files = write_drive(scratch, drive := Drive(options.metres, (0, 0), seed), None)
            detector = roadmark.Detector.load(options.model)
            survey = roadmark.survey_drive(files.track, Path(scratch) / "out", video=files.video, detector=detector)
        totals += compare(drive, survey.markings)
    report(
        f"Of {totals['true']} markings, listed once within 5 m", 100 * totals["once"] / totals["true"], "%", at_least=95
    )
    report("  and with the right class", 100 * totals["named"] / totals["true"], "%")
    report("Entries that match no marking", totals["extra"])
    finish()

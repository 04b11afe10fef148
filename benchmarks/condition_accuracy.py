"""Surveys simulated drives over worn paint from the camera alone, merges them, and compares with the truth.

python benchmarks/condition_accuracy.py [--metres 700] [--keep FOLDER] SEED...

Each seed is a road that is driven three times, through different cameras: twice within a week, and a year on.
"""

import argparse
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from common import finish, report

import roadmark
from roadmark.core.markings import CONDITIONS, condition_of
from roadmark.simulation.drive import Dashcam
from roadmark.simulation.paintwork import Paintwork
from roadmark.simulation.worn_drive import WornDrive
from roadmark.survey.simulated import write_card

CAMERAS = [Dashcam(78), Dashcam(55, pitch=0), Dashcam(100, 1.2, -4, bumps=0.4), Dashcam(70, 2.2, 4, bumps=0.3)]
DAYS = {"first": 0, "again": 5, "later": 365}
FIRST_DAY = datetime(2024, 5, 17, 9, 30, tzinfo=UTC)
UNSEEN = 10  # metres before the camera's view begins


def own_line(drive, side, distance):
    return round(drive.lane_at(distance)) + (1 if side == "left" else 2)


def score_lines(drive, survey):
    """In metres."""
    counts = Counter()
    for side in ("left", "right"):
        for distance in np.arange(UNSEEN, drive.length - 1):
            true = drive.paint.line_at(own_line(drive, side, distance), distance)
            found = next((s for s in survey.lines if s.side == side and s.start <= distance < s.end), None)
            if true is None:
                counts.update(junction=1, bad_junction=bool(found and found.condition == "bad"))
                continue
            counts.update(line=1, pattern=bool(found and found.pattern == true.pattern))
            counts.update(colour=bool(found and found.colour == true.colour))
            if not drive.is_hidden(true, distance):
                counts.update(open=1, grade=bool(found and found.condition == condition_of(true.wear)))
                counts.update([(condition_of(true.wear), found.condition if found else "missed")])
    return counts


def score_markings(drive, survey):
    counts = Counter(extra=len(survey.markings))
    for true in drive.markings:
        beside = true.offset - 3.3 * drive.lane_at(true.distance)
        near = [
            m
            for m in survey.markings
            if abs(m.distance - true.distance) < 7 and (abs(m.offset - beside) < 2 or m.label == "PC")
        ]
        counts.update(extra=-bool(near))
        if abs(beside) < 4:
            counts.update(marking=1, listed=bool(near), named=any(m.label == true.label for m in near))
            counts.update(marking_grade=any(m.condition == condition_of(true.wear) for m in near))
    return counts


def change_of(before, now):
    if before is None or now is None:
        return "new" if now else "gone"
    grades = [CONDITIONS.index(condition_of(each.wear)) for each in (before, now)]
    return "same" if grades[0] == grades[1] else "worse" if grades[1] > grades[0] else "repainted"


def score_changes(drives, register):
    """Of lines in metres, where both passes drove beside them; of markings in their lane or the next."""
    (first, second), counts = drives.values(), Counter()
    found = {}
    for line in register.lines:
        middle = (line.row["start_m"] + line.row["end_m"]) / 2
        number = own_line(drives[line.survey.folder.name], line.row["side"], middle)
        found |= {(number, distance): line.history.change for distance in range(*map(round, line.chainages))}
    for distance in range(UNSEEN, int(first.length) - 1):
        numbers = [{own_line(drive, side, distance) for side in ("left", "right")} for drive in (first, second)]
        for number in numbers[0] & numbers[1]:
            before, now = (drive.paint.line_at(number, distance) for drive in (first, second))
            if before and not (first.is_hidden(before, distance) or second.is_hidden(now, distance)):
                counts.update(line=1, line_right=found.get((number, distance)) == change_of(before, now))
    counts["changed_metres"] = sum(line.length for line in register.lines if line.history.change != "same")
    counts["changed_markings"] = sum(each.history.change != "same" for each in register.markings)
    pasts, nows = ({(each.distance, each.offset): each for each in drive.markings} for drive in (first, second))
    for distance, offset in pasts | nows:
        if all(abs(offset - 3.3 * drive.lane_at(distance)) < 4 for drive in (first, second)):
            changes = [each.history.change for each in register.markings if abs(each.row["chainage_m"] - distance) < 7]
            true = change_of(pasts.get((distance, offset)), nows.get((distance, offset)))
            counts.update(marking=1, marking_right=changes == [true])
            counts.update([(true, *changes)] if changes != [true] else [])
    return counts


def try_road(folder, length, seed, totals):
    paint, drives = Paintwork.random(length, seed), {}
    for number, (name, days) in enumerate(DAYS.items()):
        camera = CAMERAS[(seed + number) % len(CAMERAS)]
        drives[name] = drive = WornDrive(
            paint.a_year_on(seed) if days > 300 else paint, seed, 10 * seed + number, camera
        )
        if not (card := folder / f"{name} card" / "DCIM").exists():
            write_card(card.parent, drive, FIRST_DAY + timedelta(days), (800, 450), 10)
        roadmark.write_survey(survey := roadmark.survey_drive(out=folder / name, video=card), folder / name)
        totals["survey"].update(counts := score_lines(drive, survey) + score_markings(drive, survey))
        print(seed, name, f"{camera.field_of_view} degrees:", dict(counts), flush=True)
    for name in ("again", "later"):
        register = roadmark.merge_surveys([folder / "first", folder / name])
        totals[name].update(counts := score_changes({key: drives[key] for key in ("first", name)}, register))
        print(seed, "first and", name, dict(counts), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--metres", type=float, default=700)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the drives for the next run")
    options, sums = parser.parse_args(), {name: Counter() for name in ("survey", "again", "later")}
    with tempfile.TemporaryDirectory() as scratch:
        for each in options.seeds:
            try_road((options.keep or Path(scratch)) / str(each), options.metres, each, sums)
    seen, again, later = sums.values()
    report(
        f"Of {seen['line']:,} m of line, with the right pattern", 100 * seen["pattern"] / seen["line"], "%", at_least=95
    )
    report("  with the right colour", 100 * seen["colour"] / seen["line"], "%")
    report("  with the right grade, where not hidden", 100 * seen["grade"] / seen["open"], "%", at_least=90)
    report(f"Of {seen['junction']:,} m of junction, called bad", seen["bad_junction"], "m")
    report(
        f"Of {seen['marking']} markings in the own or next lane, listed", 100 * seen["listed"] / seen["marking"], "%"
    )
    report("  with the right class", 100 * seen["named"] / seen["marking"], "%")
    report("  with the right grade", 100 * seen["marking_grade"] / seen["marking"], "%")
    report("  entries that match none", seen["extra"])
    report(
        f"A year on, of {later['line']:,} m of line, with the right change",
        100 * later["line_right"] / later["line"],
        "%",
        at_least=95,
    )
    report(f"  of {later['marking']} markings", 100 * later["marking_right"] / later["marking"], "%", at_least=95)
    report(
        f"On the unchanged road, changes invented in {again['line']:,} m of line",
        again["changed_metres"],
        "m",
        at_most=0,
    )
    report(f"  in {again['marking']} markings", again["changed_markings"], at_most=0)
    finish()

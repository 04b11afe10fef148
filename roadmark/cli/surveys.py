"""The commands that survey a drive, and merge surveys."""

from typing import Any

import click

from roadmark.cli import options

_ABOVE_ZERO = click.FloatRange(min=0, min_open=True)
_corrections = click.option(
    "--corrections", multiple=True, metavar="FILE", help="Saved from a report. May be repeated."
)
_tiles = click.option("--tiles", metavar="ADDRESS", help="Of a base map for the report, with {z}, {x} and {y}.")
_tiles_credit = click.option("--tiles_credit", metavar="TEXT", help="The attribution that its service asks for.")


@click.command()
@click.option("--gps", metavar="TRACK", help="A GPX, TCX, NMEA or CSV track with times. Default: the video's own.")
@options.out
@click.option("--video", metavar="FILE_OR_FOLDER", help="Dashcam video or photos, for lines, markings and wear.")
@click.option("--start", metavar="TIME", help="Of the first frame, in ISO 8601. Default: from its GPS or its name.")
@click.option("--model", metavar="EXPORT", help="The detector. Default: the bundled model.")
@click.option("--camera", metavar="FILE", help="From `roadmark calibrate`; it makes positions more accurate.")
@click.option(
    "--readings", multiple=True, metavar="FILE", help="From `retro estimate`, or a table of RL. May be repeated."
)
@click.option(
    "--side", "sides", multiple=True, type=click.Choice(["left", "right"]), help="The line in each --readings."
)
@click.option("--interval", default="100", show_default=True, metavar="METRES", help="Segment length; or as in 0.1mi.")
@click.option("--chainage", default="0", metavar="METRES", help="At the track's start; or as in 12.4km or 7.5mi.")
@click.option("--decreasing", is_flag=True, help="Chainage falls along the drive.")
@click.option("--min_ratio", type=_ABOVE_ZERO, help="Judge segments by this ratio.")
@click.option("--min_rl", type=_ABOVE_ZERO, help="Judge segments by this RL, in mcd/m²/lx.")
@options.calibration
@click.option("--uncertainty", type=options.SHARE, help="As a share. Default: 0.02; 0.15 for RL without --calibration.")
@click.option("--min_readings", type=options.POSITIVE, help="Fewer mean no data. Default: 3; 1 for RL alone.")
@click.option("--timezone", metavar="ZONE", help="Of times that name none, as in +02:00 or Europe/Berlin.")
@click.option("--track_timezone", metavar="ZONE", help="Of the track's times, if they name none. Default: --timezone.")
@click.option("--date_order", type=click.Choice(["dmy", "mdy", "ymd"]), help="For dates such as 05/06/2024.")
@click.option("--offset", type=click.FloatRange(-1e9, 1e9), metavar="SECONDS", help="Added to the recordings' times.")
@click.option("--max_gap", type=_ABOVE_ZERO, default=15.0, show_default=True, help="Seconds without a fix to bridge.")
@_corrections
@_tiles
@_tiles_credit
def survey(
    out: str,
    model: str | None,
    camera: str | None,
    calibration: str | None,
    colour: str | None,
    plate: str | None,
    tiles: str | None,
    tiles_credit: str | None,
    **choices: Any,
) -> None:
    """Map a drive's markings and lines, their wear, and what to repaint. The same command resumes."""
    from roadmark.pipelines.inference.detector import Detector
    from roadmark.reports.roads.page import BaseMap
    from roadmark.reports.roads.survey_files import survey_summary, write_survey
    from roadmark.survey.drive import survey_drive

    BaseMap.of(tiles, tiles_credit)  # so that a mistake shows before the long work
    detector = Detector.load(model, camera=camera) if choices["video"] else None
    result = survey_drive(out=out, detector=detector, fit=options.read_fit(calibration, colour, plate), **choices)
    report = write_survey(result, out, tiles=tiles, tiles_credit=tiles_credit)
    click.echo(f"{survey_summary(result)}\nOpen {report}")
    options.fail_on(result.problems)


@click.command()
@click.argument("surveys", nargs=-1, required=True, metavar="SURVEY...")
@options.out
@click.option("--roads", metavar="FILE", help="Your network, as a GeoPackage, Shapefile or GeoJSON in any CRS.")
@click.option("--road_id", metavar="COLUMN", help="Its column with the roads' ids. Default: by the columns' names.")
@click.option("--road_layer", metavar="NAME", help="Its layer, if it has several of lines.")
@click.option("--rates", metavar="FILE", help="A table with the columns kind, unit (m, m2 or each) and rate.")
@_corrections
@_tiles
@_tiles_credit
def register(out: str, tiles: str | None, tiles_credit: str | None, **choices: Any) -> None:
    """Merge surveys of any dates and directions: each line and marking once, its change, and the work to do."""
    from roadmark.reports.roads.register_files import register_summary, write_register
    from roadmark.survey.register.merging import merge_surveys

    result = merge_surveys(out=out, **choices)
    report = write_register(result, out, tiles=tiles, tiles_credit=tiles_credit)
    click.echo(f"{register_summary(result)}\nOpen {report}")

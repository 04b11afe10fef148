"""The command that describes a camera."""

import re
from typing import Any

import click

from roadmark.cli import options


def _parse_points(_context: click.Context, _option: click.Parameter, text: str | None) -> list[list[float]] | None:
    if text is None:
        return None
    if len(numbers := [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]) != 8:
        raise click.BadParameter('expected four points, as in "420,330 540,330 900,530 120,530"')
    return [numbers[index : index + 2] for index in range(0, 8, 2)]


def _parse_corners(_context: click.Context, _option: click.Parameter, text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,2})[xX](\d{1,2})", text)) or min(map(int, match.groups())) < 3:
        raise click.BadParameter("expected two numbers of 3 or more, as in 9x6")
    return int(match[1]), int(match[2])


@click.command()
@click.argument("source")
@click.option("--out", required=True, metavar="FILE", help="The camera file. A picture is written beside it.")
@click.option("--height", type=click.FloatRange(0, 100, min_open=True), help="Metres above the road. Default: 1.4.")
@click.option("--fov", "field_of_view", type=click.FloatRange(1, 179), help="Degrees across the width. Default: 90.")
@click.option("--pitch", type=click.FloatRange(-89, 89), help="Degrees below the horizontal. Default: estimated.")
@click.option("--points", metavar='"X,Y ..."', callback=_parse_points, help="Four corners of the view, in pixels.")
@click.option("--chessboards", metavar="DIR", help="Shots of a chessboard, to undo lens distortion.")
@click.option("--corners", default="9x6", show_default=True, callback=_parse_corners, help="The board's inner corners.")
@options.label_map
@options.renames
def calibrate(source: str, out: str, label_map: str | None, **known: Any) -> None:
    """Find a camera's bird's-eye view from a labelled dataset, frames or video."""
    from roadmark.io.files import local_path
    from roadmark.ipt.calibration import calibrate
    from roadmark.reports.camera_picture import save_calibration
    from roadmark.tfrecord_tools.as_dataset import holds_records

    data = options.load(source, label_map, renames=known["renames"]) if holds_records(local_path(source)) else source
    calibrations = calibrate(data, classes=options.read_classes(label_map), **known)
    picture = save_calibration(calibrations, out)
    click.echo("\n".join(result.text() for result in calibrations))
    click.echo(f"Wrote {out}. In {picture}, lane lines should run straight up.")

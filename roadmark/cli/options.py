"""Options that several commands share."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from roadmark.core.errors import RoadmarkError
from roadmark.datasets import formats

if TYPE_CHECKING:
    from roadmark.datasets.loading import Dataset
    from roadmark.retroreflection.calibration import Fit

Command = Callable[..., Any]
FORMATS = click.Choice(list(formats.FORMATS), case_sensitive=False)
READ_FORMATS = click.Choice([*formats.FORMATS, formats.RECORDS], case_sensitive=False)
POSITIVE = click.IntRange(min=1)
MINUTES = click.FloatRange(min=0, min_open=True)
SHARE = click.FloatRange(0, 1)


def _parse_renames(_context: click.Context, _option: click.Parameter, rules: Sequence[str]) -> dict[str, str]:
    if malformed := [rule for rule in rules if "=" not in rule]:
        raise click.BadParameter(f"{malformed[0]!r} is not of the form OLD=NEW")
    return dict(rule.split("=", 1) for rule in rules)


out = click.option("--out", required=True, metavar="DIR", help="Where the results go.")
label_map = click.option("--label_map", metavar="FILE", help="The class list. By default it comes from the data.")
renames = click.option(
    "--rename",
    "renames",
    multiple=True,
    metavar="OLD=NEW",
    callback=_parse_renames,
    help="Give a label another name, or drop it with OLD=. May be repeated.",
)
view = click.option("--view", type=click.Choice(["raw", "ipt"]), help="Frames as they are, or the bird's-eye view.")
camera = click.option("--camera", metavar="FILE", help="A camera file for the bird's-eye view. Default: calibrate.")
config = click.option(
    "--pipeline_config_path",
    "config",
    required=True,
    metavar="NAME_OR_FILE",
    help="A config file, or a name that `roadmark configs` lists.",
)
override = click.option("--config_override", "override", default="", metavar="TEXT", help="Config text to merge in.")
# Scripts written for the Object Detection API pass this; messages go to standard error anyway.
api_logging = click.option(
    "--alsologtostderr", "--logtostderr", is_flag=False, flag_value="true", hidden=True, expose_value=False
)


def dataset(command: Command) -> Command:
    """A DATASET argument, with the options that `load` takes."""
    source_format = click.option(
        "--from", "annotation_format", type=READ_FORMATS, help="The format to read, if there are several."
    )
    return click.argument("dataset")(label_map(renames(source_format(command))))


def calibration(command: Command) -> Command:
    """The options that `read_fit` takes."""
    file = click.option("--calibration", metavar="FILE", help="From `roadmark retro calibrate`, to give RL.")
    colour = click.option("--colour", "--color", help="The paint's colour, if the calibration has several.")
    return file(colour(click.option("--plate", help="The plate, if the calibration has several.")(command)))


def read_fit(calibration: str | None, colour: str | None, plate: str | None) -> "Fit | None":
    from roadmark.retroreflection.calibration import read_fit

    if calibration is None and (colour or plate):
        raise click.UsageError("--colour and --plate choose a fit from --calibration, which is missing")
    return None if calibration is None else read_fit(calibration, colour, plate)


def read_classes(label_map: str | None) -> list[str] | None:
    if label_map is None:
        return None
    from roadmark.tfrecord_tools.label_maps import read_label_map

    return list(read_label_map(label_map).values())


def load(dataset: str, label_map: str | None, **options: Any) -> "Dataset":
    from roadmark.tfrecord_tools.as_dataset import load_dataset

    return load_dataset(dataset, read_classes(label_map), **options)


def fail_on(problems: Sequence[str]) -> None:
    """Ends a command that did the rest of its work, but could not use some files."""
    if problems:
        count = "1 file has a problem" if len(problems) == 1 else f"{len(problems)} files have problems"
        raise RoadmarkError("\n  ".join([f"{count}; any others were done.", *problems]))

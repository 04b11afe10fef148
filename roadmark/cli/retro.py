"""Commands for the luminance camera. Only `train` and `pretrain` import TensorFlow."""

import time
from typing import Any

import click

from roadmark.cli import options
from roadmark.nets.backbones import CLASSIFIERS

_model = click.option("--model", required=True, metavar="DIR", help="A folder from `roadmark retro train`.")
_model_dir = click.option("--model_dir", required=True, metavar="DIR", help="Where the model goes, and a run resumes.")
_textures = click.option("--textures", metavar="DATASET", help="Labelled dashcam images to take road and paint from.")


@click.group()
def retro() -> None:
    """Estimate how well lane lines reflect, from a luminance camera."""


@retro.command()
@options.out
@click.option("--train", type=click.IntRange(0), default=100, show_default=True, help="Frames in each training drive.")
@click.option("--val", type=click.IntRange(0), default=200, show_default=True, help="Frames in each validation drive.")
@click.option("--rigs", type=options.POSITIVE, default=1, show_default=True, help="Each gets a drive of both kinds.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True, help="The first rig's number.")
@click.option("--usable_share", type=options.SHARE, default=1 / 6, help="Default: one in six, as in the paper's set.")
@click.option("--format", "file_format", type=click.Choice(["csv", "npy", "tiff"]), default="csv", show_default=True)
@_textures
def simulate(out: str, train: int, val: int, **choices: Any) -> None:
    """Write labelled, simulated drives with known ratios."""
    from roadmark.retroreflection.simulation.drives import simulate_drives

    simulate_drives(out, {"train": train, "val": val}, **choices)
    click.echo(f"Wrote {(train + val) * choices['rigs']} simulated frames to {out}")


@retro.command()
@click.argument("frames")
@options.out
@click.option("--count", type=options.POSITIVE, default=120, show_default=True, help="How many frames to pick.")
@click.option("--model", default="pretrained", metavar="DIR", help="The model that picks. Default: the pretrained one.")
def previews(frames: str, out: str, count: int, model: str) -> None:
    """Pick frames to label, and write pictures of them for labelme."""
    from roadmark.retroreflection.inference.previews import write_previews
    from roadmark.retroreflection.scene import UNUSABLE_KINDS

    summary = write_previews(frames, out, count, model)
    if not summary.frames:
        options.fail_on(summary.problems)
    click.echo(f"Wrote {summary.frames} previews. Outline plate and line in usable frames, and flag the others:")
    click.echo(f"  labelme {out} --labels plate,marking --flags {','.join(UNUSABLE_KINDS)}")
    options.fail_on(summary.problems)


@retro.command()
@click.argument("dataset")
@_model_dir
@click.option(
    "--backbone",
    type=click.Choice(["line_net", *CLASSIFIERS], case_sensitive=False),
    default="line_net",
    show_default=True,
    help="All but line_net train the paper's gate and U-Net.",
)
@click.option(
    "--preset",
    type=click.Choice(["quick", "paper"]),
    default="quick",
    show_default=True,
    help="paper: full size, 50 epochs and no augmentation.",
)
@click.option("--minutes", type=options.MINUTES, help="The training time. Default: 5, or the preset's epochs.")
@click.option("--steps", type=options.POSITIVE, help="A limit on each network's steps.")
@click.option("--fine_tune_checkpoint", metavar="SOURCE", help="Start from a model folder, timm's weights, or none.")
def train(dataset: str, model_dir: str, **choices: Any) -> None:
    """Train a model for your rig. The same command resumes a run that stopped."""
    from roadmark.retroreflection.training.train import train_estimator

    train_estimator(dataset, model_dir, **choices)
    click.echo(f"Wrote {model_dir}. Check it on frames that it has not seen, with `roadmark retro eval`")


@retro.command()
@_model_dir
@click.option("--minutes", type=options.MINUTES, required=True, help="The training time.")
@click.option("--fine_tune_checkpoint", default="none", metavar="SOURCE", help="A model folder, or pretrained.")
@_textures
def pretrain(**choices: Any) -> None:
    """Train the default model on simulated rigs alone, as the shipped weights were."""
    from roadmark.retroreflection.training.train import pretrain_estimator

    click.echo(f"Wrote {pretrain_estimator(**choices)}")


@retro.command("eval")
@click.argument("dataset")
@_model
@click.option("--json", "json_file", metavar="FILE", help="Also write the scores as JSON.")
def evaluate(dataset: str, model: str, json_file: str | None) -> None:
    """Score a model on labelled frames: those under val or test, or else all."""
    from roadmark.io.files import json_bytes, replace_own_file
    from roadmark.retroreflection.inference.estimator import Estimator
    from roadmark.retroreflection.inference.scoring import evaluate_estimator

    scores = evaluate_estimator(dataset, Estimator.load(model))
    which = "under val or test" if scores.held_out else "in all. Any that the model was trained on flatter it"
    click.echo(f"{len(scores.frames)} labelled frames {which}\n\n{scores.text()}")
    if json_file:
        replace_own_file(
            json_file, json_bytes(scores.to_json(), indent=1), b'"crop_error"', is_partial=bool(scores.problems)
        )
    options.fail_on(scores.problems)


@retro.command()
@click.argument("frames")
@_model
@options.out
@options.calibration
@click.option("--times", metavar="FILE", help="A table of frame and time. Default: times.csv, or the files' names.")
@click.option("--start", metavar="TIME", help="The time of the first frame, in ISO 8601. It needs --rate.")
@click.option("--rate", type=click.FloatRange(1e-4, 1e4), metavar="FPS", help="Frames a second.")
@click.option("--saturation", type=float, help="The value at which the camera clips.")
@click.option("--overlay", "overlays", is_flag=True, help="Also draw each frame with its masks, into DIR/overlays.")
def estimate(
    frames: str,
    model: str,
    out: str,
    calibration: str | None,
    colour: str | None,
    plate: str | None,
    saturation: float | None,
    **choices: Any,
) -> None:
    """Read the ratio of line to plate in each frame, into readings.csv and a plot."""
    from roadmark.retroreflection.inference.estimator import Estimator
    from roadmark.retroreflection.inference.files import estimate_files
    from roadmark.retroreflection.scene import Status

    estimator = Estimator.load(model, fit=options.read_fit(calibration, colour, plate), saturation=saturation)
    started = time.perf_counter()
    summary = estimate_files(frames, out, estimator, **choices)
    refused = ", ".join(f"{count} {status}" for status, count in summary.statuses.most_common() if status != Status.OK)
    click.echo(
        f"{summary.statuses[Status.OK]} readings from {summary.statuses.total()} frames" + (refused and f"; {refused}")
    )
    if summary.outside_calibration:
        click.echo(f"{summary.outside_calibration} readings lie outside the calibration's range, and have no RL")
    if set(summary.statuses) == {Status.UNREADABLE}:
        options.fail_on(summary.problems)
    if not summary.timed:
        click.echo("The frames have no times, which a survey needs; see --times, or --start and --rate")
    click.echo(f"Wrote readings.csv and readings.png to {out} in {time.perf_counter() - started:.1f} s")
    options.fail_on(summary.problems)


@retro.command()
@click.argument("pairs")
@click.option("--out", required=True, metavar="FILE", help="The calibration file.")
def calibrate(pairs: str, out: str) -> None:
    """Fit ratios to handheld RL readings. PAIRS has the columns ratio and rl, and may have colour, plate and site."""
    from roadmark.core.errors import RoadmarkError
    from roadmark.retroreflection.calibration import calibrate_rl

    result = calibrate_rl(pairs, out)
    click.echo("\n".join([*(fit.text() for fit in result.fits), f"Wrote {out}"]))
    if result.refused:
        raise RoadmarkError("\n  ".join(["these have no fit:", *result.refused]))

"""Commands that make models."""

import re
from typing import Any

import click

from roadmark.cli import options


def _parse_size(_context: click.Context, _option: click.Parameter, text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d{1,3})x([1-9]\d{1,3})", text.lower())):
        raise click.BadParameter(f"{text!r} is not a width and a height from 10 to 9999, such as 1280x720")
    return int(match[1]), int(match[2])


@click.command()
@options.config
@click.option(
    "--model_dir", "--train_dir", "model_dir", metavar="DIR", help="Where checkpoints go, and a run resumes from."
)
@click.option("--data", metavar="DATASET_OR_RECORDS", help="By default, the records that the config names.")
@click.option("--minutes", type=options.MINUTES, help="Fit the whole schedule into this time.")
@click.option("--num_train_steps", "steps", type=options.POSITIVE, help="Replaces the config's num_steps.")
@click.option(
    "--fine_tune_checkpoint",
    metavar="SOURCE",
    help="Start from: bundled, imagenet, none, a model or export folder, or a checkpoint.",
)
@click.option("--checkpoint_every_n", "checkpoint_every", type=options.POSITIVE, help="Also save every so many steps.")
@click.option("--checkpoint_dir", metavar="DIR", help="Do not train: score the checkpoints in DIR as they come.")
@click.option(
    "--run_once",
    type=bool,
    is_flag=False,
    flag_value=True,
    default=False,
    metavar="",
    help="With --checkpoint_dir, score only the latest.",
)
@click.option("--eval_timeout", default=3600.0, show_default=True, help="Seconds to wait for a new checkpoint.")
@click.option("--sample_1_of_n_eval_examples", "thinning", type=options.POSITIVE, help="Validate on every nth image.")
@click.option("--num_workers", type=options.POSITIVE, help="Checked against TF_CONFIG, which names the machines.")
@options.view
@options.camera
@options.label_map
@options.renames
@options.override
@options.api_logging
def train(
    checkpoint_dir: str | None,
    run_once: bool,
    eval_timeout: float,
    thinning: int | None,
    num_workers: int | None,
    **arguments: Any,
) -> None:
    """Train a detector. The same command resumes a run that stopped."""
    if num_workers is not None:
        from roadmark.engine.distribution import Cluster

        if num_workers != (named := max(1, len(Cluster.from_environment().trainers))):
            raise click.UsageError(f"--num_workers is {num_workers}, but TF_CONFIG names {named}")
    if thinning:
        arguments["override"] += f"\neval_input_reader {{ sample_1_of_n_examples: {thinning} }}"
    if checkpoint_dir is not None:
        from roadmark.pipelines.training.checkpoint_scoring import evaluate_checkpoints

        names = ("config", "model_dir", "data", "label_map", "camera", "renames", "override")
        if arguments["view"]:
            raise click.UsageError("a checkpoint is scored in its own view; --view is for training")
        timeout = None if run_once else eval_timeout
        scores, _ = evaluate_checkpoints(
            checkpoint_dir=checkpoint_dir, timeout=timeout, **{n: arguments[n] for n in names}
        )
        click.echo("\n".join(f"{name}: {value:.4f}" for name, value in scores.scalars().items()))
        return
    if arguments["model_dir"] is None:
        raise click.MissingParameter(param_hint="'--model_dir'", param_type="option")
    from roadmark.pipelines.training.train import train

    result = train(**arguments, eval_timeout=eval_timeout)
    score = "" if result.f1 is None else f" (validation F1 {result.f1:.4f})"
    click.echo(f"Best checkpoint: {result.checkpoint}{score}")


@click.command()
@click.option("--pipeline_config_path", "config", metavar="NAME_OR_FILE", help="Default: the checkpoint's own.")
@click.option(
    "--trained_checkpoint_dir",
    "--trained_checkpoint_prefix",
    "checkpoint",
    required=True,
    metavar="DIR",
    help="A model folder, whose best checkpoint is taken; or a checkpoint, an export or `bundled`.",
)
@click.option("--output_directory", "out", required=True, metavar="DIR", help="Where the export goes.")
@click.option("--onnx", is_flag=True, help="Also write model.onnx.")
@click.option(
    "--frame_size", default="1920x1080", show_default=True, callback=_parse_size, help="That of detect.tflite."
)
@click.option("--data", metavar="DATASET_OR_RECORDS", help="To calibrate int8 on, if the training records have moved.")
@click.option(
    "--input_type",
    default="image_tensor",
    show_default=True,
    help="Or float_image_tensor, encoded_image_string_tensor or tf_example.",
)
@click.option("--input_shape", hidden=True, expose_value=False)  # the API's; this SavedModel takes every shape
@click.option("--label_map", metavar="FILE", help="The classes of a checkpoint of the original API.")
@click.option("--camera", metavar="FILE", help="The bird's-eye view that a checkpoint of the API was trained in.")
@options.override
@options.api_logging
def export(**arguments: Any) -> None:
    """Export a trained detector as a SavedModel, for LiteRT, and as ONNX."""
    from roadmark.pipelines.export.exporter import export

    click.echo(f"Exported to {export(**arguments).folder}")


@click.command()
@click.argument("name", required=False)
def configs(name: str | None) -> None:
    """List the shipped pipeline configs, or print one to start your own from."""
    from roadmark.io.text import read_text
    from roadmark.pipelines.config.loading import find_config, shipped_configs

    if name:
        click.echo(read_text(find_config(name)), nl=False)
        return
    for shipped, path in shipped_configs().items():
        click.echo(f"{shipped:<24} {read_text(path).splitlines()[0].removeprefix('# ')}")

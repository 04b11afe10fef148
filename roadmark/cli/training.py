"""Commands that make models."""

from typing import Any

import click

from roadmark.cli import options


@click.command()
@options.config
@click.option("--model_dir", required=True, metavar="DIR", help="Where checkpoints go, and a run resumes from.")
@click.option("--data", metavar="DATASET_OR_RECORDS", help="By default, the records that the config names.")
@click.option("--minutes", type=options.MINUTES, help="Fit the whole schedule into this time.")
@click.option("--num_train_steps", "steps", type=options.POSITIVE, help="Fit the whole schedule into this many steps.")
@click.option(
    "--fine_tune_checkpoint",
    metavar="SOURCE",
    help="Start from: bundled, imagenet, none, a model or export folder, or a weights file.",
)
@click.option("--checkpoint_every_n", "checkpoint_every", type=options.POSITIVE, help="Also save every so many steps.")
@options.label_map
@options.renames
@options.override
@options.api_logging
def train(**arguments: Any) -> None:
    """Train a detector. The same command resumes a run that stopped."""
    from roadmark.pipelines.training import train

    result = train(**arguments)
    score = "" if result.f1 is None else f" (validation F1 {result.f1:.4f})"
    click.echo(f"Best checkpoint: {result.checkpoint}{score}")


@click.command()
@options.config
@click.option(
    "--trained_checkpoint_dir",
    "--trained_checkpoint_prefix",
    "checkpoint",
    required=True,
    metavar="DIR",
    help="A model folder, whose best checkpoint is taken; or a checkpoint, an export or `bundled`.",
)
@click.option("--output_directory", "out", required=True, metavar="DIR", help="Where the export goes.")
@click.option("--data", metavar="DATASET_OR_RECORDS", help="To calibrate int8 on, if the training records have moved.")
@options.override
@options.api_logging
def export(**arguments: Any) -> None:
    """Export a trained detector as a SavedModel and as LiteRT models."""
    from roadmark.pipelines.exporting import export

    click.echo(f"Exported to {export(**arguments).folder}")


@click.command()
@click.argument("name", required=False)
def configs(name: str | None) -> None:
    """List the shipped pipeline configs, or print one to start your own from."""
    from roadmark.core.files import read_text
    from roadmark.pipelines.config import find_config, shipped_configs

    if name:
        click.echo(read_text(find_config(name)), nl=False)
        return
    for shipped, path in shipped_configs().items():
        click.echo(f"{shipped:<24} {read_text(path).splitlines()[0].removeprefix('# ')}")

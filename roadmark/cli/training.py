"""Commands that make models."""

from typing import Any

import click

from roadmark.cli import options


@click.command()
@options.config
@click.option(
    "--model_dir", required=True, metavar="DIR", help="Where checkpoints go, and a run resumes from."
)
@click.option("--data", metavar="DATASET_OR_RECORDS", help="By default, the records that the config names.")
@click.option(
    "--minutes", type=click.FloatRange(min=0, min_open=True), help="Fit the whole schedule into this time."
)
@click.option(
    "--num_train_steps", "steps", type=options.POSITIVE, help="Fit the whole schedule into this many steps."
)
@click.option(
    "--fine_tune_checkpoint",
    metavar="SOURCE",
    help="Start from: bundled, imagenet, none, a model or export folder, or a weights file.",
)
@click.option(
    "--checkpoint_every_n", "checkpoint_every", type=options.POSITIVE, help="Also save every so many steps."
)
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

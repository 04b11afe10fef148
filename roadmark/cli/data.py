"""Commands that work on datasets."""

from typing import Any

import click

from roadmark.cli import options


@click.command()
@options.dataset
@click.option("--out", default="roadmark-check", show_default=True, metavar="DIR", help="Where the preview goes.")
def check(out: str, **dataset: Any) -> None:
    """Count a dataset's markings, list its problems and draw a preview."""
    from roadmark.reports.dataset_check import check_dataset

    result = check_dataset(options.load(**dataset), out)
    click.echo(result.text())
    options.fail_on(result.problems)
    if not (result.copies or result.placeholders or result.dataset.doubtful_turns):
        click.echo("No problems found.")


@click.command()
@options.dataset
@click.option("--to", required=True, type=options.FORMATS, help="The format to write.")
@options.out
def convert(to: str, out: str, **dataset: Any) -> None:
    """Write a dataset's annotations in another format, with copies of its images."""
    from roadmark.datasets.conversion import convert_dataset

    problems = convert_dataset(options.load(**dataset), to, out)
    click.echo(f"Wrote {to} annotations to {out}")
    options.fail_on(problems)


@click.command()
@options.dataset
@options.out
@options.view
@options.camera
@click.option("--mirror", is_flag=True, help="Add the paper's mirrored copies to the training split.")
def records(out: str, view: str | None, camera: str | None, mirror: bool, **dataset: Any) -> None:
    """Write a dataset as TFRecords with the Object Detection API's keys."""
    loaded = options.load(**dataset)  # first, so that a mistake in it shows before TensorFlow loads
    from roadmark.ipt.camera import read_cameras
    from roadmark.tfrecord_tools.writing import write_records

    summary = write_records(loaded, out, view=view, cameras=read_cameras(camera) if camera else (), mirror=mirror)
    counts = ", ".join(f"{count} {split} images" for split, count in summary.images.items())
    click.echo(f"Wrote {counts} and a label map of {len(loaded.classes)} classes to {out}")
    options.fail_on(summary.problems)

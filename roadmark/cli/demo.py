"""The whole workflow on simulated roads."""

import click

from roadmark.cli import options


@click.command()
@click.option("--out", default="roadmark-demo", show_default=True, metavar="DIR", help="Where everything goes.")
@click.option("--minutes", type=options.MINUTES, default=0.75, show_default=True, help="How long to fine-tune.")
def demo(out: str, minutes: float) -> None:
    """Run the whole workflow on simulated roads, offline, in about two minutes."""
    import roadmark
    from roadmark.core.files import local_path
    from roadmark.simulation.dataset import render_dataset

    folder = local_path(out)
    data, records, model, exported, found = (folder / name for name in ("data", "records", "model", "export", "found"))
    config, truth, report = (
        "paint_net_finetune",
        data / "test/polygon_annotations",
        folder / "report/report.html",
    )

    def announce(*words: object) -> None:
        click.secho("\n" + " ".join(map(str, words)), bold=True)

    announce("Rendering simulated roads into", data)
    render_dataset(data, {"train": 165, "test": 44})
    announce("roadmark records", data, "--out", records)
    roadmark.write_records(roadmark.load_dataset(data), records)
    announce(
        "roadmark train --pipeline_config_path",
        config,
        "--data",
        records,
        "--model_dir",
        model,
        "--minutes",
        minutes,
    )
    roadmark.train(config, model, records, minutes=minutes)
    announce(
        "roadmark export --pipeline_config_path",
        config,
        "--trained_checkpoint_dir",
        model,
        "--output_directory",
        exported,
    )
    roadmark.export(config, model, exported)
    announce("roadmark detect", data / "test/images", "--model", exported, "--out", found, "--overlay")
    roadmark.detect_files(data / "test/images", found, roadmark.Detector.load(exported), overlay=True)
    announce("roadmark eval --gt_dir", truth, "--pred_dir", found, "--report", report)
    evaluation = roadmark.evaluate(truth, found)
    roadmark.write_report(evaluation, report)
    click.echo(roadmark.official_text(evaluation))
    announce("These scores are on simulated roads. Open", report)

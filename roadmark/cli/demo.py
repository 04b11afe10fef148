"""The whole product on simulated roads."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import roadmark
from roadmark.cli import options

if TYPE_CHECKING:
    from roadmark.simulation.drive import Drive

_RIG, _ROAD = 2, 3
_RATES = b"kind,unit,rate\nline,m,1.80\ndouble,m,3.20\ncrossing,m2,9\nmarking,each,45\n"


@click.command()
@click.option("--out", default="roadmark-demo", show_default=True, metavar="DIR", help="Where everything goes.")
@click.option("--minutes", type=options.MINUTES, default=0.75, show_default=True, help="For fine-tuning both models.")
def demo(out: str, minutes: float) -> None:
    """Run the whole product on simulated roads, offline, in two to four minutes."""
    from roadmark.io.files import local_path

    folder = local_path(out)
    _detection(folder, 2 * minutes / 3)
    _retroreflection(folder / "retro", minutes / 3)
    report = _surveys(folder)
    _announce(f"All of this is simulated. The detector's scores are in {folder / 'report/report.html'}. Open {report}")


def _announce(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def _detection(folder: Path, minutes: float) -> None:
    from roadmark.simulation.dataset import render_dataset

    data, records, model, exported, found = (folder / name for name in ("data", "records", "model", "export", "found"))
    config, truth, report = "paint_net_finetune", data / "test/polygon_annotations", folder / "report/report.html"
    _announce(f"Rendering simulated roads into {data}")
    render_dataset(data, {"train": 165, "test": 44})
    _announce(f"roadmark records {data} --out {records}")
    roadmark.write_records(roadmark.load_dataset(data), records)
    _announce(
        f"roadmark train --pipeline_config_path {config} --data {records} --model_dir {model} --minutes {minutes:g}"
    )
    roadmark.train(config, model, records, minutes=minutes)
    _announce(
        f"roadmark export --pipeline_config_path {config} --trained_checkpoint_dir {model} "
        f"--output_directory {exported}"
    )
    roadmark.export(config, model, exported)
    _announce(f"roadmark detect {data / 'test/images'} --model {exported} --out {found} --overlay")
    roadmark.detect_files(data / "test/images", found, roadmark.Detector.load(exported), overlay=True)
    _announce(f"roadmark eval --gt_dir {truth} --pred_dir {found} --report {report}")
    evaluation = roadmark.evaluate(truth, found)
    roadmark.write_report(evaluation, report)
    click.echo(roadmark.official_text(evaluation))


def _retroreflection(folder: Path, minutes: float) -> None:
    data, model = folder / "data", folder / "model"
    _announce(f"roadmark retro simulate --out {data} --seed {_RIG} --train 60 --val 60 --usable_share 0.5 --format npy")
    roadmark.simulate_drives(data, {"train": 60, "val": 60}, seed=_RIG, usable_share=0.5, file_format="npy")
    _announce(f"roadmark retro train {data} --model_dir {model} --minutes {minutes:g}")
    roadmark.train_estimator(data, model, minutes=minutes)
    _announce(f"roadmark retro eval {data} --model {model}")
    click.echo(roadmark.evaluate_estimator(data, roadmark.Estimator.load(model)).text())


def _surveys(folder: Path) -> Path:
    from roadmark.io.files import write_atomically
    from roadmark.reports.roads.register_files import register_summary
    from roadmark.retroreflection.simulation.drives import START
    from roadmark.simulation.paintwork import Paintwork
    from roadmark.simulation.worn_drive import WornDrive
    from roadmark.survey.simulated import write_card

    paint, rates, out = Paintwork.random(450, _ROAD), folder / "rates.csv", folder / "register"
    years = {START.year - 1: paint, START.year: paint.a_year_on(_ROAD)}
    surveys = [folder / str(year) for year in years]
    for (year, own), survey in zip(years.items(), surveys, strict=True):
        _announce(f"Simulating a dashcam's card from {year}")
        drive = WornDrive(own, _ROAD, year)
        card = write_card(folder / f"card_{year}", drive, START.replace(year=year), (800, 450), 8)
        _announce(f"roadmark survey --video {card} --out {survey}")
        roadmark.write_survey(roadmark.survey_drive(video=card, out=survey), survey)
    _survey_with_readings(folder, drive, card)
    if not rates.exists():
        write_atomically(rates, _RATES)
    _announce(f"roadmark register {surveys[0]} {surveys[1]} --rates {rates} --out {out}")
    click.echo(register_summary(register := roadmark.merge_surveys(surveys, out, rates=rates)))
    return roadmark.write_register(register, out)


def _survey_with_readings(folder: Path, drive: "Drive", card: Path) -> None:
    from roadmark.reports.roads.survey_files import survey_summary
    from roadmark.survey.simulated import write_luminance

    frames, model, readings = (folder / "retro" / name for name in ("luminance", "model", "readings"))
    _announce("Simulating a luminance camera on that drive, and a line that reflects badly from 200 to 400 m")
    drive.worn, table, out = (200, 400), readings / "readings.csv", folder / "survey"
    min_ratio = write_luminance(frames, drive, _RIG)
    _announce(f"roadmark retro estimate {frames} --model {model} --out {readings} --overlay")
    roadmark.estimate_files(frames, readings, roadmark.Estimator.load(model), overlays=True)
    _announce(f"roadmark survey --video {card} --readings {table} --min_ratio {min_ratio} --out {out}")
    click.echo(
        survey_summary(survey := roadmark.survey_drive(video=card, out=out, readings=table, min_ratio=min_ratio))
    )
    roadmark.write_survey(survey, out)

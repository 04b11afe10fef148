"""Commands that run and score detectors. They do not import TensorFlow."""

import time
from typing import Any

import click

from roadmark.cli import options
from roadmark.core.errors import RoadmarkError


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@options.out
@click.option(
    "--model",
    metavar="EXPORT",
    help="An export, or its saved_model or a .tflite. Default: the bundled model.",
)
@click.option("--all", "all_paint", is_flag=True, help="Also give lane lines, further kinds of paint, and wear.")
@click.option("--threshold", type=options.SHARE, help="The lowest score to keep. Default: the model's own.")
@click.option("--overlay", is_flag=True, help="Also draw the results, into DIR/overlays.")
@click.option("--overwrite", is_flag=True, help="Remove an earlier run's results for other files from DIR.")
@click.option("--camera", metavar="FILE", help="The camera in use, from `roadmark calibrate`.")
@click.option("--camera_id", metavar="ID", help="Pick one of several views. Default: as the annotations say.")
@click.option("--vehicle_id", metavar="ID", help="Pick one of several views.")
@click.option("--outlines", is_flag=True, help="Give Mask R-CNN's outlines, and not their convex hulls.")
@click.option("--label_map", metavar="FILE", help="The classes of a SavedModel of the original API.")
def detect(sources: tuple[str, ...], out: str, overlay: bool, overwrite: bool, **loading: Any) -> None:
    """Find markings in images, videos and folders of them.

    SOURCE may also be a camera's number or a stream's address, which runs until Ctrl-C.
    """
    from roadmark.pipelines.inference.detector import Detector
    from roadmark.pipelines.inference.files import detect_files

    detector = Detector.load(**loading)
    started = time.perf_counter()
    summary = detect_files(sources, out, detector, overlay=overlay, overwrite=overwrite)
    done = {"images": summary.images, "video frames": summary.video_frames}
    inputs = " and ".join(f"{count} {kind}" for kind, count in done.items() if count) or "0 images"
    classes = ", ".join(
        f"{count} {'of class ' * label.isdecimal()}{label}" for label, count in summary.markings.most_common()
    )
    click.echo(f"Found {summary.markings.total()} markings in {inputs}" + (f": {classes}" if classes else ""))
    if any(done.values()):
        click.echo(f"Wrote the results to {out} in {time.perf_counter() - started:.1f} s")
    options.fail_on(summary.problems)


@click.command("eval")
@click.option("--gt_dir", required=True, metavar="DIR", help="The truth: a folder or a file, in any format.")
@click.option("--pred_dir", required=True, metavar="DIR", help="The predictions for the same images, likewise.")
@click.option("--split", metavar="NAME", help="Of a whole dataset. Default: the one that the predictions are for.")
@click.option("--coco", is_flag=True, help="Add COCO's box and mask AP.")
@click.option("--boxes/--outlines", default=None, help="What to compare. Default: boxes for a truth of boxes.")
@click.option("--iou_threshold", type=options.SHARE, default=0.3, show_default=True, help="A match must exceed it.")
@click.option("--json", "json_file", metavar="FILE", help="Also write the scores as JSON.")
@click.option("--report", metavar="FILE", help="Also write a self-contained HTML report.")
@click.option("--images", metavar="DIR", help="The images, if they are not beside the truth.")
@options.label_map
def evaluate(
    gt_dir: str,
    pred_dir: str,
    iou_threshold: float,
    json_file: str | None,
    report: str | None,
    images: str | None,
    label_map: str | None,
    **choices: Any,
) -> None:
    """Score predictions by CeyMo's rule, and print the official tables."""
    from roadmark.eval.folders import evaluate
    from roadmark.eval.tables import official_text
    from roadmark.io.files import json_bytes, local_path, replace_own_file

    evaluation = evaluate(gt_dir, pred_dir, iou_threshold, options.read_classes(label_map), images=images, **choices)
    for path in (local_path(name).resolve() for name in (json_file, report) if name):
        among_inputs = any(path.is_relative_to(local_path(folder).resolve()) for folder in (gt_dir, pred_dir))
        if among_inputs and path.suffix.lower() == ".json":
            raise RoadmarkError(f"{path}: lies among the files that are scored; write it somewhere else")
    click.echo(official_text(evaluation))
    if json_file:
        replace_own_file(json_file, json_bytes(evaluation.to_json(), indent=1), b'"iou_threshold"')
    if report:
        from roadmark.reports.evaluation_report import write_report

        write_report(evaluation, report, images)
        click.echo(f"Report: {report}", err=True)

"""Scores predictions against true annotations."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from roadmark.core.errors import RoadmarkError, first_few, naming
from roadmark.core.markings import ANY_CLASS, CEYMO_SCENARIOS, Annotation, Marking
from roadmark.core.progress import progress
from roadmark.core.taxonomy import BEYOND_CEYMO, CEYMO, Taxonomy, distinct_spellings
from roadmark.datasets.formats import labelme
from roadmark.datasets.formats.conventions import skipped_text
from roadmark.datasets.samples import Sample, by_name
from roadmark.eval.matching import DEFAULT_IOU_THRESHOLD, ImagePair
from roadmark.eval.scores import Evaluation
from roadmark.io.files import PathLike, existing_folder, list_files, local_path
from roadmark.io.text import read_text

log = logging.getLogger(__name__)

Side = dict[str, Sample]  # by the image's name


def evaluate(
    gt_dir: PathLike,
    pred_dir: PathLike,
    iou_threshold: float = DEFAULT_IOU_THRESHOLD,
    classes: Sequence[str] | None = None,
    *,
    coco: bool = False,
    boxes: bool | None = None,
    split: str | None = None,
    images: PathLike | None = None,
) -> Evaluation:
    """Scores by CeyMo's rule. Each side is a folder or a file in any format, and images are paired by stem.

    Args:
        classes: By default they are inferred.
        coco: Also compute COCO's box and mask AP, as the result's `coco`.
        boxes: Compare the boxes around the shapes. By default, where the truth is all boxes and not in labelme files.
        split: Which of a dataset's to score. By default, the one that the predictions are for.
        images: Their folder, where YOLO labels need their sizes and they are not beside them.
    """
    paths = [path if (path := local_path(each)).is_file() else existing_folder(each) for each in (gt_dir, pred_dir)]
    truth, predictions = None if split else _labelme_side(paths[0]), _labelme_side(paths[1])
    is_official = truth is not None
    if truth is None or predictions is None:
        from roadmark.eval.sources import read_sides  # late: the official case needs no OpenCV

        truth, predictions = read_sides(paths[0], paths[1], truth, predictions, classes or (), split, images)
    pairs = _paired(truth, predictions, pred_dir)
    if skipped := skipped_text(side.annotation for pair in pairs.values() for side in pair):
        log.warning("%s", skipped)
    true, found = ([pair[side].annotation for pair in pairs.values()] for side in (0, 1))
    found = _without_unlabelled_kinds(found, true, classes or ())
    taxonomy = Taxonomy.declared(classes) if classes else _classes_of(true, found)
    scored = [
        ImagePair(name, _named(a, taxonomy, one), _named(b, taxonomy, other), a.scenario, one)
        for (name, (one, other)), a, b in zip(pairs.items(), true, found, strict=True)
    ]
    by_boxes = _compares_boxes(scored, is_official) if boxes is None else boxes
    evaluation = Evaluation(scored, taxonomy.names, iou_threshold, by_boxes)
    if regions := sum(len(image.ignored) for image in evaluation.images):
        log.info(
            "Not scored: %d ignored regions, and %d predictions in them", regions, sum(map(len, evaluation.excused))
        )
    if coco:
        from roadmark.eval.coco import box_and_mask_scores

        with naming(f"{gt_dir} and {pred_dir}"):
            evaluation.coco = box_and_mask_scores(true, found, taxonomy)
    return evaluation


def _labelme_side(folder: Path) -> Side | None:
    """None unless it holds a labelme file for each image, as the official script takes them."""
    paths = [path for path in list_files(folder) if path.suffix.lower() == ".json"]
    if not any('"shapes"' in read_text(path) for path in paths):
        return None
    return by_name([Sample(None, path, labelme.read(path)) for path in progress(paths, "Reading")])


def _paired(truth: Side, predictions: Side, pred_dir: PathLike) -> dict[str, tuple[Sample, Sample]]:
    def shown(name: str, side: Side) -> str:
        return f"{name}.json" if side[name].image_file is None else name

    if missing := [shown(name, truth) for name in truth if name not in predictions]:
        raise RoadmarkError(
            f"{pred_dir}: no prediction file {first_few(missing)}. Every true file needs one, "
            "with an empty list of shapes where nothing was found"
        )
    if extra := [shown(name, predictions) for name in predictions if name not in truth]:
        log.warning("%s: not scored, having no true file: %s", pred_dir, first_few(extra))
    pairs = {name: (true, predictions[name]) for name, true in truth.items()}
    for true, found in pairs.values():
        if (own := true.annotation.size) and (other := found.annotation.size) and own != other:
            raise RoadmarkError(
                f"{found.annotation_file}: is for an image of {other[0]}x{other[1]}, "
                f"but {true.annotation_file} is for one of {own[0]}x{own[1]}"
                + ". If it ignores the image's EXIF tag, `roadmark convert --to labelme` turns it upright"
                * (own == other[::-1])
            )
    return pairs


def _compares_boxes(images: Sequence[ImagePair], is_official: bool) -> bool:
    true = [marking.is_box for image in images for marking in image.truth if not marking.ignored]
    if not true or not all(true) or all(marking.is_box for image in images for marking in image.predictions):
        return False
    if is_official:
        log.warning("The truth is all boxes, and the official rule compares outlines; --boxes compares their boxes")
    else:
        log.info("The truth is all boxes, so the boxes around the predictions are scored")
    return not is_official


def _without_unlabelled_kinds(
    predictions: list[Annotation], truth: list[Annotation], classes: Sequence[str]
) -> list[Annotation]:
    """`detect --all` gives kinds of paint that most data has no labels for, and those are no false markings."""
    labelled = {*classes, *(m.label for each in truth for m in each.markings)} - {ANY_CLASS}
    if not all(label in CEYMO or label in BEYOND_CEYMO for label in labelled):
        return predictions  # beside a user's own classes, these names are the user's too
    unlabelled = set(BEYOND_CEYMO.names) - {BEYOND_CEYMO.name_of(label) for label in labelled if label not in CEYMO}
    if not (found := sorted({m.label for each in predictions for m in each.markings} & unlabelled)):
        return predictions
    log.info("Not scored, since the truth labels none: %s", ", ".join(found))
    return [replace(each, markings=[m for m in each.markings if m.label not in found]) for each in predictions]


def _classes_of(truth: list[Annotation], predictions: list[Annotation]) -> Taxonomy:
    true_labels, found_labels = (
        [m.label for annotation in side for m in annotation.markings if m.label != ANY_CLASS]
        for side in (truth, predictions)
    )
    # The official files name their scenario, and get the official table however few classes they hold.
    spelled = all(label in CEYMO for label in {*true_labels, *found_labels})
    is_official = spelled and all(annotation.scenario in CEYMO_SCENARIOS for annotation in truth)
    taxonomy = CEYMO if is_official else Taxonomy.inferred(true_labels or found_labels)
    true_names = {taxonomy[label].name for label in true_labels if label in taxonomy}
    if true_names and found_labels and not any(x in taxonomy and taxonomy[x].name in true_names for x in found_labels):
        log.warning("The predictions and the truth share no class. Was `detect` given the right --model?")
    if taxonomy.names[: len(CEYMO)] == CEYMO.names:  # among these, any other label is a typo
        return taxonomy
    # A model may know classes that this truth happens to lack.
    more = Taxonomy.own(distinct_spellings(label for label in found_labels if label not in taxonomy))
    return Taxonomy(tuple(sorted([*taxonomy, *more], key=lambda each: each.name.casefold())))


def _named(annotation: Annotation, taxonomy: Taxonomy, sample: Sample) -> list[Marking]:
    try:
        return [
            m if m.label in taxonomy.names else replace(m, label=taxonomy.name_of(m.label)) for m in annotation.markings
        ]
    except ValueError as error:
        raise RoadmarkError(f"{sample.annotation_file}: {error}. For other classes, pass --label_map") from error

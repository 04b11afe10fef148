"""Scores a folder of predictions against a folder of true annotations."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from roadmark.core.errors import RoadmarkError, first_few
from roadmark.core.markings import ANY_CLASS, CEYMO_SCENARIOS, Annotation, Marking
from roadmark.core.progress import progress
from roadmark.core.taxonomy import BEYOND_CEYMO, CEYMO, Taxonomy, distinct_spellings
from roadmark.datasets.formats import labelme
from roadmark.datasets.formats.conventions import skipped_text
from roadmark.eval.matching import DEFAULT_IOU_THRESHOLD, ImagePair
from roadmark.eval.scores import Evaluation
from roadmark.io.files import PathLike, existing_folder, list_files, unique_names
from roadmark.io.text import read_json

log = logging.getLogger(__name__)


def evaluate(
    gt_dir: PathLike,
    pred_dir: PathLike,
    iou_threshold: float = DEFAULT_IOU_THRESHOLD,
    classes: Sequence[str] | None = None,
) -> Evaluation:
    """Scores labelme files by CeyMo's rule. Files are paired by stem; `classes` is inferred by default."""
    truth_files, prediction_files = _json_files(gt_dir), _json_files(pred_dir)
    if not truth_files:
        raise RoadmarkError(f"{gt_dir}: holds no .json files; `roadmark convert --to labelme` makes them")
    if missing := [f"{name}.json" for name in truth_files if name not in prediction_files]:
        if not labelme.is_labelme(read_json(first := truth_files[missing[0].removesuffix(".json")])):
            raise RoadmarkError(f"{first}: not a labelme file; `roadmark convert --to labelme` makes them")
        raise RoadmarkError(
            f"{pred_dir}: no prediction file {first_few(missing)}. Every true file needs one, "
            "with an empty list of shapes where nothing was found"
        )
    if extra := [path.name for name, path in prediction_files.items() if name not in truth_files]:
        log.warning("%s: not scored, having no true file: %s", pred_dir, first_few(extra))
    truth = {path: labelme.read(path) for path in progress(truth_files.values(), "Reading truth")}
    paths = [prediction_files[name] for name in truth_files]
    predictions = {path: labelme.read(path) for path in progress(paths, "Reading predictions")}
    if skipped := skipped_text([*truth.values(), *predictions.values()]):
        log.warning("%s", skipped)
    predictions = _without_unlabelled_kinds(predictions, [*truth.values()], classes or ())
    taxonomy = Taxonomy.declared(classes) if classes else _classes_of([*truth.values()], [*predictions.values()])
    images = []
    for name, truth_file in truth_files.items():
        true, found = truth[truth_file], predictions[prediction_files[name]]
        if true.size and found.size and true.size != found.size:
            raise RoadmarkError(
                f"{prediction_files[name]}: is for an image of {found.size[0]}x{found.size[1]}, "
                f"but {truth_file} is for one of {true.size[0]}x{true.size[1]}"
                + ". If it ignores the image's EXIF tag, `roadmark convert --to labelme` turns it upright"
                * (true.size == found.size[::-1])
            )
        markings = _named(true, taxonomy, truth_file), _named(found, taxonomy, prediction_files[name])
        images.append(ImagePair(name, *markings, true.scenario, truth_file))
    evaluation = Evaluation(images, taxonomy.names, iou_threshold)
    if regions := sum(len(image.ignored) for image in evaluation.images):
        log.info(
            "Not scored: %d ignored regions, and %d predictions in them", regions, sum(map(len, evaluation.excused))
        )
    return evaluation


def _without_unlabelled_kinds(
    predictions: dict[Path, Annotation], truth: list[Annotation], classes: Sequence[str]
) -> dict[Path, Annotation]:
    """`detect --all` gives kinds of paint that most data has no labels for, and those are no false markings."""
    labelled = {*classes, *(m.label for each in truth for m in each.markings)} - {ANY_CLASS}
    if not all(label in CEYMO or label in BEYOND_CEYMO for label in labelled):
        return predictions  # beside a user's own classes, these names are the user's too
    unlabelled = set(BEYOND_CEYMO.names) - {BEYOND_CEYMO.name_of(label) for label in labelled if label not in CEYMO}
    if found := sorted({m.label for each in predictions.values() for m in each.markings} & unlabelled):
        log.info("Not scored, since the truth labels none: %s", ", ".join(found))
    return {
        path: replace(each, markings=[m for m in each.markings if m.label not in found])
        for path, each in predictions.items()
    }


def _json_files(folder: PathLike) -> dict[str, Path]:
    paths = [path for path in list_files(existing_folder(folder)) if path.suffix.lower() == ".json"]
    return dict(zip(unique_names(paths), paths, strict=True))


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


def _named(annotation: Annotation, taxonomy: Taxonomy, path: Path) -> list[Marking]:
    try:
        return [
            m if m.label in taxonomy.names else replace(m, label=taxonomy.name_of(m.label)) for m in annotation.markings
        ]
    except ValueError as error:
        raise RoadmarkError(f"{path}: {error}. For other classes, pass --label_map") from error

"""Sets whole scenes aside for validation, where the data has no such split."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

from natsort import natsorted

from roadmark.datasets.copies import find_copies, group_scenes, scene_of
from roadmark.pipelines.data.leaks import fingerprints
from roadmark.tfrecord_tools.reading import Record

log = logging.getLogger(__name__)

_FEWEST_FRAMES_TO_CUT = 10


def split_off_validation(records: list[Record], share: float) -> tuple[list[Record], list[Record]]:
    """Training and validation records, the latter with about `share` of the images and of each class.

    Scenes and videos stay whole where that leaves enough to validate on. Otherwise the longest gives some stretches,
    and the frames around them are used for neither. The choice is the same in every run.
    """
    if share <= 0:
        return records, []
    scenes = group_scenes(fingerprints(records))
    held, gap = _choose_scenes(records, scenes, share), set[int]()
    longest = max(scenes, key=len)
    if len(held) < share / 2 * len(records) and len(longest) >= _FEWEST_FRAMES_TO_CUT:
        frames = natsorted(longest, key=lambda index: records[index].fingerprint.name)
        length = max(3, round(share * len(frames) / 2))
        stretches = [frames[start : start + length] for start in range(0, len(frames), length)]
        held = _choose_scenes(records, [scene for scene in scenes if scene is not longest] + stretches, share)
        reach = max(2, length // 2)
        gap = {near for at, i in enumerate(frames) if i in held for near in frames[max(0, at - reach) : at + reach + 1]}
    validation = [records[index] for index in sorted(held)]
    training = [record for index, record in enumerate(records) if index not in held and index not in gap]
    # Where the picture hardly ever changes, the gap is all that can be had.
    if 2 * len(copies := find_copies(fingerprints(training), fingerprints(validation), by_name=False)) < len(training):
        training = [record for index, record in enumerate(training) if index not in copies]
    if not training:
        return records, []
    if unused := len(records) - len(training) - len(validation):
        log.info("%d images are too near the validation images to train on", unused)
    return training, validation


def split_off_by_name(records: list[Record], share: float) -> tuple[list[Record], list[Record]]:
    """As version 0.1.0 chose, which knew a scene by its name alone and did not store its choice."""
    scenes = defaultdict(list)
    for index, record in enumerate(records):
        scenes[scene_of(record.fingerprint.name) or index].append(index)
    held = _choose_scenes(records, list(scenes.values()), share)
    return [r for index, r in enumerate(records) if index not in held], [records[index] for index in sorted(held)]


def _choose_scenes(records: Sequence[Record], scenes: list[list[int]], share: float) -> set[int]:
    """Every class that is in two scenes or more ends up on both sides, where the scenes allow it."""

    def order(scene: list[int]) -> tuple[int, bytes]:
        """Long ones last, and otherwise shuffled by name, so that more images change the choice little."""
        name = min(scene_of(records[index].fingerprint.name) or f"unnamed {index}" for index in scene)
        is_long = len(scene) > max(_FEWEST_FRAMES_TO_CUT, 2 * share * len(records))
        return is_long * len(scene), hashlib.sha256(name.encode()).digest()

    labelled = [
        (scene, Counter(label for index in scene for label in records[index].labels))
        for scene in sorted(scenes, key=order)
    ]
    totals = Counter(label for record in records for label in record.labels)
    held_labels: Counter[str] = Counter()
    held: set[int] = set()

    def hold_out(scene: list[int], labels: Counter[str]) -> None:
        leaves_every_class = all(held_labels[label] + n < totals[label] for label, n in labels.items())
        most = len(records) - 1 if len(scene) < _FEWEST_FRAMES_TO_CUT else max(share, 0.5) * len(records)
        if scene[0] not in held and leaves_every_class and len(held) + len(scene) <= most:
            held_labels.update(labels)
            held.update(scene)

    for label in sorted(totals, key=lambda label: (totals[label], label)):  # rare classes have the least choice
        for scene, labels in labelled:
            if label in labels and held_labels[label] < share * totals[label]:
                hold_out(scene, labels)
    # Scenes without markings get their share too: they show false detections.
    empty = [(scene, labels) for scene, labels in labelled if not labels]
    for scene, labels in empty[: round(share * len(empty))]:
        hold_out(scene, labels)
    return held

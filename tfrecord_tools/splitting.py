"""Sets validation images aside by scene, so that near copies of training images cannot flatter a score."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from roadmark.core.markings import Annotation


def scene_of(file_name: str) -> str:
    """`141`, `141a` and Roboflow's `141b_jpg.rf.<hash>` are frames of one scene."""
    path = PurePosixPath(file_name)
    stem = re.sub(r"(_[a-zA-Z]+)?\.rf\.\w+$", "", path.stem.removesuffix(".mirrored"))
    return str(path.parent / re.sub(r"(?<=\d)[a-z]$", "", stem))


def choose_validation(annotations: Sequence[Annotation], share: float) -> set[int]:
    """The indices of whole scenes that hold about `share` of the images and of each class.

    Every class that is in two scenes or more ends up on both sides, where the scenes allow it. The choice
    depends on names and labels alone, so it is the same in every run.
    """
    images: dict[str, list[int]] = defaultdict(list)
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for index, annotation in enumerate(annotations):
        scene = scene_of(annotation.image_path) if annotation.image_path else f"unnamed {index}"
        images[scene].append(index)
        labels[scene].update(marking.label for marking in annotation.markings)
    scenes = sorted(images, key=lambda scene: hashlib.sha256(scene.encode()).digest())
    totals = Counter(label for counts in labels.values() for label in counts.elements())
    held_labels: Counter[str] = Counter()
    held_images: set[int] = set()

    def hold_out(scene: str) -> None:
        leaves_every_class = all(held_labels[label] + n < totals[label] for label, n in labels[scene].items())
        leaves_an_image = len(held_images) + len(images[scene]) < len(annotations)
        if images[scene][0] not in held_images and leaves_every_class and leaves_an_image:
            held_labels.update(labels[scene])
            held_images.update(images[scene])

    for label in sorted(totals, key=lambda label: (totals[label], label)):  # rare classes have the least choice
        for scene in scenes:
            if label in labels[scene] and held_labels[label] < share * totals[label]:
                hold_out(scene)
    # Scenes without markings get their share too: they show false detections.
    empty_scenes = [scene for scene in scenes if not labels[scene]]
    for scene in empty_scenes[: round(share * len(empty_scenes))]:
        hold_out(scene)
    return held_images

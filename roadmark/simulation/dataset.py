"""A simulated dataset in CeyMo's layout."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from roadmark.core.markings import CEYMO_SCENARIOS, Size
from roadmark.core.progress import parallel_map, progress
from roadmark.core.taxonomy import CEYMO
from roadmark.datasets.formats import colour_mask, labelme, voc
from roadmark.io.files import PathLike, json_bytes, local_path
from roadmark.io.images import encode_jpeg
from roadmark.io.outputs import OutputFolder
from roadmark.simulation.road_scene import render_scene


def render_dataset(
    out: PathLike,
    splits: Mapping[str, int],
    size: Size = (1280, 720),
    classes: Sequence[str] = CEYMO.names,
    seed: int = 0,
) -> Path:
    """Renders a number of images for each split, with all three of CeyMo's forms of annotation."""
    images = [(split, number) for split, count in splits.items() for number in range(1, count + 1)]
    symbols = [label for label in classes if CEYMO[label].kind == "symbol"] or list(classes)

    def render(numbered: tuple[int, tuple[str, int]]) -> None:
        index, (split, number) = numbered
        rng = np.random.default_rng([seed, index])
        # Classes take turns, so that even a small split holds every one.
        labels = [classes[index % len(classes)], *map(str, rng.choice(symbols, rng.integers(3)))]
        pixels, annotation = render_scene(labels, CEYMO_SCENARIOS[index % len(CEYMO_SCENARIOS)], size, rng)
        annotation = replace(annotation, image_path=f"../images/{number}.jpg")
        mask = colour_mask.encode(annotation.markings, size, CEYMO.colours)
        output.write(f"{split}/images/{number}.jpg", encode_jpeg(pixels))
        output.write(f"{split}/polygon_annotations/{number}.json", json_bytes(labelme.document_of(annotation)))
        output.write(f"{split}/bbox_annotations/{number}.xml", voc.encode(annotation))
        output.write(f"{split}/mask_annotations/{number}.png", mask)

    with OutputFolder(local_path(out), "render").replacing(f"{s}/images/{n}.jpg" for s, n in images) as output:
        for _ in progress(parallel_map(render, enumerate(images)), "Rendering", total=len(images)):
            pass
    return output.folder

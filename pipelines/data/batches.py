"""Training batches. Each follows from the seed and its step alone, so a resumed run sees the same ones."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from numpy.random import Generator
from numpy.typing import NDArray

from roadmark.core.markings import Marking, Pixels, Size
from roadmark.core.polygons import outlines_of
from roadmark.core.taxonomy import LANE_LINE
from roadmark.io.images import size_of
from roadmark.ipt.view import UNIT_SQUARE, View
from roadmark.nets.tensorflow import tf
from roadmark.nets.weights import Arrays
from roadmark.pipelines.config.schema.pipeline_pb2 import TrainConfig
from roadmark.pipelines.data.augmentation import Augmenter, Shot
from roadmark.pipelines.data.horizons import Horizon, thumbnail_example, top_of_paint
from roadmark.pipelines.data.strips import stacked_strips
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.tfrecord_tools.reading import Record

_PER_OBJECT = "objects/"
_ABOVE_HORIZON, _STOP_LINE_WIDTH = (0.005, 0.06), 0.007  # of the frame's height


def repeat_factors(labels_by_image: Sequence[set[str]], threshold: float) -> NDArray[np.float64]:
    """How often an epoch should show each image, by its rarest class."""
    images_with = Counter(label for labels in labels_by_image for label in labels)
    factors = {label: (threshold * len(labels_by_image) / count) ** 0.5 for label, count in images_with.items()}
    return np.array([max([1.0, *(factors[label] for label in labels)]) for labels in labels_by_image])


class ImageOrder:
    """An endless order of images: shuffled epochs, in which each image comes up as often as its factor says."""

    def __init__(self, factors: NDArray[np.float64], seed: int) -> None:
        self._bounds = np.cumsum(factors)
        self._epoch_length = int(self._bounds[-1])
        self._seed = seed
        self._epoch = lru_cache(maxsize=2)(self._shuffle)

    def __getitem__(self, position: int) -> int:
        epoch, index = divmod(position, self._epoch_length)
        return int(self._epoch(epoch)[index])

    def _shuffle(self, epoch: int) -> NDArray[np.intp]:
        rng = np.random.default_rng([self._seed, 0, epoch])
        return rng.permutation(np.searchsorted(self._bounds, np.arange(self._epoch_length) + rng.random()))


class Batches:
    def __init__(
        self,
        records: Sequence[Record],
        info: ModelInfo,
        targets: Callable[[list[Marking], Size], Arrays],
        config: TrainConfig,
        share: range | None = None,
    ) -> None:
        """`share` is the places in each batch that this machine fills; by default, all."""
        self._share = share or range(config.batch_size)
        self._records = records
        self._info = info
        self._targets = targets
        self._size, self._seed = config.batch_size, config.seed
        self._augmenter = Augmenter(config.data_augmentation_options, info.whole_taxonomy, records)
        tops = [top for record in records if (top := top_of_paint(record.annotation, record.size)) is not None]
        self._usual_top = float(np.median(tops or [1]))
        labels = [set(record.labels) for record in records]
        self._order = ImageOrder(repeat_factors(labels, config.repeat_factor_threshold), config.seed)

    def __getitem__(self, step: int) -> Arrays:
        """uint8 `images`, the model's targets, and `seeds`."""
        first = step * self._size
        leader = self._records[self._order[first * self._augmenter.most_strips]]
        view = self._info.input_view(leader.size)  # where sizes differ, it holds for all
        examples = [self._example(first + index, view) for index in self._share]
        return {name: _stack(name, [example[name] for example in examples]) for name in examples[0]}

    def shapes(self) -> dict[str, tf.TensorSpec]:
        specs = {}
        for name, array in self[0].items():
            shape: list[int | None] = list(array.shape)
            if name.startswith(_PER_OBJECT):
                shape[1] = None
            elif name == "images" and self._info.size_range:
                shape[1:3] = None, None
            specs[name] = tf.TensorSpec(shape, array.dtype)
        return specs

    def _example(self, position: int, view: View) -> Arrays:
        rng, most = np.random.default_rng([self._seed, 1, position]), self._augmenter.most_strips
        places = range(position * most, position * most + 1 + rng.integers(most))
        images, markings, extras = zip(*(self._rendered(self._order[at], view, rng) for at in places), strict=True)
        image, shown = stacked_strips(list(zip(images, markings, strict=True)), rng)
        return extras[0] | {"images": image} | self._targets(shown, size_of(image))

    def _rendered(self, index: int, view: View, rng: Generator) -> tuple[Pixels, list[Marking], Arrays]:
        """A record's augmented view, its markings, and the rest of its example."""
        record = self._records[index]
        annotation, abilities = record.annotation, self._info.decoder.abilities
        horizon = Horizon.of(annotation, record.size, self._usual_top) if abilities.horizon or abilities.wear else None
        if abilities.horizon and horizon:
            top = rng.uniform(horizon.highest, horizon.lowest) - rng.uniform(*_ABOVE_HORIZON)
            view = View.band(float(np.clip(top, 0, 0.8)), 1, view.size)
        markings = annotation.markings + (self._lines_of(record) if abilities.lane_lines else [])
        shot = Shot(view, markings, record.size, horizon.vanishing_point if horizon else None)
        shot = self._augmenter.move(shot, rng)
        frame = record.read_frame(shot.view.frame_size_needed).pixels
        image, markings = self._augmenter.render(frame, shot, rng)
        if abilities.lane_lines and annotation.lines is None:
            markings = [*markings, Marking(LANE_LINE, UNIT_SQUARE * shot.view.size, ignored=True)]
        extras: Arrays = {"seeds": rng.integers(1 << 30, size=2, dtype=np.int32)}
        extras |= thumbnail_example(frame, horizon, annotation.scenario, rng) if abilities.horizon else {}
        return image, markings, extras

    def _lines_of(self, record: Record) -> list[Marking]:
        """A stop line's polyline becomes the outline that the model gives for one."""
        taxonomy, lines = self._info.whole_taxonomy, []
        for line in record.annotation.lines or ():
            if line.label == LANE_LINE or line.ignored:
                lines.append(replace(line, label=LANE_LINE))
            elif line.label in taxonomy:
                width = line.attributes.get("width")
                width = width if isinstance(width, int | float) and width > 0 else _STOP_LINE_WIDTH * record.size[1]
                outlines = outlines_of(shapely.linestrings(line.polygon).buffer(width / 2, cap_style="flat"))
                lines += [Marking(taxonomy.name_of(line.label), outline) for outline in outlines]
        return lines


def _stack(name: str, arrays: list[NDArray[Any]]) -> NDArray[Any]:
    if not name.startswith(_PER_OBJECT):
        return np.stack(arrays)
    stacked = np.zeros((len(arrays), max(1, *map(len, arrays)), *arrays[0].shape[1:]), arrays[0].dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[: len(array)] = array
    return stacked

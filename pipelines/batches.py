"""Training batches. Each follows from the seed and its step alone, so a resumed run sees the same ones."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from roadmark.core.markings import Marking
from roadmark.ipt.view import View
from roadmark.nets.weights import Arrays
from roadmark.pipelines.augmentation import Augmenter, Shot
from roadmark.tfrecord_tools.reading import Record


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
        view: View,
        augmenter: Augmenter,
        targets: Callable[[list[Marking]], Arrays],
        size: int,
        repeat_factor_threshold: float,
        seed: int,
    ) -> None:
        self._records = records
        self._view = view
        self._augmenter = augmenter
        self._targets = targets
        self._size = size
        self._seed = seed
        labels = [{marking.label for marking in record.annotation.markings} for record in records]
        self._order = ImageOrder(repeat_factors(labels, repeat_factor_threshold), seed)

    def __getitem__(self, step: int) -> Arrays:
        """uint8 `images`, and the model's targets."""
        examples = [self._example(step * self._size + index) for index in range(self._size)]
        return {name: np.stack([example[name] for example in examples]) for name in examples[0]}

    def _example(self, position: int) -> Arrays:
        record = self._records[self._order[position]]
        frame = record.read_frame(self._view.frame_size_needed)
        shot = Shot(self._view, record.annotation.markings, frame.size)
        image, markings = self._augmenter(frame.pixels, shot, np.random.default_rng([self._seed, 1, position]))
        return {"images": image, **self._targets(markings)}

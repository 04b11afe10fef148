"""What the trainer and the exporter need from any architecture."""

from collections.abc import Sequence
from typing import Protocol

from roadmark.core.markings import Marking, Size
from roadmark.nets.tensorflow import Tensors, tf
from roadmark.nets.weights import Arrays, HasWeights


class DetectionModel(Protocol):
    network: HasWeights
    runs_on_litert: bool

    def targets(self, markings: list[Marking], size: Size) -> Arrays:
        """What the loss needs to know about one image, from markings in its pixels.

        Arrays named `objects/...` have a row for each object; a batch pads them with zeros.
        """

    def losses(self, batch: Tensors) -> Tensors:
        """Named loss terms for uint8 `images`, their targets, and `seeds`, a pair for each, for anything random."""

    def predict(self, pixels: tf.Tensor, min_score: tf.Tensor) -> Tensors:
        """What the decoder reads, for one float image of the view: (1, height, width, 3), 0 to 255.

        A decoder that has more signatures needs a method like this for each.
        """

    def serve(self, image: tf.Tensor) -> Tensors:
        """The SavedModel's outputs, without a batch axis, for one float image of any size."""

    def detect_in_frame(self, frame: tf.Tensor) -> Tensors:
        """The API's `detection_*` outputs, padded and without a batch axis, for one whole image of any size."""

    def freeze_statistics(self) -> None:
        """From now on `losses` applies batch norm as inference does. Its scales and offsets still learn."""

    def freeze(self) -> None:
        """Declares that the weights are final, before an export."""

    def load_imagenet(self, arrays: Arrays | None) -> None:
        """Sets the backbone from a timm weights file, which is downloaded if none is given."""

    def fine_tune_from(self, arrays: Arrays, classes: Sequence[str]) -> None:
        """Takes over the weights of a model of the same architecture.

        `classes` are that model's, if they are known, by this model's names; those that this one lacks are empty.
        """

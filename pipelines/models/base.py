"""What the trainer and the exporter need from any architecture."""

from collections.abc import Sequence
from typing import Protocol

from roadmark.core.markings import Marking
from roadmark.core.tensorflow import keras, tf
from roadmark.nets.learner import Tensors
from roadmark.nets.weights import Arrays


class DetectionModel(Protocol):
    network: keras.Model  # holds every weight

    def targets(self, markings: list[Marking]) -> Arrays:
        """What the loss needs to know about one image, from markings in the view's pixels."""

    def losses(self, batch: Tensors) -> Tensors:
        """Named loss terms for uint8 `images` and their targets."""

    def predict(self, pixels: tf.Tensor) -> Tensors:
        """The outputs that the architecture's decoder reads, for float RGB from 0 to 255 in the view's size."""

    def serve(self, images: tf.Tensor) -> Tensors:
        """The SavedModel's outputs, for a batch of uint8 images of any size."""

    def load_imagenet(self, arrays: Arrays | None) -> None:
        """Sets the backbone from a timm weights file, which is downloaded if none is given."""

    def fine_tune_from(self, arrays: Arrays, classes: Sequence[str]) -> None:
        """Takes over the weights of a model of the same architecture that had these classes."""

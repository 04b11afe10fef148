"""Writes and runs SavedModels."""

from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError, WriteError
from roadmark.core.markings import Pixels
from roadmark.core.quiet import native_logs_hidden
from roadmark.core.tensorflow import tf
from roadmark.nets.conversion import module_holding
from roadmark.nets.learner import Tensors
from roadmark.nets.weights import Arrays
from roadmark.pipelines.models.base import DetectionModel

_IMAGES = tf.TensorSpec([None, None, None, 3], tf.uint8, name="input_tensor")


def write_saved_model(model: DetectionModel, folder: Path) -> None:
    def serve(input_tensor: tf.Tensor) -> Tensors:
        return model.serve(input_tensor)

    module = module_holding(model.network)
    module.__call__ = tf.function(serve, input_signature=[_IMAGES], autograph=False)
    try:
        with native_logs_hidden():
            tf.saved_model.save(module, str(folder.absolute()), signatures=module.__call__)
    except tf.errors.OpError as error:
        raise WriteError(f"{folder}: cannot be written ({error.message.rpartition('; ')[2]})") from error


class SavedModelNetwork:
    def __init__(self, folder: Path) -> None:
        try:
            with native_logs_hidden():
                self._loaded = tf.saved_model.load(str(folder.absolute()))
            self._serve = self._loaded.signatures["serving_default"]
        except (OSError, KeyError, IndexError, ValueError, tf.errors.OpError) as error:
            raise RoadmarkError(f"{folder}: damaged, or not a SavedModel ({error})") from error

    def __call__(self, image: Pixels) -> Arrays:
        return {name: np.asarray(output)[0] for name, output in self._serve(tf.constant(image[None])).items()}

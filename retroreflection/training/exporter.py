"""Writes a trained model as LiteRT files and a SavedModel."""

import logging
from collections.abc import Callable
from pathlib import Path

from roadmark.io.files import json_bytes
from roadmark.io.outputs import OutputFolder
from roadmark.nets.tensorflow import Tensors, keras, tf
from roadmark.nets.weights import Arrays, assign, encode_arrays, halved
from roadmark.retroreflection.models.metadata import METADATA, SAVED_MODEL, WEIGHTS, ModelInfo
from roadmark.retroreflection.training.stages import Stage, stages_of
from roadmark.runtime.conversion import convert_to_litert, module_holding, save_module

log = logging.getLogger(__name__)

_COMMAND = "retro-train"


def refuse_users_files(folder: Path, info: ModelInfo) -> None:
    OutputFolder(folder, _COMMAND).refuse_users_files(_files(info))


def export_model(folder: Path, info: ModelInfo, weights: Arrays) -> None:
    log.info("Exporting")
    weights = halved(weights)
    with OutputFolder(folder, _COMMAND).replacing(_files(info)) as output:
        module, signatures = tf.Module(), {}
        for stage in stages_of(info):
            network, (width, height) = stage.build(), info.input_sizes[stage.name]
            assign(network.weights, weights)
            predict = _predictor(stage, network)
            litert = convert_to_litert(network, predict, (width, height), channels=1, halve_weights=True)
            output.write(f"{stage.name}.tflite", litert)
            setattr(module, stage.name, module_holding(network))
            spec = tf.TensorSpec([None, height, width, 1], name="contrast")
            signatures[stage.name] = tf.function(predict, input_signature=[spec], autograph=False)
        signatures["serving_default"] = next(iter(signatures.values()))
        save_module(module, output.staged_path(SAVED_MODEL), signatures)
        output.write(WEIGHTS, encode_arrays(weights, info.to_json()))
        output.write(METADATA, json_bytes(info.to_json(), indent=1))


def _predictor(stage: Stage, network: keras.Model) -> Callable[[tf.Tensor], Tensors]:
    return lambda contrast: stage.outputs(network(contrast, training=False))


def _files(info: ModelInfo) -> list[str]:
    return [METADATA, WEIGHTS, f"{SAVED_MODEL}/saved_model.pb", *(f"{name}.tflite" for name in info.input_sizes)]

"""Writes a trained model as LiteRT files and a SavedModel."""

import logging
from functools import partial
from pathlib import Path

from roadmark.io.files import json_bytes
from roadmark.io.outputs import OutputFolder
from roadmark.nets.tensorflow import Tensors, keras, tf
from roadmark.nets.weights import Arrays, assign, encode_arrays, halved
from roadmark.retroreflection.models.metadata import METADATA, SAVED_MODEL, WEIGHTS, ModelInfo
from roadmark.retroreflection.models.networks import NetworkSpec, networks_of
from roadmark.runtime.conversion import convert_to_litert, frozen, write_saved_model
from roadmark.runtime.graphs import Graph

log = logging.getLogger(__name__)

_COMMAND = "retro-train"


def refuse_users_files(folder: Path, info: ModelInfo) -> None:
    OutputFolder(folder, _COMMAND).refuse_users_files(_files(info))


def export_model(folder: Path, info: ModelInfo, weights: Arrays) -> None:
    log.info("Exporting")
    weights = halved(weights)
    with OutputFolder(folder, _COMMAND).replacing(_files(info)) as output:
        functions = {}
        for spec, signature in zip(networks_of(info), info.signatures, strict=True):
            assign((network := spec.build()).weights, weights)
            graph = Graph(signature, frozen(partial(_predict, spec, network), signature))
            functions[signature.name] = graph.traced()
            output.write(signature.litert_name, convert_to_litert(graph, halve_weights=True))
        write_saved_model(
            {"serving_default": next(iter(functions.values())), **functions}, output.staged_path(SAVED_MODEL)
        )
        output.write(WEIGHTS, encode_arrays(weights, info.to_json()))
        output.write(METADATA, json_bytes(info.to_json(), indent=1))


def _predict(spec: NetworkSpec, network: keras.Model, contrast: tf.Tensor) -> Tensors:
    return spec.outputs(network(contrast, training=False))


def _files(info: ModelInfo) -> list[str]:
    return [METADATA, WEIGHTS, f"{SAVED_MODEL}/saved_model.pb", *(each.litert_name for each in info.signatures)]

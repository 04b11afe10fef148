"""Converts a graph to ONNX, and runs it."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before the import, or ONNX Runtime reports its use to its maker

import onnx
import onnxruntime

from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Pixels
from roadmark.core.quiet import native_logs_hidden
from roadmark.nets.tensorflow import tf
from roadmark.runtime.interface import Outputs

OPSET = 18  # the first whose scatter can take a maximum
_PROVIDERS = ["CPUExecutionProvider"]


def convert_to_onnx(function: Any, properties: Mapping[str, str]) -> bytes:
    """`function` is a `tf.function` with a signature and constant weights. Its outputs keep their names."""
    with native_logs_hidden(), _refused():
        model = _translated(function.get_concrete_function())
    for attribute in (each for node in model.graph.node for each in node.attribute):
        if attribute.s == b"tf_half_pixel_for_nn":  # ONNX has dropped it; for a whole factor, this is the same
            attribute.s = b"asymmetric"
    onnx.helper.set_model_props(model, dict(properties))
    # ONNX Runtime's basic optimisations leave standard operators, and take a fiftieth of the time of tf2onnx's.
    with TemporaryDirectory() as folder, _refused():
        options = _quiet_options()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = f"{folder}/model.onnx"
        onnxruntime.InferenceSession(model.SerializeToString(), options, _PROVIDERS)
        optimised = onnx.load(options.optimized_model_filepath)
    del optimised.opset_import[:]  # it has added all of its own domains
    optimised.opset_import.append(onnx.helper.make_opsetid("", OPSET))
    return bytes(optimised.SerializeToString())


def _translated(traced: Any) -> onnx.ModelProto:
    from tf2onnx import tf_loader, tfonnx  # late: only once TensorFlow is set up to be quiet

    logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)
    inputs, outputs = ([tensor.name for tensor in tensors] for tensors in (traced.inputs, traced.outputs))
    names = [name.partition(":")[0] for name in inputs] + sorted(traced.structured_outputs)
    definition = traced.graph.as_graph_def(add_shapes=True)
    for node in chain(definition.node, *(function.node_def for function in definition.library.function)):
        if "_lower_using_switch_merge" in node.attr:  # tf2onnx needs loops and branches whole
            node.attr["_lower_using_switch_merge"].b = False
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf_loader.tf_optimize(inputs, outputs, definition), name="")
        converted = tfonnx.process_tf_graph(
            graph,
            opset=OPSET,
            custom_op_handlers={
                "UnsortedSegmentMax": (_scatter, ["ScatterElements", "max"]),
                "UnsortedSegmentSum": (_scatter, ["ScatterElements", "add"]),
            },
            input_names=inputs,
            output_names=outputs,
            tensors_to_rename=dict(zip(inputs + outputs, names, strict=True)),
        )
    model: onnx.ModelProto = converted.make_model("roadmark")
    return model


def _quiet_options() -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    return options


@contextmanager
def _refused() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the errors of these libraries have no common type
        raise RoadmarkError(f"this model cannot be converted to ONNX ({str(error)[:300]}). Leave out --onnx") from error


def _scatter(graph: Any, node: Any, name: str, arguments: list[str]) -> None:
    """For values from 0 up, along one axis. tf2onnx's own pads every segment to the longest, which takes gigabytes."""
    values, segments, _ = node.input
    kind = graph.get_dtype(values)
    length = graph.make_const(f"{name}/length", node.inputs[2].get_tensor_value(as_list=False).astype("int64")[None])
    zeros = graph.make_node("ConstantOfShape", length.output, {"value": onnx.helper.make_tensor("", kind, [1], [0])})
    graph.replace_inputs(node, [zeros.output[0], segments, values])
    node.set_attr("reduction", arguments[0])


def run_onnx(model: bytes, frames: Sequence[Pixels]) -> list[Outputs]:
    """Without the batch's axis."""
    with _refused():
        session = onnxruntime.InferenceSession(model, _quiet_options(), _PROVIDERS)
        names = [output.name for output in session.get_outputs()]
        results = [session.run(names, {"input_tensor": frame[None]}) for frame in frames]
    return [{name: values[0] for name, values in zip(names, result, strict=True)} for result in results]

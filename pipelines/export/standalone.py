"""Writes the forms of an export that need no roadmark, and checks them against its SavedModel."""

import json
import logging
from collections.abc import Sequence

from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Size
from roadmark.io.outputs import OutputFolder
from roadmark.pipelines.export.agreement import LEAST_AGREEMENT, agreement, frames_to_compare
from roadmark.pipelines.export.whole_frame import WHOLE_FRAME, whole_frame_function
from roadmark.pipelines.inference import export_layout as layout
from roadmark.pipelines.models.base import DetectionModel
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.runtime.conversion import to_litert
from roadmark.runtime.graphs import Function, GraphRuntime
from roadmark.runtime.litert import run_litert
from roadmark.tfrecord_tools.reading import Record

log = logging.getLogger(__name__)


def write_standalone(
    model: DetectionModel,
    info: ModelInfo,
    for_onnx: Function | None,
    size: Size,
    records: Sequence[Record],
    output: OutputFolder,
) -> dict[str, float]:
    """Returns how far each file agrees with the SavedModel's `detect` signature, which is written already."""
    frames, results = frames_to_compare(records, size), {}
    if model.runs_on_litert:
        content = to_litert(whole_frame_function(model, info, size))
        results[layout.WHOLE_FRAME_MODEL] = content, run_litert(content, frames)
    if for_onnx:
        from roadmark.runtime.onnx_files import convert_to_onnx, run_onnx

        content = convert_to_onnx(for_onnx, {"classes": json.dumps(info.classes), "threshold": str(info.threshold)})
        results[layout.ONNX_MODEL] = content, run_onnx(content, frames)
    if not results:
        return {}
    saved = GraphRuntime.load(output.staged_path(layout.SAVED_MODEL), [WHOLE_FRAME])
    expected = [saved.run(WHOLE_FRAME.name, frame) for frame in frames]
    shares = {name: agreement(expected, found) for name, (_, found) in results.items()}
    for name, share in shares.items():
        problem = f"{name} gives only {share:.0%} of the SavedModel's detections"
        if share >= LEAST_AGREEMENT:
            output.write(name, results[name][0])
        elif name == layout.ONNX_MODEL:
            raise RoadmarkError(f"{output.folder}: nothing was written, as {problem}. Leave out --onnx")
        else:
            log.warning("Left out: %s", problem)
    return shares

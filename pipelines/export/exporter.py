"""Exports a checkpoint as a SavedModel and as LiteRT models, and checks them against each other."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import cv2

from roadmark.core.errors import RoadmarkError
from roadmark.core.markings import Pixels, Size
from roadmark.core.sampling import even_sample
from roadmark.eval.scores import Evaluation
from roadmark.io.files import PathLike, json_bytes, local_path, read_bytes
from roadmark.io.outputs import OutputFolder
from roadmark.ipt.calibration import estimate_camera
from roadmark.ipt.vanishing_point import WORKING_SIZE
from roadmark.nets.weights import halved, values_of
from roadmark.pipelines.config.loading import CONFIG_FILE, config_from_text, config_text, load_config, parse_config
from roadmark.pipelines.config.schema.pipeline_pb2 import Pipeline
from roadmark.pipelines.data.dataset_or_records import RECORDS_FOLDER, SAMPLE_SIZE, DataSource, apply_data_options
from roadmark.pipelines.data.train_val_records import checked_for_model
from roadmark.pipelines.export.serving import INPUT_TYPES, serving_function
from roadmark.pipelines.export.standalone import write_standalone
from roadmark.pipelines.export.whole_frame import WHOLE_FRAME, whole_frame_function
from roadmark.pipelines.inference import export_layout as layout
from roadmark.pipelines.inference.detector import Detector, open_runtime
from roadmark.pipelines.models.base import DetectionModel
from roadmark.pipelines.models.builder import graphs_of
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.pipelines.training.api_checkpoints import find_api_checkpoint
from roadmark.pipelines.training.checkpoints import Checkpoint
from roadmark.pipelines.training.validation import network_input, predict_record, predict_records
from roadmark.pipelines.training.weight_loading import find_checkpoint, restore_model
from roadmark.runtime.conversion import convert_to_litert, write_saved_model
from roadmark.runtime.interface import Outputs, Runtime
from roadmark.tfrecord_tools.label_maps import LABEL_MAP_FILE, encode_label_map
from roadmark.tfrecord_tools.reading import Record

log = logging.getLogger(__name__)

_CALIBRATION_SIZE = 64
_MOST_EXAMPLES = 400  # for any one network
_MAX_F1_LOSS = 0.02


@dataclass(frozen=True)
class Int8Check:
    """Both forms of the model on a sample of the training data."""

    images: int
    markings: int
    saved_model_f1: float
    int8_f1: float
    agreement: float  # F1 of the int8 detections, with the SavedModel's as the truth

    @property
    def passed(self) -> bool:
        # In a small sample, two markings at the threshold are chance and no fault of int8.
        return self.saved_model_f1 - self.int8_f1 <= max(_MAX_F1_LOSS, 2 / max(1, self.markings))


@dataclass(frozen=True)
class ExportResult:
    folder: Path
    int8_check: Int8Check | None  # None when no int8 model was made


def export(
    config: PathLike | None,
    checkpoint: PathLike,
    out: PathLike,
    *,
    onnx: bool = False,
    frame_size: Size = (1920, 1080),
    data: PathLike | None = None,
    input_type: str = "image_tensor",
    label_map: PathLike | None = None,
    camera: PathLike | None = None,
    override: str = "",
) -> ExportResult:
    """Exports a trained model.

    Args:
        config: The config that it was trained with, by name or as a file; or None for the one that it holds.
        checkpoint: A model folder, whose best checkpoint is taken; a checkpoint, roadmark's or the original
            API's; an export; or `bundled`.
        onnx: Also write `model.onnx`.
        frame_size: The width and height that `detect.tflite` takes.
        data: A dataset or records to calibrate int8 on. By default, the records that it was trained on.
        input_type: What the SavedModel takes, by the API's names.
        label_map: The classes of a checkpoint of the API, if its config's label map has moved.
        camera: A camera file, if a checkpoint of the API was trained on its bird's-eye view.
    """
    if input_type not in INPUT_TYPES:
        raise RoadmarkError(f"unknown input_type {input_type!r}; the known ones are {', '.join(INPUT_TYPES)}")
    path = find_checkpoint(checkpoint)
    config = config or _config_beside(path)
    pipeline = load_config(config, override) if config else _config_within(path, override)
    if label_map is not None and not find_api_checkpoint(path):
        raise RoadmarkError(f"{path}: carries its own classes; --label_map is for checkpoints of the original API")
    apply_data_options(pipeline, label_map, None, None)
    model, stored = restore_model(pipeline, config or path, path, camera, data, override)
    trained_with, info = parse_config(stored.config_text, path), stored.info
    # The folder's own records come first, so that a model folder can be moved.
    candidates = [(pipeline, path.parent / RECORDS_FOLDER), (trained_with, None), (pipeline, None)]
    with (
        OutputFolder(local_path(out), "export").replacing(_files(info) + [layout.ONNX_MODEL] * onnx) as output,
        _training_sample([(pipeline, data)] if data else candidates, info, required=bool(data)) as records,
    ):
        log.info("Exporting %s", path)
        weights = halved(values_of(model.network.weights))
        model.freeze()
        networks = {graph.signature.name: graph.traced() for graph in graphs_of(model, info)}
        detect = whole_frame_function(model, info)
        signatures = {"serving_default": serving_function(model, input_type), WHOLE_FRAME.name: detect, **networks}
        write_saved_model(signatures, output.staged_path(layout.SAVED_MODEL))
        agreement = write_standalone(model, info, detect if onnx else None, frame_size, records, output)
        calibration, check = even_sample(records, _CALIBRATION_SIZE), None
        if model.runs_on_litert:
            earlier = [
                path.parents[1] / name for name in _litert_files(layout.INT8_MODEL, info) if path.match(layout.WEIGHTS)
            ]
            check = _write_litert(model, info, calibration, records, earlier, output)
        if records and not info.birds_eye:
            info = replace(
                info, raw_camera=estimate_camera([record.read_frame(WORKING_SIZE) for record in calibration])
            )
        text = _portable_config(trained_with, pipeline, info)
        metadata = info.to_json() | {
            "training": stored.progress,
            "int8_check": check and asdict(check),
            "agreement": agreement,
        }
        for name in (layout.METADATA, f"{layout.SAVED_MODEL}/{layout.SAVED_MODEL_METADATA}"):
            output.write(name, json_bytes(metadata, indent=1))
        output.write(layout.WEIGHTS, Checkpoint(info, weights, progress=stored.progress, config_text=text).encode())
        output.write(CONFIG_FILE, text.encode())
        output.write(LABEL_MAP_FILE, encode_label_map(info.classes))
    return ExportResult(output.folder, check)


def _config_beside(checkpoint: Path) -> Path | None:
    """A checkpoint of the API holds none, but its trainer and its model zoo put one beside it."""
    if not find_api_checkpoint(checkpoint):
        return None
    if found := next(filter(Path.is_file, (up / CONFIG_FILE for up in checkpoint.absolute().parents[:2])), None):
        return found
    raise RoadmarkError(f"{checkpoint}: has no {CONFIG_FILE} beside it; pass --pipeline_config_path")


def _config_within(checkpoint: Path, override: str) -> Pipeline:
    return config_from_text(Checkpoint.read(checkpoint).config_text, checkpoint, override)


def _files(info: ModelInfo) -> list[str]:
    models = [*_litert_files(layout.INT8_MODEL, info), *_litert_files(layout.FLOAT_MODEL, info)]
    return [
        layout.METADATA,
        layout.WEIGHTS,
        *models,
        layout.WHOLE_FRAME_MODEL,
        CONFIG_FILE,
        LABEL_MAP_FILE,
        f"{layout.SAVED_MODEL}/saved_model.pb",
    ]


def _litert_files(model: str, info: ModelInfo) -> list[str]:
    return [signature.litert_name.format(Path(model).stem) for signature in info.signatures]


@contextmanager
def _training_sample(
    candidates: Sequence[tuple[Pipeline, PathLike | None]], info: ModelInfo, required: bool
) -> Iterator[list[Record]]:
    """An even sample of the first data that can be read and fits the model."""
    with ExitStack() as temporary_records:
        records: list[Record] = []
        for config, data in candidates:
            try:
                source = temporary_records.enter_context(DataSource(config, data).for_model(info, SAMPLE_SIZE))
                records = checked_for_model(source.sample(SAMPLE_SIZE), info)
                break
            except RoadmarkError:
                if required:
                    raise
        yield records


def _write_litert(
    model: DetectionModel,
    info: ModelInfo,
    calibration: list[Record],
    records: list[Record],
    earlier: list[Path],
    output: OutputFolder,
) -> Int8Check | None:
    """`earlier` is where the same weights may be in int8 already."""

    def write(form: str, examples: dict[str, list[Pixels]]) -> None:
        for name, graph in zip(_litert_files(form, info), graphs_of(model, info), strict=True):
            output.write(name, convert_to_litert(graph, examples.get(graph.signature.name, [])))

    write(layout.FLOAT_MODEL, {})
    if not records and earlier and all(map(Path.is_file, earlier)):
        for path in earlier:
            output.write(path.name, read_bytes(path))
        return None
    if not records:
        log.warning("Wrote float models only: int8 needs the training data, which could not be read. Pass it as --data")
        return None
    log.info("Calibrating int8 on %d training images", len(calibration))
    floats_runtime = open_runtime(output.staged_path(layout.FLOAT_MODEL), info)
    write(layout.INT8_MODEL, _examples_shown(floats_runtime, info, calibration))
    exact, quantised = (
        predict_records(Detector(open_runtime(output.staged_path(name), info), info), records)
        for name in (layout.SAVED_MODEL, layout.INT8_MODEL)
    )
    against_exact = [replace(image, truth=other.predictions) for image, other in zip(quantised, exact, strict=True)]
    floats, integers, both = (Evaluation(pairs, info.classes).overall for pairs in (exact, quantised, against_exact))
    check = Int8Check(
        len(records), floats.true, floats.f1, integers.f1, both.f1 if both.true or both.predicted else 1.0
    )
    log.info(
        "On %d training images, F1 is %.4f for the SavedModel and %.4f for int8; their agreement is %.4f",
        *(check.images, check.saved_model_f1, check.int8_f1, check.agreement),
    )
    if not check.passed:
        for name in _litert_files(layout.INT8_MODEL, info):
            output.staged_path(name).unlink()
        log.warning("Wrote float models only: this model loses too much accuracy in int8")
    return check


def _examples_shown(runtime: Runtime, info: ModelInfo, records: Sequence[Record]) -> dict[str, list[Pixels]]:
    """What each network gets to see of these images. One that sees nothing gets the first, so that it has something."""
    shown: dict[str, list[Pixels]] = defaultdict(list)

    class Watched(Runtime):
        def run(self, network: str, example: Pixels, *hints: float) -> Outputs:
            shown[network].append(example)
            return runtime.run(network, example, *hints)

    detector = Detector(Watched(), replace(info, threshold=0.0))
    for record in records:
        predict_record(detector, record)
    first = network_input(records[0], info)
    return {each.name: shown[each.name][:_MOST_EXAMPLES] or [cv2.resize(first, each.size)] for each in info.signatures}


def _portable_config(trained_with: Pipeline, given: Pipeline, info: ModelInfo) -> str:
    """The config without the paths of the training machine, which an export should not pass on."""
    config = Pipeline(model=given.model, train_config=trained_with.train_config, eval_config=trained_with.eval_config)
    config.train_input_reader.view = config.train_input_reader.IPT if info.birds_eye else config.train_input_reader.RAW
    if config.train_config.fine_tune_checkpoint not in ("imagenet", "bundled"):
        config.train_config.ClearField("fine_tune_checkpoint")
    return config_text(config)

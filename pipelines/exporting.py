"""Exports a checkpoint as a SavedModel and as LiteRT models, and checks them against each other."""

import logging
import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from roadmark.core.errors import naming
from roadmark.core.files import PathLike, json_bytes, local_path
from roadmark.core.outputs import OutputFolder
from roadmark.eval.scores import Evaluation
from roadmark.nets.conversion import convert_to_litert
from roadmark.nets.litert import LiteRtModel
from roadmark.nets.weights import assign, halved
from roadmark.pipelines import export_layout as layout
from roadmark.pipelines.checkpoints import Checkpoint, find_checkpoint
from roadmark.pipelines.config import CONFIG_FILE, config_text, load_config, parse_config
from roadmark.pipelines.model_info import ModelInfo, Network
from roadmark.pipelines.models.builder import build_model, describe_model
from roadmark.pipelines.saved_models import SavedModelNetwork, write_saved_model
from roadmark.pipelines.schema.pipeline_pb2 import Pipeline
from roadmark.pipelines.training_data import sample_training_records
from roadmark.pipelines.validation import predict_records
from roadmark.tfrecord_tools.label_maps import LABEL_MAP_FILE, encode_label_map
from roadmark.tfrecord_tools.reading import Record

log = logging.getLogger(__name__)

_CALIBRATION_SIZE = 64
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
    int8_check: Int8Check | None  # None when there was no data


def export(
    config: PathLike, checkpoint: PathLike, out: PathLike, *, data: PathLike | None = None, override: str = ""
) -> ExportResult:
    """Exports a trained model.

    Args:
        config: The config that it was trained with, by name or as a file.
        checkpoint: A model folder, whose best checkpoint is taken, or a checkpoint file, an export or `bundled`.
        data: A dataset or records to calibrate int8 on. By default, the records that it was trained on.
    """
    pipeline, path = load_config(config, override), find_checkpoint(checkpoint)
    stored = Checkpoint.read(path)
    with naming(config):
        info = replace(describe_model(pipeline.model, stored.info.classes), threshold=stored.info.threshold)
    stored.require_same_model(info, path, "Export with the config that trained it")
    trained_with = parse_config(stored.config_text, path)
    model = build_model(pipeline.model, info)
    with naming(path):
        assign(model.network.weights, stored.weights)

    names = [
        layout.METADATA,
        layout.WEIGHTS,
        layout.INT8_MODEL,
        layout.FLOAT_MODEL,
        CONFIG_FILE,
        LABEL_MAP_FILE,
    ]
    names.append(f"{layout.SAVED_MODEL}/saved_model.pb")
    with OutputFolder(local_path(out), "export").replacing(names) as output, TemporaryDirectory() as scratch:
        records = sample_training_records([trained_with, pipeline], path.parent, data, info.classes, Path(scratch))
        log.info("Exporting %s", path)
        write_saved_model(model, saved_model := output.staged_path(layout.SAVED_MODEL))
        output.write(layout.FLOAT_MODEL, convert_to_litert(model.network, model.predict, info.view.size))
        check = None
        if records:
            chosen = records[:: math.ceil(len(records) / _CALIBRATION_SIZE)]
            log.info("Calibrating int8 on %d training images", len(chosen))
            frames = (record.read_frame(info.view.frame_size_needed) for record in chosen)
            images = [info.view.warp_image(frame.pixels) for frame in frames]
            int8 = convert_to_litert(model.network, model.predict, info.view.size, images)
            check = _compare(SavedModelNetwork(saved_model), LiteRtModel(int8), info, records)
            if check.passed:
                output.write(layout.INT8_MODEL, int8)
        _report(check)
        text = _portable_config(trained_with, pipeline)
        metadata = info.to_json() | {"training": stored.progress, "int8_check": check and asdict(check)}
        for name in (layout.METADATA, f"{layout.SAVED_MODEL}/{layout.SAVED_MODEL_METADATA}"):
            output.write(name, json_bytes(metadata, indent=1))
        output.write(layout.WEIGHTS, Checkpoint(info, text, halved(stored.weights), {}, stored.progress).encode())
        output.write(CONFIG_FILE, text.encode())
        output.write(LABEL_MAP_FILE, encode_label_map(info.classes))
    return ExportResult(output.folder, check)


def _compare(saved_model: Network, int8: Network, info: ModelInfo, records: list[Record]) -> Int8Check:
    exact, quantised = (predict_records(network, info, records, info.threshold) for network in (saved_model, int8))
    against_exact = [replace(image, truth=other.predictions) for image, other in zip(quantised, exact, strict=True)]
    exact_counts, int8_counts, agreement = (
        Evaluation(images, info.classes).overall for images in (exact, quantised, against_exact)
    )
    agreement_f1 = agreement.f1 if agreement.true or agreement.predicted else 1.0
    return Int8Check(len(records), exact_counts.true, exact_counts.f1, int8_counts.f1, agreement_f1)


def _report(check: Int8Check | None) -> None:
    if check is None:
        log.warning("Wrote float models only: int8 needs the training data, which was not found. Pass it as --data")
        return
    log.info(
        "On %d training images, F1 is %.4f for the SavedModel and %.4f for int8; their agreement is %.4f",
        *(check.images, check.saved_model_f1, check.int8_f1, check.agreement),
    )
    if not check.passed:
        log.warning("Wrote float models only: this model loses too much accuracy in int8")


def _portable_config(trained_with: Pipeline, given: Pipeline) -> str:
    """The config without the paths of the training machine, which an export should not pass on."""
    config = Pipeline(model=given.model, train_config=trained_with.train_config, eval_config=trained_with.eval_config)
    if config.train_config.fine_tune_checkpoint not in ("imagenet", "bundled"):
        config.train_config.ClearField("fine_tune_checkpoint")
    return config_text(config)

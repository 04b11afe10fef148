"""Trains a detector from a pipeline config."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from roadmark.core.datasets import Dataset
from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.files import PathLike, local_path, write_atomically
from roadmark.core.outputs import exclusive_use
from roadmark.core.tensorflow import keras
from roadmark.nets.layers import bfloat16_is_faster
from roadmark.nets.learner import Learner
from roadmark.nets.training_loop import Plan, Position, run_training
from roadmark.nets.weights import Arrays, read_arrays
from roadmark.pipelines.augmentation import Augmenter
from roadmark.pipelines.batches import Batches
from roadmark.pipelines.checkpoints import BEST, LAST, Checkpoint, find_checkpoint
from roadmark.pipelines.config import config_text, load_config
from roadmark.pipelines.model_info import ModelInfo
from roadmark.pipelines.models.base import DetectionModel
from roadmark.pipelines.models.builder import build_model, describe_model
from roadmark.pipelines.optimizers import build_schedule, build_update_rule
from roadmark.pipelines.schema.pipeline_pb2 import Pipeline
from roadmark.pipelines.training_data import RECORDS_FOLDER, DataSource, TrainingData
from roadmark.pipelines.validation import as_network, validate

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingResult:
    checkpoint: Path  # the best one
    step: int  # the last one
    f1: float | None  # of the best checkpoint, on validation data


def train(
    config: PathLike,
    model_dir: PathLike,
    data: PathLike | Dataset | None = None,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    fine_tune_checkpoint: PathLike | None = None,
    label_map: PathLike | None = None,
    renames: Mapping[str, str] | None = None,
    override: str = "",
    checkpoint_every: int | None = None,
) -> TrainingResult:
    """Trains a detector, or goes on where the same call stopped.

    Args:
        config: The name of a shipped config, or a config file.
        data: A dataset or a folder of records. By default, the records that the config names.
        minutes: A limit on training time, into which the learning rate schedule is fitted.
        steps: Replaces `num_steps`, with the schedule fitted likewise.
        fine_tune_checkpoint: `imagenet`, `bundled`, `none`, a model or export folder, or a weights file.
        override: Config text that is merged into the config.
    """
    pipeline, folder = load_config(config, override), local_path(model_dir)
    options = pipeline.train_config
    if fine_tune_checkpoint is not None:
        options.fine_tune_checkpoint = str(fine_tune_checkpoint)
    if label_map is not None:
        pipeline.train_input_reader.label_map_path = str(label_map)
    source = DataSource(pipeline, data, renames)
    with naming(config):
        options.num_steps = options.num_steps or steps or 0
        if not options.num_steps or not options.batch_size:
            raise ValueError("train_config needs a num_steps and a batch_size above 0")
        info = describe_model(pipeline.model, source.classes)
        augmenter = Augmenter(options.data_augmentation_options, info.classes)
        validations = max(1, pipeline.eval_config.num_validations)
        plan = Plan(steps or options.num_steps, build_schedule(options), minutes, validations, checkpoint_every)
    with exclusive_use(folder):
        last = _resumable_checkpoint(folder, info)
        position = Position(last.progress["step"], last.progress["seconds"]) if last else Position()
        if plan.share_done(position) == 1:
            log.info(
                "%s: training already finished, at step %d after %.1f minutes. To go on, raise "
                "--num_train_steps or --minutes; to start again, choose another --model_dir",
                *(folder, position.step, position.seconds / 60),
            )
        else:
            source.write_missing_records(folder / RECORDS_FOLDER)
            run = _Run(folder, pipeline, info, source.read(needs_outlines=True), augmenter, last)
            run_training(run.learner, run, plan, position, folder / "tensorboard")
    best = find_checkpoint(folder)
    return TrainingResult(best, position.step, Checkpoint.read(best).progress.get("f1"))


def _resumable_checkpoint(folder: Path, info: ModelInfo) -> Checkpoint | None:
    path = next((folder / name for name in (LAST, BEST) if (folder / name).exists()), None)
    if path is None:
        return None
    last = Checkpoint.read(path)
    last.require_same_model(info, path, "Choose another --model_dir; --fine_tune_checkpoint can start from it")
    return last


class _Run:
    """One stretch of training: its model, its batches and its checkpoints."""

    def __init__(
        self,
        folder: Path,
        config: Pipeline,
        info: ModelInfo,
        data: TrainingData,
        augmenter: Augmenter,
        last: Checkpoint | None,
    ) -> None:
        options = config.train_config
        self._folder, self._config, self._data = folder, config, data
        self._info = last.info if last else info
        self._best_f1: float = Checkpoint.read(folder / BEST).progress["f1"] if (folder / BEST).exists() else -1.0
        bfloat16 = options.use_bfloat16 if options.HasField("use_bfloat16") else bfloat16_is_faster()
        keras.utils.set_random_seed(options.seed)
        model = build_model(config.model, info, bfloat16)
        self._network = as_network(model)
        self._batches = Batches(
            data.training,
            info.view,
            augmenter,
            model.targets,
            options.batch_size,
            options.repeat_factor_threshold,
            options.seed,
        )
        self.learner = Learner(model.network, model.losses, build_update_rule(options))
        _describe_data(data, info)
        if last:
            with naming(folder / LAST):
                self.learner.restore(last.weights, last.optimizer_state)
            log.info("Resuming from step %d", last.progress["step"])
        else:
            _load_starting_weights(model, options.fine_tune_checkpoint)
        log.info("Training %s in %s", info.architecture, "bfloat16" if bfloat16 else "float32")

    def batch(self, step: int) -> Arrays:
        return self._batches[step]

    def validate(self, position: Position) -> dict[str, float]:
        if not self._data.validation:
            return {}
        result = validate(self._network, self._info, self._data.validation)
        self._info = replace(self._info, threshold=result.threshold)
        scores = {"f1": result.evaluation.overall.f1, "macro_f1": result.evaluation.macro_f1_present}
        if is_best := scores["f1"] >= self._best_f1:
            self._best_f1 = scores["f1"]
            self._write(BEST, asdict(position) | scores)
        log.info(
            "Step %d: validation F1 %.4f, macro F1 %.4f, at threshold %.2f%s",
            *(position.step, *scores.values(), result.threshold, " (best so far)" if is_best else ""),
        )
        return {f"validation/{name}": value for name, value in (scores | {"threshold": result.threshold}).items()}

    def save(self, position: Position) -> None:
        self._write(LAST, asdict(position))

    def _write(self, name: str, progress: dict[str, Any]) -> None:
        weights = self.learner.weights()
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise RoadmarkError(
                f"the weights became NaN by step {progress['step']}. The last good checkpoint is kept; "
                "lower the learning rate"
            )
        checkpoint = Checkpoint(
            self._info, config_text(self._config), weights, self.learner.optimizer_state(), progress
        )
        write_atomically(self._folder / name, checkpoint.encode())


def _describe_data(data: TrainingData, info: ModelInfo) -> None:
    annotations = [record.annotation for record in data.training]
    total = sum(len(annotation.markings) for annotation in annotations)
    lost = sum(info.view.warp_markings(a.markings, a.size)[1] for a in annotations if a.size)
    log.info(
        "%d training images with %d markings; %d validation images",
        len(annotations),
        total,
        len(data.validation),
    )
    if lost == total:
        raise RoadmarkError(
            f"{data.training[0].shard}: no marking lies in the model's view, so there is nothing to learn"
        )
    if lost:
        log.warning("%d markings lie outside the model's view and cannot be learned; widen the config's band", lost)
    if not data.validation:
        log.warning("No scene could be set aside for validation, so the score threshold stays at %s", info.threshold)


def _load_starting_weights(model: DetectionModel, source: str) -> None:
    if source == "imagenet":
        model.load_imagenet(None)
    elif source not in ("", "none"):
        arrays, header = read_arrays(path := find_checkpoint(source))
        with naming(path):
            if header:
                checkpoint = Checkpoint.from_arrays(arrays, header, path)
                model.fine_tune_from(checkpoint.weights, checkpoint.info.classes)
            else:
                model.load_imagenet(arrays)

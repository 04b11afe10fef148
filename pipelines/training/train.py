"""Trains a detector from a pipeline config."""

import logging
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from roadmark.core.errors import RoadmarkError, naming
from roadmark.datasets.loading import Dataset
from roadmark.engine.distribution import Distribution
from roadmark.engine.loop import Plan, Position, run_training
from roadmark.io.files import PathLike, local_path, write_atomically
from roadmark.io.outputs import exclusive_use
from roadmark.io.text import read_text
from roadmark.pipelines.config.loading import CONFIG_FILE, config_text, load_config
from roadmark.pipelines.config.schema.pipeline_pb2 import Pipeline
from roadmark.pipelines.data.sources import RECORDS_FOLDER, DataSource, apply_data_options
from roadmark.pipelines.models.builder import describe_model, needs_outlines
from roadmark.pipelines.training.api_checkpoints import find_api_checkpoint
from roadmark.pipelines.training.checkpoints import BEST, LAST, Checkpoint
from roadmark.pipelines.training.optimizers import build_schedule
from roadmark.pipelines.training.restoring import find_checkpoint
from roadmark.pipelines.training.trainer import TrainingRun

log = logging.getLogger(__name__)

_START_AFRESH = "Choose another --model_dir; --fine_tune_checkpoint can start from it"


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
    view: str | None = None,
    camera: PathLike | None = None,
    label_map: PathLike | None = None,
    renames: Mapping[str, str] | None = None,
    override: str = "",
    checkpoint_every: int | None = None,
) -> TrainingResult:
    """Trains a detector, or goes on where the same call stopped. It uses all GPUs, and the machines in `TF_CONFIG`.

    Args:
        config: The name of a shipped config, or a config file.
        data: A dataset or a folder of records. By default, the records that the config names.
        minutes: A limit on training time, into which the learning rate schedule is fitted.
        steps: Replaces `num_steps`.
        fine_tune_checkpoint: `imagenet`, `bundled`, `none`, a model or export folder, or a checkpoint.
        view: `raw` or `ipt`, for a dataset. By default, the config's.
        camera: A camera file for `ipt`. By default the view is calibrated on the training split.
        override: Config text that is merged into the config.
    """
    pipeline, folder = load_config(config, override), local_path(model_dir)
    options = pipeline.train_config
    options.num_steps = steps or options.num_steps
    if fine_tune_checkpoint is not None:
        options.fine_tune_checkpoint = str(fine_tune_checkpoint)
    apply_data_options(pipeline, label_map, view, camera)
    source = DataSource(pipeline, data, renames)
    if (view is not None or camera is not None) and not source.is_dataset:
        raise RoadmarkError("records carry their own view; --view and --camera apply to a dataset")
    with naming(config):
        describe_model(pipeline.model, source.classes)
        if not options.batch_size or not (options.num_steps or minutes):
            raise ValueError("train_config needs a batch_size and num_steps; or pass --num_train_steps or --minutes")
        validations = max(1, pipeline.eval_config.num_validations)
        plan = Plan(options.num_steps, build_schedule(options), minutes, validations, checkpoint_every)
    distribution = Distribution.for_batches_of(options.batch_size)
    with exclusive_use(folder) if distribution.is_chief else nullcontext(), distribution.together():
        last = _resumable_checkpoint(folder, pipeline, source.classes)
        position = Position(last.progress["step"], last.progress["seconds"]) if last else Position()
        _require_agreement(distribution, folder, position, plan)
        if plan.share_done(position) == 1:
            log.info(
                "%s: training already finished, at step %d after %.1f minutes. To go on, raise "
                "--num_train_steps or --minutes; to start again, choose another --model_dir",
                *(folder, position.step, position.seconds / 60),
            )
        else:
            with naming(config):
                run = _prepare_run(folder, source, last, distribution)
            run_training(run.train_step, run, plan, position, folder / "tensorboard")
        distribution.exchange([0])  # the chief has written the last checkpoint
    best = find_checkpoint(folder)
    return TrainingResult(best, position.step, Checkpoint.read(best).progress.get("f1"))


def _require_agreement(distribution: Distribution, folder: Path, position: Position, plan: Plan) -> None:
    """Workers that went by different plans would wait for each other for ever."""
    everyone = distribution.exchange(
        [position.step, plan.steps, plan.minutes or 0, plan.validations, plan.save_every or 0]
    )
    if any(row != everyone[0] for row in everyone):
        raise RoadmarkError(f"{folder}: the workers must run the same command, with this folder on a shared disk")
    if not all(seen for (seen,) in distribution.exchange([folder.is_dir()])):
        raise RoadmarkError(f"{folder}: must be on a disk that all workers share")


def _resumable_checkpoint(folder: Path, config: Pipeline, classes: tuple[str, ...]) -> Checkpoint | None:
    if (path := next((folder / name for name in (LAST, BEST) if (folder / name).exists()), None)) is None:
        if prefix := find_api_checkpoint(folder):
            raise RoadmarkError(
                f"{prefix}: is a checkpoint of the original API, which cannot be resumed. {_START_AFRESH}"
            )
        return None
    last = Checkpoint.read(path)
    last.require_same_model(config, classes, path, _START_AFRESH)
    return last


def _prepare_run(folder: Path, source: DataSource, last: Checkpoint | None, distribution: Distribution) -> TrainingRun:
    other_view = RoadmarkError(f"{folder / LAST}: was trained in another view than this run asks for. {_START_AFRESH}")
    if last and not source.can_give(last.info.birds_eye):  # before the run's own records are replaced
        raise other_view
    if distribution.is_chief:
        source.write_missing_records(folder / RECORDS_FOLDER, last.info.birds_eye if last else ())
    distribution.exchange([0])
    if source.is_dataset and not distribution.is_chief:
        source.use_records_in(folder / RECORDS_FOLDER)
    if source.replaces_validation:
        log.warning("--data replaces the config's eval_input_reader; it has no val split, so scenes are set aside")
    data = source.records.read(needs_outlines(source.config.model))
    info = describe_model(source.config.model, source.classes, data.views())
    if last and info.birds_eye != last.info.birds_eye:
        raise other_view
    run = TrainingRun(folder, source.config, info, data, last, distribution)
    if not distribution.is_chief:
        return run
    # Export scripts look for the config here. One that the user put here stays.
    if not (path := folder / CONFIG_FILE).exists() or (last and read_text(path) == last.config_text):
        write_atomically(path, config_text(source.config).encode())
    return run

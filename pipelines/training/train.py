"""Trains a detector from a pipeline config."""

import logging
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from roadmark.core.errors import RoadmarkError, naming
from roadmark.datasets.loading import Dataset
from roadmark.engine.distribution import Cluster, Distribution
from roadmark.engine.loop import Plan, run_training
from roadmark.engine.resuming import Position, Recipe, Start
from roadmark.io.files import PathLike, local_path
from roadmark.io.outputs import exclusive_use
from roadmark.pipelines.config.loading import follow_checkpoint, load_config, parse_config
from roadmark.pipelines.data.dataset_or_records import RECORDS_FOLDER, DataSource, apply_data_options
from roadmark.pipelines.data.train_val_records import TrainingData
from roadmark.pipelines.models.builder import describe_model, outlines_for
from roadmark.pipelines.training.checkpoint_scoring import evaluate_checkpoints
from roadmark.pipelines.training.checkpoints import LAST, Checkpoint
from roadmark.pipelines.training.loop_hooks import TrainingRun
from roadmark.pipelines.training.optimizers import build_schedule
from roadmark.pipelines.training.resuming import (
    OTHER_VIEW,
    recipe_of,
    report_finished,
    resumable_checkpoint,
    start_of,
    stored_recipe,
)
from roadmark.pipelines.training.weight_loading import find_checkpoint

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
    view: str | None = None,
    camera: PathLike | None = None,
    label_map: PathLike | None = None,
    renames: Mapping[str, str] | None = None,
    override: str = "",
    checkpoint_every: int | None = None,
    eval_timeout: float = 3600,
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
        eval_timeout: The seconds that an evaluator in `TF_CONFIG` waits for the next checkpoint to score.
    """
    pipeline, folder = load_config(config, override), local_path(model_dir)
    if (folder / LAST).is_file() and not (last := Checkpoint.read(folder / LAST)).recipe:  # a run of 0.1.0
        follow_checkpoint(pipeline, config, override, parse_config(last.config_text, folder))
    options = pipeline.train_config
    options.num_steps = steps or options.num_steps
    if fine_tune_checkpoint is not None:
        options.fine_tune_checkpoint = str(fine_tune_checkpoint)
    apply_data_options(pipeline, label_map, view, camera)
    source = DataSource(pipeline, data, renames)
    if (view is not None or camera is not None) and not source.is_dataset:
        raise RoadmarkError("records carry their own view; --view and --camera apply to a dataset")
    with naming(config):
        describe_model(pipeline.model, source.taxonomy)
        if not options.batch_size or not (options.num_steps or minutes):
            raise ValueError("train_config needs a batch_size and num_steps; or pass --num_train_steps or --minutes")
        if not 0 <= options.freeze_statistics_after <= 1:
            raise ValueError("freeze_statistics_after is a share of the run, from 0 to 1")
        validations = max(1, pipeline.eval_config.num_validations)
        plan = Plan(options.num_steps, build_schedule(options), minutes, validations, checkpoint_every)
    if Cluster.from_environment().is_evaluator:
        log.info("This is the cluster's evaluator: it scores the checkpoints in %s until training ends", folder)
        _, step = evaluate_checkpoints(
            config,
            folder,
            folder,
            data,
            timeout=eval_timeout,
            label_map=label_map,
            renames=renames,
            override=override,
            plan=plan,
        )
    else:
        with naming(config):
            step = _train_to_end(folder, source, plan)
    best = find_checkpoint(folder)
    return TrainingResult(best, step, Checkpoint.read(best).progress.get("f1"))


def _train_to_end(folder: Path, source: DataSource, plan: Plan) -> int:
    config = source.config
    distribution = Distribution.for_batches_of(config.train_config.batch_size)
    with exclusive_use(folder) if distribution.is_chief else nullcontext(), distribution.together():
        last, start = resumable_checkpoint(folder, source), start_of(config, folder)
        position, earlier = (last.position, stored_recipe(last, folder)) if last else (Position(), None)
        if start and earlier:
            start.require_same(earlier.start, folder)
        start = start or (earlier.start if earlier else Start(config.train_config.fine_tune_checkpoint))
        _require_agreement(distribution, folder, position, plan)
        if last and earlier and plan.share_done(position) == 1:
            report_finished(folder, source, start, last, earlier)
        else:
            data = _prepare_data(folder, source, last, earlier, distribution)
            recipe = recipe_of(config, start, data)
            recipe = recipe.going_on_from(earlier, folder) if earlier else recipe
            info = describe_model(config.model, source.taxonomy, data.views(), data.has_lines)
            run = TrainingRun(folder, config, info, data, recipe, last, distribution)
            run_training(run.train_step, run, plan, position, folder / "tensorboard")
        distribution.exchange([0])  # the chief has written the last checkpoint
    return position.step


def _require_agreement(distribution: Distribution, folder: Path, position: Position, plan: Plan) -> None:
    """Workers that went by different plans would wait for each other for ever."""
    everyone = distribution.exchange(
        [position.step, plan.steps, plan.minutes or 0, plan.validations, plan.save_every or 0]
    )
    if any(row != everyone[0] for row in everyone):
        raise RoadmarkError(f"{folder}: the workers must run the same command, with this folder on a shared disk")
    if not all(seen for (seen,) in distribution.exchange([folder.is_dir()])):
        raise RoadmarkError(f"{folder}: must be on a disk that all workers share")


def _prepare_data(
    folder: Path, source: DataSource, last: Checkpoint | None, earlier: Recipe | None, distribution: Distribution
) -> TrainingData:
    if distribution.is_chief:
        source.write_missing_records(folder / RECORDS_FOLDER, last.info.birds_eye if last else ())
    distribution.exchange([0])
    if source.is_dataset and not distribution.is_chief:
        source.use_records_in(folder / RECORDS_FOLDER)
    if source.replaces_validation:
        log.warning("--data replaces the config's eval_input_reader; it has no val split, so scenes are set aside")
    data = source.records.read(outlines_for(source.config.model), earlier.images if earlier else None)
    if last and data.views() != last.info.birds_eye:
        raise RoadmarkError(f"{folder / LAST}: {OTHER_VIEW}")
    return data

"""Scores checkpoints on validation data, apart from training: the API's `--checkpoint_dir` and its evaluator."""

import logging
import time
from collections.abc import Mapping
from pathlib import Path

from roadmark.core.errors import RoadmarkError
from roadmark.datasets.loading import Dataset
from roadmark.engine.loop import Plan, TensorBoardLog
from roadmark.io.files import PathLike, local_path
from roadmark.pipelines.config.loading import load_config, parse_config
from roadmark.pipelines.data.dataset_or_records import DataSource, apply_data_options
from roadmark.pipelines.data.train_val_records import EarlierImages, checked_for_model
from roadmark.pipelines.models.builder import graphs_of, outlines_for
from roadmark.pipelines.training.checkpoints import LAST, Checkpoint
from roadmark.pipelines.training.validation import Validation, validate
from roadmark.pipelines.training.weight_loading import find_checkpoint, restore_model
from roadmark.runtime.graphs import GraphRuntime

log = logging.getLogger(__name__)


def evaluate_checkpoints(
    config: PathLike,
    checkpoint_dir: PathLike,
    model_dir: PathLike | None = None,
    data: PathLike | Dataset | None = None,
    *,
    timeout: float | None = None,
    label_map: PathLike | None = None,
    camera: PathLike | None = None,
    renames: Mapping[str, str] | None = None,
    override: str = "",
    plan: Plan | None = None,
) -> tuple[Validation, int]:
    """Scores the latest checkpoint, and each new one until none has come for `timeout` seconds or `plan` is done.

    With `model_dir`, the scores also go to TensorBoard there. Returns the last of them, and their step.
    """
    pipeline, folder = load_config(config, override), local_path(checkpoint_dir)
    apply_data_options(pipeline, label_map, None, None)
    result, seen, changed_at = None, None, time.monotonic()
    while True:
        if (latest := _latest(folder)) and latest != seen:
            records = None if isinstance(data, Dataset) else data
            seen, (model, stored) = latest, restore_model(pipeline, config, latest[0], camera, records, override)
            if data is None and not pipeline.train_input_reader.tf_record_input_reader.input_path:
                trained_with = parse_config(stored.config_text, latest[0])
                pipeline.train_input_reader.CopyFrom(trained_with.train_input_reader)
                if not (paths := pipeline.eval_input_reader.tf_record_input_reader.input_path):
                    paths[:] = trained_with.eval_input_reader.tf_record_input_reader.input_path
            with DataSource(pipeline, data, renames).for_model(stored.info) as source:
                if not (images := source.read_validation(outlines_for(pipeline.model), _images_of(stored))):
                    raise RoadmarkError(f"{records or config}: there is no validation data")
                scores = validate(
                    GraphRuntime.live(graphs_of(model, stored.info)),
                    stored.info,
                    checked_for_model(images, stored.info),
                    pipeline.eval_config,
                )
            step = int(stored.progress.get("step", stored.weights.get("global_step", 0)))
            log.info("%s, step %d: %s", latest[0], step, scores.text())
            if model_dir is not None:
                TensorBoardLog(local_path(model_dir) / "tensorboard" / "eval", step).add(step, scores.scalars())
            result, changed_at = (scores, step), time.monotonic()
            if plan and plan.share_done(stored.position) == 1:
                return result
        if timeout is None or time.monotonic() - changed_at >= timeout:
            if result is None:
                raise RoadmarkError(f"{folder}: holds no checkpoint")
            return result
        time.sleep(1)


def _images_of(checkpoint: Checkpoint) -> EarlierImages:
    if checkpoint.recipe:
        return checkpoint.recipe.images
    return {} if checkpoint.optimizer_state else None  # a run of 0.1.0, or else an export


def _latest(folder: Path) -> tuple[Path, int] | None:
    """The checkpoint, and a mark that changes when it is written again."""
    try:
        path = folder / LAST if (folder / LAST).exists() else find_checkpoint(folder)
    except RoadmarkError:
        return None
    return path, path.stat().st_mtime_ns if path.exists() else 0

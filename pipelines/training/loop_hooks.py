"""What the training loop calls for a detector: its step, batches, validation and checkpoints."""

import logging
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from roadmark.core.errors import RoadmarkError, naming
from roadmark.engine.distribution import Distribution
from roadmark.engine.resuming import Position, Recipe
from roadmark.engine.step import Switch, TrainStep
from roadmark.io.files import write_atomically, writing
from roadmark.io.text import read_text
from roadmark.ipt.view import View
from roadmark.nets.layers import bfloat16_is_faster
from roadmark.nets.tensorflow import keras
from roadmark.nets.weights import Arrays, assign, values_of
from roadmark.pipelines.config.loading import CONFIG_FILE, config_text
from roadmark.pipelines.config.schema.pipeline_pb2 import Pipeline
from roadmark.pipelines.data.batches import Batches
from roadmark.pipelines.data.box_outlines import with_boxes_outlined
from roadmark.pipelines.data.train_val_records import TrainingData
from roadmark.pipelines.models.builder import build_model, graphs_of, outlines_for
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.pipelines.training.checkpoints import BEST, LAST, Checkpoint
from roadmark.pipelines.training.optimizers import build_update_rule
from roadmark.pipelines.training.validation import Validation, validate
from roadmark.pipelines.training.weight_loading import load_starting_weights
from roadmark.runtime.graphs import GraphRuntime

log = logging.getLogger(__name__)


class TrainingRun:
    """The detector's side of the training loop. A config that cannot be built raises `ValueError`."""

    def __init__(
        self,
        folder: Path,
        config: Pipeline,
        info: ModelInfo,
        data: TrainingData,
        recipe: Recipe,
        last: Checkpoint | None,
        distribution: Distribution,
    ) -> None:
        options = config.train_config
        self._folder, self._config, self._data, self._recipe = folder, config, data, recipe
        self._info = info = last.info.retuned(info) if last else info
        self._earlier_config = last and last.config_text
        self._validation_set = data.validation_fingerprint()
        _describe_data(data, info)
        bfloat16 = options.use_bfloat16 if options.HasField("use_bfloat16") else bfloat16_is_faster()
        keras.utils.set_random_seed(options.seed)
        with distribution.strategy.scope():
            model = build_model(config.model, info, bfloat16)
        # Validation runs on the chief alone, so it cannot use weights that are spread over the devices.
        self._judged = model if distribution.replicas == 1 else build_model(config.model, info, bfloat16)
        self._runtime = GraphRuntime.live(graphs_of(self._judged, info))
        records = with_boxes_outlined(data.training, info.taxonomy) if outlines_for(config.model) else data.training
        self._batches = Batches(records, info, model.targets, options, distribution.share_of(options.batch_size))
        if last is None:
            load_starting_weights(model, options, info.whole_taxonomy)
        has_best = distribution.is_chief and data.validation and (folder / BEST).exists()
        self._best_f1 = self._score_earlier_best() if has_best else -1.0
        with distribution.strategy.scope():
            rule, switch = build_update_rule(config), Switch(options.freeze_statistics_after, model.freeze_statistics)
            self.train_step = TrainStep(model.network, model.losses, rule, self._batches.shapes(), distribution, switch)
        if last:
            with naming(folder / LAST):
                self.train_step.restore(last.weights, last.optimizer_state)
            log.info("Resuming from step %d", last.position.step)
        view = "the bird's-eye view" if info.birds_eye else "raw frames"
        devices = f", on {distribution.replicas} devices" * (distribution.replicas > 1)
        log.info("Training %s on %s in %s%s", info.architecture, view, "bfloat16" if bfloat16 else "float32", devices)

    def batch(self, step: int) -> Arrays:
        return self._batches[step]

    def validate(self, position: Position) -> dict[str, float]:
        state = self.train_step.state()  # on every machine, as reading it gathers from all
        if not self._data.validation or not self.train_step.distribution.is_chief:
            return {}
        result = self._score(state[0])
        self._info = replace(self._info, threshold=result.threshold)
        if is_best := (f1 := result.scores()["f1"]) >= self._best_f1:
            self._best_f1 = f1
            self._write(BEST, state, asdict(position) | result.scores() | {"validation_set": self._validation_set})
        log.info("Step %d: %s%s", position.step, result.text(), " (best so far)" if is_best else "")
        return result.scalars()

    def save(self, position: Position) -> None:
        state = self.train_step.state()
        if not self.train_step.distribution.is_chief:
            return
        self._write(LAST, state, asdict(position))
        if not self._data.validation and (best := self._folder / BEST).exists():
            with writing(best):
                kept = best.replace(best.with_stem(f"best_before_step_{position.step}"))
            log.info("Without validation the last weights count. The best of the earlier ones are now %s", kept)

    def _score(self, weights: Arrays) -> Validation:
        variables = self._judged.network.weights
        own = values_of(variables)
        assign(variables, weights)
        try:
            return validate(self._runtime, self._info, self._data.validation, self._config.eval_config)
        finally:
            assign(variables, own)

    def _score_earlier_best(self) -> float:
        """The score to beat. It is measured again if the validation data has changed since."""
        best = Checkpoint.read(self._folder / BEST)
        if best.progress.get("validation_set") == self._validation_set:
            return float(best.progress["f1"])
        result = self._score(best.weights)
        log.info("The validation data has changed. The best checkpoint so far now has %s", result.text())
        progress = best.progress | result.scores() | {"validation_set": self._validation_set}
        best = replace(best, info=replace(best.info, threshold=result.threshold), progress=progress)
        best.write(self._folder / BEST)
        return result.scores()["f1"]

    def _write(self, name: str, state: tuple[Arrays, Arrays], progress: dict[str, Any]) -> None:
        text = config_text(self._config)
        Checkpoint(self._info, *state, progress, self._recipe, text).write(self._folder / name)
        # Export scripts look for the config here. One that the user put here stays.
        if not (path := self._folder / CONFIG_FILE).exists() or read_text(path) == self._earlier_config != text:
            write_atomically(path, text.encode())


def _describe_data(data: TrainingData, info: ModelInfo) -> None:
    records = data.training
    marked = [([each for each in record.annotation.markings if not each.ignored], record.size) for record in records]
    total = sum(len(markings) for markings, _ in marked)
    view = View.band(0, 1, info.view.size) if info.decoder.abilities.horizon else info.view
    lost = sum(view.warp_markings(markings, size)[1] for markings, size in marked)
    log.info("%d training images with %d markings; %d validation images", len(records), total, len(data.validation))
    has_only_lines = not total and info.decoder.abilities.lane_lines
    if lost == total and not has_only_lines:
        cause = "no marking lies in the model's view" if total else "it has no marking, or only ignored regions"
        raise RoadmarkError(f"{records[0].shard}: {cause}, so there is nothing to learn")
    if lost:
        log.warning("%d markings have no area in the model's view and cannot be learned; is the band too narrow?", lost)
    if not data.validation:
        log.warning("No scene could be set aside for validation, so the score threshold stays at %s", info.threshold)

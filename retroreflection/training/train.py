"""Trains a retroreflection model, or goes on where the same call stopped."""

import logging
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from roadmark.core.errors import RoadmarkError, naming
from roadmark.core.progress import map_collecting
from roadmark.engine.checkpoints import BaseCheckpoint
from roadmark.engine.loop import Plan, run_training
from roadmark.engine.muon import Muon
from roadmark.engine.resuming import START_AFRESH, Checksums, Position, Recipe, Start
from roadmark.engine.step import TrainStep, UpdateRule
from roadmark.io.files import PathLike, local_path
from roadmark.io.outputs import exclusive_use
from roadmark.nets.backbones import CLASSIFIERS
from roadmark.nets.backbones.classifiers import grey_weights_from_timm
from roadmark.nets.imagenet import download
from roadmark.nets.layers import bfloat16_is_faster, precision
from roadmark.nets.tensorflow import keras, tf
from roadmark.nets.weights import Arrays, assign, name_of, read_arrays
from roadmark.retroreflection.io.labels import LabelledFrame, load_labels
from roadmark.retroreflection.models.metadata import GATE, LINE_NET, PRETRAINED, UNET, WEIGHTS, ModelInfo, find_model
from roadmark.retroreflection.models.networks import NetworkSpec, networks_of
from roadmark.retroreflection.scene import Status
from roadmark.retroreflection.simulation.textures import load_textures
from roadmark.retroreflection.training.batches_and_schedules import TrainingSetup, pretraining_setups, setups_for
from roadmark.retroreflection.training.exporter import export_model, refuse_users_files

log = logging.getLogger(__name__)

_DEFAULT_MINUTES = 5.0
_CHECKPOINTS = "checkpoints"
_FEW_FRAMES = 15


class Checkpoint(BaseCheckpoint[ModelInfo]):
    """Of one network."""

    info_type, progress_key = ModelInfo, "position"


def train_estimator(
    dataset: PathLike,
    model_dir: PathLike,
    *,
    backbone: str = LINE_NET,
    preset: str = "quick",
    minutes: float | None = None,
    steps: int | Mapping[str, int] | None = None,
    fine_tune_checkpoint: PathLike | None = None,
) -> Path:
    """Trains on a dataset's labelled frames, except those under `val` or `test`, and returns the model's folder.

    Args:
        backbone: `line_net`, or one of the paper's five for its gate and U-Net.
        preset: `quick` for a few labels and a CPU, or the `paper`'s sizes and schedule.
        minutes: The training time. By default 5, or with the paper's preset what its 50 epochs take.
        steps: A limit on the steps of each network, in place of the default time: one number, or one for
            `gate` and one for `unet`.
        fine_tune_checkpoint: A model folder, timm's weights file, or `none`. By default the weights pretrained
            on simulation, or ImageNet's for the paper's backbones.
    """
    info, frames = ModelInfo.new(backbone, preset), load_labels(dataset).training
    usable = sum(frame.status == Status.OK for frame in frames)
    if not usable:
        raise RoadmarkError(f"{dataset}: no training frame is labelled as usable, with a plate and a marking")
    log.info("%d usable and %d unusable training frames", usable, len(frames) - usable)
    if min(usable, len(frames) - usable) < _FEW_FRAMES:
        log.warning("That is few. Label about 50 of each, and check the model with `roadmark retro eval`")
    checksums = _checked_checksums(frames)
    info = replace(info, training={"frames": len(frames), "labels": sum(labelled for _, labelled in checksums)})
    if backbone != LINE_NET and preset == "quick":
        # Half of each batch is usable, so the gate's odds are too high by as much as usable frames are rarer.
        info = replace(info, threshold=round(float(np.clip(1 - usable / len(frames), 0.5, 0.9)), 2))
    start = fine_tune_checkpoint or ("pretrained" if backbone == LINE_NET else "imagenet")
    recipe = Recipe(_start_named(start), images={"training": checksums})
    if minutes is None and steps is None and preset != "paper":
        minutes = _DEFAULT_MINUTES
    return _train(local_path(model_dir), info, setups_for(frames, info), recipe, minutes, steps)


def pretrain_estimator(
    model_dir: PathLike, minutes: float, textures: PathLike | None = None, fine_tune_checkpoint: PathLike = "none"
) -> Path:
    """Trains the default model on simulated frames alone, each from a new rig. The shipped weights come from this."""
    info = replace(ModelInfo.new(LINE_NET, "quick"), training={"frames": 0, "labels": None})
    setups = pretraining_setups(info, load_textures(textures))
    recipe = Recipe(_start_named(fine_tune_checkpoint), {"--textures": str(textures)} if textures else {})
    return _train(local_path(model_dir), info, setups, recipe, minutes, None)


def _start_named(name: PathLike) -> Start:
    path = PRETRAINED if name == "pretrained" else local_path(name)
    return Start.from_file(name, None if name in ("none", "imagenet") else path / WEIGHTS if path.is_dir() else path)


def _checked_checksums(frames: list[LabelledFrame]) -> Checksums:
    """Reads every frame and label now, so that a bad one cannot end the run an hour in."""

    def checksum(frame: LabelledFrame) -> tuple[int, int]:
        view, _ = frame.read()
        planes = np.array([plane[::4] for plane in (view.luminance, view.plate, view.line)])
        return zlib.crc32(planes[0].data), zlib.crc32(planes.data, zlib.crc32(frame.status.encode()))

    problems: list[str] = []
    checksums = list(map_collecting(checksum, frames, "Checking", problems))
    if problems:
        raise RoadmarkError("\n  ".join(["nothing was trained, because these cannot be used:", *problems]))
    return checksums


def _train(
    folder: Path,
    info: ModelInfo,
    setups: Mapping[str, TrainingSetup],
    recipe: Recipe,
    minutes: float | None,
    steps: int | Mapping[str, int] | None,
) -> Path:
    refuse_users_files(folder, info)
    if others := [path for path in folder.glob(f"{_CHECKPOINTS}/*.safetensors") if path.stem not in setups]:
        raise RoadmarkError(f"{others[0]}: is of another model. Choose another --model_dir")
    specs, weights, positions = networks_of(info), Arrays(), {}
    limits = steps if isinstance(steps, Mapping) else dict.fromkeys(setups, steps or 0)
    if set(limits) != set(setups):
        raise RoadmarkError(f"steps needs a number for {' and '.join(setups)}")
    with exclusive_use(folder):
        for spec in specs:
            setup, path = setups[spec.name], folder / _CHECKPOINTS / f"{spec.name}.safetensors"
            length = limits[spec.name] or setup.steps
            plan = Plan(length, setup.schedule(length), minutes and minutes / len(specs), validations=1)
            last = _resumable_checkpoint(path, spec, info, recipe)
            earlier = (last and last.recipe) or recipe
            if last and plan.share_done(last.position) == 1:
                recipe.report_finished(earlier, path, last.position, "--steps")
            else:
                run = _NetworkRun(path, info, spec, setup, recipe.going_on_from(earlier, folder), last)
                log.info("Training %s from step %d", spec.name, run.position.step)
                run_training(run.train_step, run, plan, run.position, folder / "tensorboard" / spec.name)
                last = Checkpoint.read(path)
            weights |= last.weights
            positions[spec.name] = last.progress
    export_model(folder, replace(info, training=info.training | positions), weights)
    return folder


def _resumable_checkpoint(path: Path, spec: NetworkSpec, info: ModelInfo, recipe: Recipe) -> Checkpoint | None:
    if not path.exists():
        return None
    last = Checkpoint.read(path)
    # The U-Net is the same beside every gate, so its checkpoint may be copied to another gate's folder.
    if last.info.preset != info.preset or (spec.name == GATE and last.info.backbone != info.backbone):
        raise RoadmarkError(
            f"{path}: is of another model ({last.info.backbone}, {last.info.preset} preset). Choose another --model_dir"
        )
    if last.info.training != info.training:
        changes = "; ".join(recipe.changes_since(last.recipe) if last.recipe else [])
        counts = f"{last.info.training.get('frames')} frames then, {info.training['frames']} now"
        raise RoadmarkError(f"{path}: was trained on other frames or labels ({changes or counts}). {START_AFRESH}")
    if last.recipe and spec.name != UNET and Path(recipe.start.name).resolve() != path.parents[1].resolve():
        recipe.start.require_same(last.recipe.start, path.parents[1])
    return last


@dataclass
class _NetworkRun:
    """One network's side of the training loop."""

    checkpoint: Path
    info: ModelInfo
    spec: NetworkSpec
    setup: TrainingSetup
    recipe: Recipe
    last: Checkpoint | None

    def __post_init__(self) -> None:
        keras.utils.set_random_seed(0)
        with precision(bfloat16_is_faster()):
            network = self.spec.build()
        optimizer = Muon() if self.setup.uses_muon else keras.optimizers.legacy.Adam()
        self.train_step = TrainStep(
            network,
            lambda batch: self.spec.losses(network(batch["contrast"], training=True), batch),
            UpdateRule(optimizer, self.setup.clip_norm, self.setup.weight_decay),
            {name: tf.TensorSpec(array.shape) for name, array in self.batch(0).items()},
        )
        self.position = self.last.position if self.last else Position()
        if self.last:
            with naming(self.checkpoint):
                self.train_step.restore(self.last.weights, self.last.optimizer_state)
        else:
            self._load_starting_weights(network)

    def batch(self, step: int) -> Arrays:
        examples = self.setup.draw(step, np.random.default_rng(step))
        targets = [self.spec.targets(example) for example in examples]
        return {name: np.stack([target[name] for target in targets], dtype=np.float32) for name in targets[0]}

    def validate(self, position: Position) -> dict[str, float]:
        """Nothing is chosen on validation data: a few labelled frames are better spent on training."""
        return {}

    def save(self, position: Position) -> None:
        Checkpoint(self.info, *self.train_step.state(), asdict(position), self.recipe).write(self.checkpoint)

    def _load_starting_weights(self, network: keras.Model) -> None:
        if (start := self.recipe.start.name) == "none":
            return
        if start != "imagenet" and not local_path(start).is_file():
            with naming(path := find_model(start)[0] / WEIGHTS):
                assign(network.weights, read_arrays(path)[0])
        elif self.spec.name == LINE_NET:
            raise RoadmarkError(f"{start}: line_net starts from a model folder, `pretrained` or `none`")
        elif self.spec.name == GATE:
            if start == "imagenet" and not (repository := CLASSIFIERS[self.info.backbone]):
                log.warning("timm has no ImageNet weights for %s, so it starts from random ones", self.info.backbone)
                return
            with naming(path := download(str(repository)) if start == "imagenet" else local_path(start)):
                backbone = [variable for variable in network.weights if not name_of(variable).startswith("gate/")]
                assign(backbone, grey_weights_from_timm(read_arrays(path)[0]))
